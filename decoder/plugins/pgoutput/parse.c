#include "decoder/plugins/pgoutput/layout.h"
#include "decoder/plugins/plugin.h"

struct parser {
    struct cursor cursor;
    struct context *context;
    struct wal_event *event;
    const char *problem;
    bool has_binary;
};

static void reject(struct parser *parser, const char *problem)
{
    if (!parser->cursor.failed)
        parser->problem = problem;
    parser->cursor.failed = true;
}

/* Sizes `array` for `count` items, unless the bytes left could not hold that many. */
static size_t reserve(struct parser *parser, GArray *array, size_t count, size_t item_size_min)
{
    if (count > parser->cursor.rest.size / item_size_min)
        parser->cursor.failed = true;
    if (parser->cursor.failed)
        count = 0;
    g_array_set_size(array, (guint)count);
    return count;
}

static struct span take_counted(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_u32(cursor));
}

static void parse_row(struct parser *parser, struct row *row, GArray *storage)
{
    struct cursor *cursor = &parser->cursor;
    size_t count = reserve(parser, storage, cursor_u16(cursor), 1);
    *row = (struct row){ true, count, (struct value *)(void *)storage->data, NULL };
    for (size_t i = 0; i < count && !cursor->failed; i++) {
        uint8_t kind = cursor_u8(cursor);
        row->values[i] = (struct value){ .kind = kind };
        parser->has_binary |= kind == VALUE_BINARY;
        if (kind == VALUE_TEXT || kind == VALUE_BINARY)
            row->values[i].bytes = take_counted(cursor);
        else if (kind != VALUE_NULL && kind != VALUE_UNCHANGED)
            reject(parser, "a column value is of no known kind");
    }
}

static void parse_old_row(struct parser *parser, bool required)
{
    struct cursor ahead = parser->cursor;
    uint8_t tag = cursor_u8(&ahead);
    if (tag == ROW_TAG_KEY || tag == ROW_TAG_OLD) {
        parser->cursor = ahead;
        struct row *row = tag == ROW_TAG_KEY ? &parser->event->key : &parser->event->old;
        parse_row(parser, row, parser->context->old_values);
    } else if (required) {
        reject(parser, "the old row is missing");
    }
}

static void parse_new_row(struct parser *parser)
{
    if (cursor_u8(&parser->cursor) != ROW_TAG_NEW)
        reject(parser, "the new row is missing");
    parse_row(parser, &parser->event->new, parser->context->new_values);
}

static void parse_columns(struct parser *parser)
{
    enum { COLUMN_SIZE_MIN = 10, COLUMN_FLAG_KEY = 1 };
    struct cursor *cursor = &parser->cursor;
    GArray *columns = parser->context->columns;
    parser->event->opaque_after = cursor->rest;
    size_t count = reserve(parser, columns, cursor_u16(cursor), COLUMN_SIZE_MIN);
    for (size_t i = 0; i < count; i++) {
        struct column *column = &g_array_index(columns, struct column, i);
        column->is_key = cursor_u8(cursor) & COLUMN_FLAG_KEY;
        column->name = cursor_string(cursor);
        column->type_oid = cursor_u32(cursor);
        column->type_modifier = (int32_t)cursor_u32(cursor);
    }
}

static void parse_tables(struct parser *parser)
{
    struct wal_event *event = parser->event;
    GArray *tables = parser->context->tables;
    uint32_t count = cursor_u32(&parser->cursor);
    event->flags = cursor_u8(&parser->cursor);
    event->table_count = reserve(parser, tables, count, sizeof(uint32_t));
    event->tables = (const struct table_ref *)(void *)tables->data;
    for (size_t i = 0; i < event->table_count; i++) {
        uint32_t oid = cursor_u32(&parser->cursor);
        g_array_index(tables, struct table_ref, i) =
            (struct table_ref){ oid, context_find_relation(parser->context, oid) };
    }
}

static void parse_block_xid(struct cursor *cursor, const struct context *context,
                            struct wal_event *event)
{
    event->in_block = context->in_block;
    if (event->in_block)
        event->xid = cursor_u32(cursor);
}

static void parse_abort_position(struct cursor *cursor, struct wal_event *event)
{
    event->has_abort_position = cursor->rest.size > 0;
    if (event->has_abort_position) {
        event->abort_lsn = cursor_u64(cursor);
        event->time = (int64_t)cursor_u64(cursor);
    }
}

static void parse_part(struct parser *parser, const struct layout_part *part)
{
    struct cursor *cursor = &parser->cursor;
    void *member = (char *)parser->event + part->offset;
    switch (part->kind) {
    case PART_U8:
        *(uint8_t *)member = cursor_u8(cursor);
        break;
    case PART_U32:
        *(uint32_t *)member = cursor_u32(cursor);
        break;
    case PART_U64:
        *(uint64_t *)member = cursor_u64(cursor);
        break;
    case PART_STRING:
        *(struct span *)member = cursor_string(cursor);
        break;
    case PART_COUNTED:
        *(struct span *)member = take_counted(cursor);
        break;
    case PART_BLOCK_XID:
        parse_block_xid(cursor, parser->context, parser->event);
        break;
    case PART_ABORT_POSITION:
        parse_abort_position(cursor, parser->event);
        break;
    case PART_COLUMNS:
        parse_columns(parser);
        break;
    case PART_OLD_ROW:
    case PART_OLD_ROW_IF_ANY:
        parse_old_row(parser, part->kind == PART_OLD_ROW);
        break;
    case PART_NEW_ROW:
        parse_new_row(parser);
        break;
    case PART_TABLES:
        parse_tables(parser);
        break;
    case PART_END:
        break;
    }
}

static enum event_type classify(uint8_t tag)
{
    enum event_type type = EVENT_BEGIN;
    while (type < EVENT_RAW && pgoutput_layouts[type].tag != tag)
        type++;
    return type;
}

static void remember_relation(struct context *context, struct wal_event *event)
{
    const struct relation relation = { event->oid, event->schema, event->table,
                                       context->columns->len,
                                       (struct column *)(void *)context->columns->data };
    event->relation = context_describe(context, &relation);
}

static void convert_row(struct context *context, const struct relation *relation, struct row *row)
{
    struct sent_value *sent = scratch_alloc(&context->scratch, row->count * sizeof *sent);
    for (size_t i = 0; i < row->count; i++) {
        struct value *value = &row->values[i];
        struct span wire = value->kind == VALUE_BINARY ? value->bytes : (struct span){ 0 };
        if (wire.at && i < relation->column_count)
            *value = context_value_of_binary(context, relation->columns[i].type_oid, wire);
        sent[i] = (struct sent_value){ *value, wire, i };
    }
    row->sent = sent;
}

static void convert_rows(struct context *context, struct wal_event *event)
{
    const struct relation *relation = context_find_relation(context, event->oid);
    if (!relation)
        return;
    convert_row(context, relation, &event->key);
    convert_row(context, relation, &event->old);
    convert_row(context, relation, &event->new);
}

static const char *parse_message(struct context *context, struct span payload,
                                 struct wal_event *event)
{
    if (event->type == EVENT_RAW)
        return "it is not a pgoutput message";
    struct parser parser = {
        { span_skip(payload, 1), false }, context, event, "it is cut short", false
    };
    for (const struct layout_part *part = pgoutput_layouts[event->type].parts; part->kind; part++)
        parse_part(&parser, part);
    if (parser.cursor.failed)
        return parser.problem;
    if (parser.cursor.rest.size)
        return "bytes are left over at its end";
    if (event->type == EVENT_RELATION)
        remember_relation(context, event);
    if (parser.has_binary)
        convert_rows(context, event);
    return NULL;
}

/* In a stream that was joined half way, only trying shows whether messages start with an xid. */
static const char *parse(struct context *context, struct span payload, struct wal_event *event)
{
    if (!context->block_unknown)
        return parse_message(context, payload, event);
    struct wal_event fresh = *event;
    const char *problem = parse_message(context, payload, event);
    if (!problem)
        return NULL;
    context->in_block = !context->in_block;
    *event = fresh;
    if (!parse_message(context, payload, event))
        return NULL;
    context->in_block = !context->in_block;
    return problem;
}

static const char *classify_and_parse(struct context *context, struct span payload,
                                      struct wal_event *event)
{
    event->type = payload.size ? classify(payload.at[0]) : EVENT_RAW;
    return parse(context, payload, event);
}

static bool recognises(struct span payload)
{
    return context_can_parse(classify_and_parse, payload);
}

static void peek(const struct context *context, struct span head, struct wal_event *event)
{
    struct cursor cursor = { .rest = span_skip(head, 1) };
    if (types_include(EVENTS_ROW | EVENTS(MESSAGE), event->type))
        parse_block_xid(&cursor, context, event);
    if (types_include(EVENTS_ROW, event->type))
        event->oid = cursor_u32(&cursor);
}

const struct plugin plugin_pgoutput = {
    .name = "pgoutput",
    .sends = EVENTS_DATA,
    .recognises = recognises,
    .parse = parse,
    .encode = pgoutput_encode,
    .classify = classify,
    .peek = peek,
};
