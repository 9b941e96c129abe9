#include "decoder/events/text.h"

#include "decoder/events/field.h"
#include "decoder/events/json.h"
#include "decoder/events/scalars.h"

enum { LSN_WIDTH = 11, XID_WIDTH = 7, TYPE_WIDTH = 9 };

static bool is_plain_word(struct span text, const char *punctuation)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!g_ascii_isalnum(text.at[i]) && !(text.at[i] && strchr(punctuation, text.at[i])))
            return false;
    }
    return text.size > 0 && !span_is(text, "null");
}

static void append_name(GString *out, struct span name)
{
    if (is_plain_word(name, "_"))
        append_span(out, name);
    else
        json_append_string(out, name);
}

static void append_value(GString *out, struct value value)
{
    if (value.kind == VALUE_TEXT && is_plain_word(value.bytes, "_-+./:@"))
        append_span(out, value.bytes);
    else
        json_append_value(out, value);
}

static void append_column_name(GString *out, const struct wal_event *event, size_t column)
{
    if (event->relation && column < event->relation->column_count)
        append_name(out, event->relation->columns[column].name);
    else
        append_decimal(out, column + 1, 1);
}

static void append_table(GString *out, struct span schema, struct span table)
{
    g_string_append_c(out, ' ');
    if (schema.size) {
        append_name(out, schema);
        g_string_append_c(out, '.');
    }
    append_name(out, table);
}

static void append_row(GString *out, const struct field *field, const struct wal_event *event)
{
    const struct row *row = field_row(field, event);
    for (size_t i = 0; i < row->count; i++) {
        const struct value *value = event_row_value(event, row, i);
        if (!value || value->kind == VALUE_UNCHANGED)
            continue;
        g_string_append_printf(out, " %s.", field->name);
        append_column_name(out, event, i);
        append_value(g_string_append_c(out, '='), *value);
    }
}

/* Lists the unchanged columns of a row, or all those of a relation, with a star for its key. */
static void append_column_list(GString *out, const struct field *field,
                               const struct wal_event *event)
{
    bool is_relation = field->kind == FIELD_COLUMNS;
    size_t count = is_relation ? event->relation->column_count : event->new.count;
    g_string_append_printf(out, " %s=", field->name);
    for (size_t i = 0, listed = 0; i < count; i++) {
        if (!is_relation && event->new.values[i].kind != VALUE_UNCHANGED)
            continue;
        append_column_name(g_string_append(out, listed++ ? "," : ""), event, i);
        if (is_relation && event->relation->columns[i].is_key)
            g_string_append_c(out, '*');
    }
}

static void append_tables(GString *out, const struct wal_event *event)
{
    for (size_t i = 0; i < event->table_count; i++) {
        const struct relation *relation = event->tables[i].relation;
        if (relation)
            append_table(out, relation->schema, relation->table);
        else
            g_string_append_printf(out, " oid=%u", event->tables[i].oid);
    }
}

static void append_field(GString *out, const struct field *field, const struct wal_event *event)
{
    if (field->kind == FIELD_ROW) {
        append_row(out, field, event);
    } else if (field->kind == FIELD_TABLES) {
        append_tables(out, event);
    } else if (!field_is_scalar(field)) {
        append_column_list(out, field, event);
    } else {
        g_string_append_printf(out, " %s=", field->name);
        if (field->kind == FIELD_TEXT)
            append_value(out, (struct value){ VALUE_TEXT, field_text(field, event) });
        else
            field_append(out, field, event);
    }
}

static bool is_in_heading(const struct field *field, const struct wal_event *event)
{
    size_t member = field->offset;
    bool names_table =
        member == offsetof(struct wal_event, schema) || member == offsetof(struct wal_event, table);
    return member == offsetof(struct wal_event, lsn) || member == offsetof(struct wal_event, xid) ||
           (names_table && event->table.at);
}

static const char *colour_of(enum event_type type)
{
    static const char *const changes[EVENT_TYPE_COUNT] = {
        [EVENT_INSERT] = "32",   [EVENT_UPDATE] = "33",   [EVENT_DELETE] = "31",
        [EVENT_TRUNCATE] = "31", [EVENT_KEEPALIVE] = "2", [EVENT_ACK] = "36",
    };
    return changes[type] ? changes[type] : "1";
}

void text_append_event(GString *out, const struct wal_event *event, bool in_colour)
{
    const char *type = event_type_name(event->type);
    g_string_append_printf(out, "%-*s ", LSN_WIDTH,
                           event->type == EVENT_ACK ? "" : lsn_text(event->lsn).text);
    /* With a precision of 0, a zero prints as nothing. */
    g_string_append_printf(out, "%*.0u  ", XID_WIDTH, event->xid);
    if (in_colour)
        g_string_append_printf(out, "\033[%sm%s\033[0m", colour_of(event->type), type);
    else
        g_string_append(out, type);
    size_t end_of_type = out->len;
    g_string_append_printf(out, "%*s", MAX(0, TYPE_WIDTH - (int)strlen(type)), "");
    size_t start_of_fields = out->len;

    if (event->table.at)
        append_table(out, event->schema, event->table);
    for (const struct field *const *field = fields_printed(event->type); *field; field++) {
        if (field_is_printed(*field, event) && !is_in_heading(*field, event))
            append_field(out, *field, event);
    }
    if (out->len == start_of_fields)
        g_string_truncate(out, end_of_type);
}
