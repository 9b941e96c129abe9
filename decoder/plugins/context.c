#include "decoder/plugins/context.h"

#include "decoder/plugins/named.h"

static void free_relation(void *data)
{
    struct relation *relation = data;
    for (size_t i = 0; i < relation->column_count; i++)
        g_free((void *)relation->columns[i].name.at);
    g_free(relation->columns);
    g_free((void *)relation->schema.at);
    g_free((void *)relation->table.at);
    g_free(relation);
}

void context_init(struct context *context, const struct context *parent)
{
    *context = parent ? *parent : (struct context){ 0 };
    context->parent = parent;
    context->relations = g_hash_table_new_full(NULL, NULL, NULL, free_relation);
    context->gid = g_string_new(parent ? parent->gid->str : NULL);
    context->zone = context->zone ? g_time_zone_ref(context->zone) : NULL;
    context->unread = (struct span){ 0 };
    context->scratch = (struct scratch){ 0 };
    context->text = g_string_new(NULL);
    context->binary = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(context->named); i++)
        context->named[i] = g_array_new(false, true, sizeof(struct named_value));
    context->old_values = g_array_new(false, false, sizeof(struct value));
    context->new_values = g_array_new(false, false, sizeof(struct value));
    context->columns = g_array_new(false, false, sizeof(struct column));
    context->tables = g_array_new(false, false, sizeof(struct table_ref));
}

void context_clear(struct context *context)
{
    g_hash_table_unref(context->relations);
    g_string_free(context->gid, true);
    g_clear_pointer(&context->zone, g_time_zone_unref);
    scratch_clear(&context->scratch);
    g_string_free(context->text, true);
    g_byte_array_unref(context->binary);
    for (size_t i = 0; i < G_N_ELEMENTS(context->named); i++)
        g_array_unref(context->named[i]);
    g_array_unref(context->old_values);
    g_array_unref(context->new_values);
    g_array_unref(context->columns);
    g_array_unref(context->tables);
}

void context_start_event(struct context *context, size_t payload_size)
{
    context->unread = (struct span){ 0 };
    context->text_allowance = (4 << 20) + 32 * payload_size;
    scratch_reset(&context->scratch);
    for (size_t i = 0; i < G_N_ELEMENTS(context->named); i++) {
        if (context->named[i]->len)
            g_array_set_size(context->named[i], 0);
    }
}

/* GLib opens the name as a path, so it must not lead out of the folder of zones. Its sign for a
 * bare offset is the opposite of the server's. */
void context_set_zone(struct context *context, const char *name)
{
    g_clear_pointer(&context->zone, g_time_zone_unref);
    if (name && strcmp(name, "UTC") != 0 &&
        g_regex_match_simple("^[A-Za-z<][\\w<>+:,/-]{0,63}(,M[\\d./:]{5,16}){0,2}\\z", name,
                             G_REGEX_RAW, 0))
        context->zone = g_time_zone_new_identifier(name);
}

struct value context_value_of_binary(struct context *context, uint32_t type_oid, struct span bytes)
{
    GString *text = g_string_truncate(context->text, 0);
    struct conversion conversion = {
        { .rest = bytes }, text, context->zone, context->text_allowance
    };
    bool converted = binary_to_text(&conversion, type_oid);
    context->text_allowance -= MIN(text->len, context->text_allowance);
    if (!converted)
        return (struct value){ VALUE_BINARY, bytes };
    return (struct value){ VALUE_TEXT, scratch_copy(&context->scratch, span_of_string(text)) };
}

bool context_can_parse(const char *(*parse)(struct context *, struct span, struct wal_event *),
                       struct span payload)
{
    struct context context;
    context_init(&context, NULL);
    context.block_unknown = true;
    context_start_event(&context, payload.size);
    bool parsed = !parse(&context, payload, &(struct wal_event){ .payload = payload });
    context_clear(&context);
    return parsed;
}

const struct relation *context_find_relation(const struct context *context, uint32_t oid)
{
    const struct relation *relation = NULL;
    for (; context && !relation; context = context->parent)
        relation = g_hash_table_lookup(context->relations, GUINT_TO_POINTER(oid));
    return relation;
}

static bool same_column(const struct column *a, const struct column *b)
{
    return span_equal(a->name, b->name) && a->type_oid == b->type_oid &&
           a->type_modifier == b->type_modifier && a->is_key == b->is_key;
}

static bool same_relation(const struct relation *a, const struct relation *b)
{
    bool same = span_equal(a->schema, b->schema) && span_equal(a->table, b->table) &&
                a->column_count == b->column_count;
    for (size_t i = 0; same && i < a->column_count; i++)
        same = same_column(&a->columns[i], &b->columns[i]);
    return same;
}

static struct span copy_name(struct span name)
{
    return span_of_text(span_dup(name));
}

const struct relation *context_describe(struct context *context, const struct relation *relation)
{
    const struct relation *known = context_find_relation(context, relation->oid);
    if (known && same_relation(known, relation))
        return known;

    struct relation *copy = g_memdup2(relation, sizeof *relation);
    copy->schema = copy_name(relation->schema);
    copy->table = copy_name(relation->table);
    copy->columns = g_new(struct column, relation->column_count);
    for (size_t i = 0; i < relation->column_count; i++) {
        copy->columns[i] = relation->columns[i];
        copy->columns[i].name = copy_name(relation->columns[i].name);
    }
    g_hash_table_replace(context->relations, GUINT_TO_POINTER(copy->oid), copy);
    return copy;
}

void context_annotate(const struct context *context, struct wal_event *event)
{
    if (types_include(EVENTS_ROW, event->type) && !event->relation) {
        event->relation = context_find_relation(context, event->oid);
        if (event->relation) {
            event->schema = event->relation->schema;
            event->table = event->relation->table;
        }
    }
    if (!types_include(EVENTS_TXN_BODY | EVENTS(COMMIT) | EVENTS(STREAM_STOP), event->type))
        return;
    if (!event->in_block && !event->xid)
        event->xid = context->xid;
    else if (event->in_block && event->xid != context->xid)
        event->top_xid = context->xid;
    if (context->in_prepared)
        event->gid = span_of_text(context->gid->str);
}

void context_advance(struct context *context, const struct wal_event *event)
{
    bool opens = types_include(EVENTS_OPENING, event->type);
    if (!opens && !types_include(EVENTS_CLOSING, event->type))
        return;
    context->block_unknown = false;
    context->xid = opens ? event->xid : 0;
    context->in_block = event->type == EVENT_STREAM_START;
    context->in_prepared = event->type == EVENT_BEGIN_PREPARE;
    if (context->in_prepared)
        append_span(g_string_truncate(context->gid, 0), event->gid);
}
