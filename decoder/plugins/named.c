#include "decoder/plugins/named.h"

struct named_value *named_at(struct context *context, enum named_row row, size_t index)
{
    GArray *list = context->named[row];
    if (index >= NAMED_COLUMNS_MAX)
        return NULL;
    if (index >= list->len)
        g_array_set_size(list, (guint)index + 1);
    return &g_array_index(list, struct named_value, index);
}

/* Both rows are in the table's order, so the search starts where the last one ended. */
static size_t find_column(const struct relation *relation, size_t count, size_t start,
                          struct span name)
{
    for (size_t i = 0; i < count; i++) {
        size_t index = (start + i) % count;
        if (span_equal(relation->columns[index].name, name))
            return index;
    }
    return relation->column_count;
}

/* Adds the columns that `relation` lacks to it. */
static struct row build_row(struct context *context, enum named_row which,
                            struct relation *relation, size_t capacity)
{
    const GArray *list = context->named[which];
    struct value *values = scratch_alloc(&context->scratch, capacity * sizeof *values);
    struct sent_value *sent = scratch_alloc(&context->scratch, capacity * sizeof *sent);
    for (size_t i = 0; i < capacity; i++) {
        values[i] = (struct value){ .kind = VALUE_ABSENT };
        sent[i] = (struct sent_value){ .as_read = values[i] };
    }
    size_t known = relation->column_count;
    for (size_t i = 0, column = 0; i < list->len; i++, column++) {
        const struct named_value *named = &g_array_index(list, struct named_value, i);
        column = find_column(relation, known, column, named->name);
        if (column == relation->column_count)
            relation->columns[relation->column_count++] =
                (struct column){ named->name, named->type_oid, -1, false };
        relation->columns[column].is_key |= which == NAMED_OLD;
        values[column] = named->value;
        sent[column] = (struct sent_value){ named->value, named->wire, i };
    }
    return (struct row){ true, relation->column_count, values, sent };
}

static bool all_are_whole(const GArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        const struct named_value *named = &g_array_index(list, struct named_value, i);
        if (!named->name.at || !named->value.kind)
            return false;
    }
    return true;
}

const char *named_finish(struct context *context, struct wal_event *event)
{
    const GArray *old = context->named[NAMED_OLD];
    const GArray *new = context->named[NAMED_NEW];
    if (!event->table.at)
        return "it names no table";
    if (!all_are_whole(old) || !all_are_whole(new))
        return "a column lacks its name or its value";

    size_t capacity = old->len + new->len;
    struct relation *relation = scratch_alloc(&context->scratch, sizeof *relation);
    *relation = (struct relation){
        .schema = event->schema,
        .table = event->table,
        .columns = scratch_alloc(&context->scratch, capacity * sizeof(struct column)),
    };
    event->relation = relation;
    if (event->type == EVENT_INSERT || (event->type == EVENT_UPDATE && new->len))
        event->new = build_row(context, NAMED_NEW, relation, capacity);
    if (event->type != EVENT_INSERT && old->len)
        event->key = build_row(context, NAMED_OLD, relation, capacity);
    return NULL;
}

void named_add_table(struct context *context, struct wal_event *event, struct span schema,
                     struct span table)
{
    struct relation *relation = scratch_alloc(&context->scratch, sizeof *relation);
    *relation = (struct relation){ .schema = schema, .table = table };
    g_array_set_size(context->tables, (guint)event->table_count + 1);
    g_array_index(context->tables, struct table_ref, event->table_count++) =
        (struct table_ref){ 0, relation };
    event->tables = (const struct table_ref *)(void *)context->tables->data;
}

struct span take_quoted_text(struct cursor *cursor, struct scratch *scratch, uint8_t quote)
{
    cursor->failed |= cursor_u8(cursor) != quote;
    struct span inside = { cursor->rest.at, 0 };
    size_t doubled = 0;
    for (;; doubled++) {
        cursor_until(cursor, quote);
        if (cursor->failed)
            return (struct span){ 0 };
        if (!cursor_accept(cursor, (char[]){ (char)quote, '\0' }))
            break;
    }
    inside.size = (size_t)(cursor->rest.at - inside.at) - 1;
    if (!doubled)
        return inside;
    uint8_t *text = scratch_alloc(scratch, inside.size);
    for (size_t from = 0, to = 0; from < inside.size; from += 1 + (inside.at[from] == quote))
        text[to++] = inside.at[from];
    return (struct span){ text, inside.size - doubled };
}

struct span take_sql_name(struct cursor *cursor, struct scratch *scratch)
{
    const struct span rest = cursor->rest;
    size_t size = 0;
    while (size < rest.size && (g_ascii_isalnum(rest.at[size]) || rest.at[size] == '_'))
        size++;
    return size ? cursor_take(cursor, size) : take_quoted_text(cursor, scratch, '"');
}

void take_table_name(struct cursor *cursor, struct scratch *scratch, struct span *schema,
                     struct span *table)
{
    *schema = take_sql_name(cursor, scratch);
    cursor->failed |= !cursor_accept(cursor, ".");
    *table = take_sql_name(cursor, scratch);
}

struct edit {
    const struct value *value;
    const struct sent_value *sent;
};

static void collect_edits(const struct row *row, GArray *edits)
{
    for (size_t i = 0; i < row->count; i++) {
        const struct edit edit = { &row->values[i], &row->sent[i] };
        if (row_value_was_set(row, i))
            g_array_append_val(edits, edit);
    }
}

static int by_place(const void *a, const void *b)
{
    const uint8_t *first = ((const struct edit *)a)->sent->wire.at;
    const uint8_t *second = ((const struct edit *)b)->sent->wire.at;
    return (first > second) - (first < second);
}

static bool is_number(struct span text)
{
    g_autofree char *copy = span_dup(text);
    return g_regex_match_simple("^-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?\\z", copy, G_REGEX_RAW,
                                0);
}

/* Returns an absent span if the value needs quotes. */
static struct span bare_form(const struct edit *edit)
{
    const struct span text = edit->value->bytes;
    const struct span replaced = edit->sent->wire;
    if (edit->value->kind == VALUE_NULL)
        return span_of_text("null");
    bool was_boolean = span_is(replaced, "true") || span_is(replaced, "false");
    if (was_boolean && (span_is(text, "t") || span_is(text, "f")))
        return span_of_text(span_is(text, "t") ? "true" : "false");
    return is_number(replaced) && is_number(text) ? text : (struct span){ 0 };
}

void named_encode_text(const struct wal_event *event, GByteArray *out,
                       void (*put_quoted)(GByteArray *out, struct span text,
                                          const struct sent_value *replaced))
{
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(struct edit));
    collect_edits(&event->key, edits);
    collect_edits(&event->new, edits);
    g_array_sort(edits, by_place);

    struct cursor payload = { .rest = event->payload };
    for (guint i = 0; i < edits->len; i++) {
        const struct edit *edit = &g_array_index(edits, struct edit, i);
        put_span(out, cursor_take(&payload, (size_t)(edit->sent->wire.at - payload.rest.at)));
        cursor_take(&payload, edit->sent->wire.size);
        struct span bare = bare_form(edit);
        if (bare.at)
            put_span(out, bare);
        else
            put_quoted(out, edit->value->bytes, edit->sent);
    }
    put_span(out, payload.rest);
}
