/* test_decoding writes one line of text for each event. */
#include "decoder/events/scalars.h"
#include "decoder/plugins/named.h"
#include "decoder/plugins/plugin.h"

struct parser {
    struct cursor cursor;
    struct context *context;
    struct wal_event *event;
};

static void expect(struct parser *parser, const char *text)
{
    parser->cursor.failed |= !cursor_accept(&parser->cursor, text);
}

/* Every number of a transaction is optional, and so is what leads up to it. */
static uint32_t take_xid(struct parser *parser, const char *lead)
{
    struct cursor ahead = parser->cursor;
    uint64_t xid = cursor_accept(&ahead, lead) ? cursor_decimal(&ahead) : 0;
    if (ahead.failed || xid == 0 || xid > UINT32_MAX)
        return 0;
    parser->cursor = ahead;
    return (uint32_t)xid;
}

static void parse_begin(struct parser *parser)
{
    parser->event->xid = take_xid(parser, " ");
}

/* A message that ends a transaction stands at the end of its WAL record. */
static void parse_ending(struct parser *parser, const char *before_xid)
{
    struct wal_event *event = parser->event;
    event->xid = take_xid(parser, before_xid);
    event->end_lsn = event->lsn;
    if (cursor_accept(&parser->cursor, " (at "))
        event->time = timestamp_of_span(cursor_until(&parser->cursor, ')'));
}

static void parse_commit(struct parser *parser)
{
    parse_ending(parser, parser->event->type == EVENT_COMMIT ? " " : " TXN ");
}

static void parse_two_phase(struct parser *parser)
{
    struct scratch *scratch = &parser->context->scratch;
    cursor_accept(&parser->cursor, "TXN ");
    bool escaped = cursor_accept(&parser->cursor, "E");
    struct span gid = take_quoted_text(&parser->cursor, scratch, '\'');
    uint8_t *text = scratch_alloc(scratch, gid.size);
    size_t size = 0;
    for (size_t i = 0; i < gid.size; i += 1 + (escaped && gid.at[i] == '\\'))
        text[size++] = gid.at[i];
    parser->event->gid = (struct span){ text, size };
    parse_ending(parser, ", txid ");
}

static void parse_block(struct parser *parser)
{
    parser->event->xid = take_xid(parser, " TXN ");
    parser->event->unknown_flags = UINT8_MAX;
}

static void parse_abort(struct parser *parser)
{
    parser->event->subxid = take_xid(parser, " TXN ");
}

/* A change inside a stream block says nothing about itself. */
static void parse_hidden_change(struct parser *parser)
{
    cursor_rest(&parser->cursor);
    parser->event->content = parser->event->payload;
}

/* Reads ", sz: 2 content:hi", if that is all that is left. A streamed message has no content. */
static bool take_content(struct cursor cursor, bool streamed, struct span *content)
{
    uint64_t size = cursor_accept(&cursor, ", sz: ") ? cursor_decimal(&cursor) : UINT64_MAX;
    if (cursor.failed || size == UINT64_MAX)
        return false;
    if (!cursor_accept(&cursor, " content:"))
        return streamed && cursor.rest.size == 0;
    if (cursor.rest.size == size)
        *content = cursor.rest;
    return cursor.rest.size == size;
}

/* The prefix is not quoted, so it ends at the first place from which the rest adds up. */
static void parse_message(struct parser *parser)
{
    struct wal_event *event = parser->event;
    event->flags = cursor_decimal(&parser->cursor) != 0;
    event->message_lsn = event->lsn;
    expect(parser, " prefix: ");
    bool streamed = span_starts_with(event->payload, "streaming");
    struct span rest = cursor_rest(&parser->cursor);
    size_t size = 0;
    while (size < rest.size && !take_content((struct cursor){ .rest = span_skip(rest, size) },
                                             streamed, &event->content))
        size++;
    parser->cursor.failed |= size == rest.size;
    event->prefix = span_first(rest, size);
}

/* A type's name can hold brackets, and anything at all between quotes. */
static void skip_type(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    expect(parser, "[");
    while (!cursor->failed && !cursor_accept(cursor, "]:")) {
        if (cursor_u8(cursor) == '"')
            cursor_until(cursor, '"');
    }
}

static struct value take_value(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    if (span_starts_with(cursor->rest, "B'"))
        cursor_u8(cursor);
    if (span_starts_with(cursor->rest, "'"))
        return (struct value){ VALUE_TEXT,
                               take_quoted_text(cursor, &parser->context->scratch, '\'') };
    size_t size = 0;
    while (size < cursor->rest.size && cursor->rest.at[size] != ' ')
        size++;
    struct span word = cursor_take(cursor, size);
    cursor->failed |= size == 0;
    if (span_is(word, "null"))
        return (struct value){ .kind = VALUE_NULL };
    if (span_is(word, "unchanged-toast-datum"))
        return (struct value){ .kind = VALUE_UNCHANGED };
    bool is_boolean = span_is(word, "true") || span_is(word, "false");
    return (struct value){ VALUE_TEXT, is_boolean ? span_first(word, 1) : word };
}

static void parse_row(struct parser *parser, enum named_row row)
{
    struct cursor *cursor = &parser->cursor;
    if (cursor_accept(cursor, " (no-tuple-data)"))
        return;
    for (size_t i = 0; !span_starts_with(cursor->rest, " new-tuple:") && cursor_accept(cursor, " ");
         i++) {
        struct named_value *named = named_at(parser->context, row, i);
        if (!named) {
            cursor->failed = true;
            return;
        }
        named->name = take_sql_name(cursor, &parser->context->scratch);
        skip_type(parser);
        named->wire = cursor->rest;
        named->value = take_value(parser);
        named->wire.size -= cursor->rest.size;
    }
}

static void parse_truncate(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    struct wal_event *event = parser->event;
    struct span schema = event->schema;
    struct span table = event->table;
    event->type = EVENT_TRUNCATE;
    event->schema = event->table = (struct span){ 0 };
    named_add_table(parser->context, event, schema, table);
    while (cursor_accept(cursor, ", ")) {
        take_table_name(cursor, &parser->context->scratch, &schema, &table);
        named_add_table(parser->context, event, schema, table);
    }
    expect(parser, ": TRUNCATE:");
    cursor_accept(cursor, " (no-flags)");
    event->flags |= cursor_accept(cursor, " restart_seqs") ? EVENT_FLAG_RESTART_IDENTITY : 0;
    event->flags |= cursor_accept(cursor, " cascade") ? EVENT_FLAG_CASCADE : 0;
}

static void parse_change(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    struct wal_event *event = parser->event;
    take_table_name(cursor, &parser->context->scratch, &event->schema, &event->table);
    if (cursor_accept(cursor, ": INSERT:")) {
        event->type = EVENT_INSERT;
        parse_row(parser, NAMED_NEW);
    } else if (cursor_accept(cursor, ": UPDATE:")) {
        event->type = EVENT_UPDATE;
        if (cursor_accept(cursor, " old-key:")) {
            parse_row(parser, NAMED_OLD);
            expect(parser, " new-tuple:");
        }
        parse_row(parser, NAMED_NEW);
    } else if (cursor_accept(cursor, ": DELETE:")) {
        event->type = EVENT_DELETE;
        parse_row(parser, NAMED_OLD);
    } else {
        parse_truncate(parser);
    }
}

static const struct line {
    const char *start;
    enum event_type type;
    void (*parse)(struct parser *parser);
} lines[] = {
    { "table ", EVENT_INSERT, parse_change },
    { "BEGIN", EVENT_BEGIN, parse_begin },
    { "COMMIT PREPARED ", EVENT_COMMIT_PREPARED, parse_two_phase },
    { "COMMIT", EVENT_COMMIT, parse_commit },
    { "message: transactional: ", EVENT_MESSAGE, parse_message },
    { "PREPARE TRANSACTION ", EVENT_PREPARE, parse_two_phase },
    { "ROLLBACK PREPARED ", EVENT_ROLLBACK_PREPARED, parse_two_phase },
    { "opening a streamed block for transaction", EVENT_STREAM_START, parse_block },
    { "closing a streamed block for transaction", EVENT_STREAM_STOP, parse_block },
    { "aborting streamed (sub)transaction", EVENT_STREAM_ABORT, parse_abort },
    { "committing streamed transaction", EVENT_STREAM_COMMIT, parse_commit },
    { "preparing streamed transaction ", EVENT_STREAM_PREPARE, parse_two_phase },
    { "streaming message: transactional: ", EVENT_MESSAGE, parse_message },
    { "streaming change for ", EVENT_RAW, parse_hidden_change },
    { "streaming truncate for ", EVENT_RAW, parse_hidden_change },
};

static const struct line *take_line_start(struct cursor *cursor)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (cursor_accept(cursor, lines[i].start))
            return &lines[i];
    }
    return NULL;
}

static const char *parse(struct context *context, struct span payload, struct wal_event *event)
{
    struct parser parser = { { .rest = payload }, context, event };
    const struct line *line = take_line_start(&parser.cursor);
    if (!line)
        return "it is not a line of test_decoding";
    event->type = line->type;
    line->parse(&parser);
    if (parser.cursor.failed || parser.cursor.rest.size)
        return "the line is malformed";
    return types_include(EVENTS_ROW, event->type) ? named_finish(context, event) : NULL;
}

static bool recognises(struct span payload)
{
    return context_can_parse(parse, payload);
}

static bool is_begin(struct span payload)
{
    return span_starts_with(payload, "BEGIN");
}

static void put_quoted(GByteArray *out, struct span text, const struct sent_value *replaced)
{
    put_span(out, span_of_text(span_starts_with(replaced->wire, "B'") ? "B'" : "'"));
    for (size_t i = 0; i < text.size; i++) {
        if (text.at[i] == '\'')
            put_u8(out, '\'');
        put_u8(out, text.at[i]);
    }
    put_u8(out, '\'');
}

static void encode(const struct wal_event *event, GByteArray *out)
{
    named_encode_text(event, out, put_quoted);
}

const struct plugin plugin_test_decoding = {
    .name = "test_decoding",
    .sends = EVENTS_DATA & ~(EVENTS_SCHEMA | EVENTS(ORIGIN) | EVENTS(BEGIN_PREPARE)),
    .best_options = (const char *const[]){ "include-timestamp", "1", NULL },
    .recognises = recognises,
    .parse = parse,
    .encode = encode,
    .is_begin = is_begin,
};
