/* Format 2 sends one object for each event. Format 1 has three kinds of piece: the start of a
 * transaction up to `"change":[`, a change, and `]}`. It sends a transaction's pieces in one
 * message, or with write-in-chunks each in its own; reading piece by piece serves both. */
#include "decoder/events/json.h"
#include "decoder/events/scalars.h"
#include "decoder/plugins/plugin.h"
#include "decoder/plugins/wal2json/object.h"

static const char *const malformed = "it is not well-formed JSON";

static struct span skip_space(struct span text)
{
    while (text.size && g_ascii_isspace(*text.at))
        text = span_skip(text, 1);
    return text;
}

/* Takes `wanted` from the start of `*text`, wherever pretty-printing has put space in it. */
static bool take_spaced(struct span *text, const char *wanted)
{
    struct span rest = skip_space(*text);
    for (; *wanted; wanted++) {
        if (rest.size == 0 || *rest.at != (uint8_t)*wanted)
            return false;
        rest = skip_space(span_skip(rest, 1));
    }
    *text = rest;
    return true;
}

static bool starts_spaced(struct span text, const char *wanted)
{
    return take_spaced(&text, wanted);
}

/* Takes an object, or with `to_list` only up to its first bracket. yajl cannot stop half way. */
static struct span take_piece(struct span *text, bool to_list)
{
    size_t size = 0;
    bool in_string = false;
    for (int depth = 0; size < text->size;) {
        uint8_t byte = text->at[size++];
        size += in_string && byte == '\\';
        in_string ^= byte == '"';
        depth += in_string ? 0 : (byte == '{') - (byte == '}');
        if (depth <= 0 || (to_list && !in_string && byte == '['))
            break;
    }
    struct span piece = span_first(*text, size);
    *text = skip_space(span_skip(*text, size));
    return piece;
}

static const struct {
    const char *action;
    const char *kind;
    enum event_type type;
} types[] = {
    { "I", "insert", EVENT_INSERT },   { "U", "update", EVENT_UPDATE },
    { "D", "delete", EVENT_DELETE },   { "B", "begin", EVENT_BEGIN },
    { "C", "commit", EVENT_COMMIT },   { "T", "truncate", EVENT_TRUNCATE },
    { "M", "message", EVENT_MESSAGE },
};

static enum event_type type_of(const struct wal2json_object *object)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (span_is(object->action, types[i].action) || span_is(object->kind, types[i].kind))
            return types[i].type;
    }
    return EVENT_RAW;
}

static uint32_t xid_of(const struct wal2json_object *object)
{
    return (uint32_t)cursor_decimal(&(struct cursor){ .rest = object->xid });
}

static const char *parse_object(struct context *context, struct span json, struct wal_event *event)
{
    struct wal2json_object object;
    if (!wal2json_read_object(context, json, "", &object))
        return malformed;
    event->type = type_of(&object);
    event->xid = xid_of(&object);
    switch (event->type) {
    case EVENT_BEGIN:
        event->final_lsn = lsn_of_span(object.lsn);
        event->time = timestamp_of_span(object.timestamp);
        return NULL;
    case EVENT_COMMIT:
        event->commit_lsn = lsn_of_span(object.lsn);
        event->end_lsn = event->lsn;
        event->time = timestamp_of_span(object.timestamp);
        return NULL;
    case EVENT_TRUNCATE:
        named_add_table(context, event, object.schema, object.table);
        event->unknown_flags = UINT8_MAX;
        return object.table.at ? NULL : "it names no table";
    case EVENT_MESSAGE:
        event->flags = span_is(object.transactional, "t");
        event->prefix = object.prefix;
        event->content = object.content;
        return NULL;
    case EVENT_RAW:
        return "its action or kind is unknown";
    default:
        event->schema = object.schema;
        event->table = object.table;
        return named_finish(context, event);
    }
}

/* A message outside any transaction is wrapped like a transaction all the same. */
static bool take_wrapping(struct span *rest)
{
    return starts_spaced(*rest, "{\"change\":[{\"kind\":\"message\",\"transactional\":false") &&
           take_spaced(rest, "{\"change\":[");
}

static bool is_begin(struct span payload)
{
    if (starts_spaced(payload, "{\"action\""))
        return starts_spaced(payload, "{\"action\":\"B\"");
    return starts_spaced(payload, "{") && !starts_spaced(payload, "{\"kind\"") &&
           !take_wrapping(&payload);
}

static const char *parse_start(struct context *context, struct span *rest, struct wal_event *event)
{
    struct wal2json_object object;
    if (!wal2json_read_object(context, take_piece(rest, true), "]}", &object))
        return malformed;
    event->type = EVENT_BEGIN;
    event->xid = xid_of(&object);
    event->time = context->announced_time = timestamp_of_span(object.timestamp);
    context->unsent = EVENTS(TRUNCATE);
    context->announced_end_lsn = lsn_of_span(object.nextlsn);
    return NULL;
}

/* A whole transaction stands at its first position, but a last chunk at the transaction's end. */
static void parse_end(const struct context *context, struct wal_event *event)
{
    event->type = EVENT_COMMIT;
    event->time = context->announced_time;
    event->end_lsn = event->is_bundled ? context->announced_end_lsn : event->lsn;
}

static const char *parse_piece(struct context *context, struct span *rest, struct wal_event *event)
{
    if (take_spaced(rest, "]}")) {
        parse_end(context, event);
        return rest->size ? "bytes are left over at its end" : NULL;
    }
    if (take_wrapping(rest)) {
        const char *problem = parse_object(context, take_piece(rest, false), event);
        return take_spaced(rest, "]}") && rest->size == 0 ? problem : malformed;
    }
    if (!take_spaced(rest, ",") && !starts_spaced(*rest, "{\"kind\""))
        return parse_start(context, rest, event);
    const char *problem = parse_object(context, take_piece(rest, false), event);
    return !problem && event->is_bundled && rest->size == 0 ? "it is cut short" : problem;
}

static const char *parse(struct context *context, struct span payload, struct wal_event *event)
{
    if (starts_spaced(payload, "{\"action\""))
        return parse_object(context, payload, event);
    struct span rest = skip_space(payload);
    const char *problem = parse_piece(context, &rest, event);
    if (!problem)
        context->unread = rest;
    return problem;
}

static bool ends_with_change_list(struct span start)
{
    const char *key =
        start.size ? g_strrstr_len((const char *)start.at, (gssize)start.size, "\"change\"") : NULL;
    return key && starts_spaced(span_skip(start, (size_t)((const uint8_t *)key - start.at)),
                                "\"change\":[");
}

static bool recognises(struct span payload)
{
    struct span rest = payload;
    take_spaced(&rest, ",");
    bool is_start = starts_spaced(rest, "{") && !starts_spaced(rest, "{\"kind\"") &&
                    !starts_spaced(rest, "{\"action\"");
    return (!is_start || ends_with_change_list(take_piece(&rest, true))) &&
           context_can_parse(parse, payload);
}

static void put_quoted(GByteArray *out, struct span text, const struct sent_value *replaced)
{
    bool is_bytea = span_starts_with(replaced->as_read.bytes, "\\x") &&
                    !span_starts_with(replaced->wire, "\"\\");
    /* The text is in the database's encoding, so bytes that are not UTF-8 have to stay. */
    g_autoptr(GString) json = g_string_new("\"");
    for (size_t i = is_bytea && span_starts_with(text, "\\x") ? 2 : 0; i < text.size; i++) {
        bool needs_backslash = text.at[i] == '"' || text.at[i] == '\\';
        if (text.at[i] < ' ')
            g_string_append_printf(json, "\\u%04x", text.at[i]);
        else
            g_string_append_c(g_string_append(json, needs_backslash ? "\\" : ""), (char)text.at[i]);
    }
    put_span(out, span_of_string(g_string_append_c(json, '"')));
}

static void encode(const struct wal_event *event, GByteArray *out)
{
    named_encode_text(event, out, put_quoted);
}

const struct plugin plugin_wal2json = {
    .name = "wal2json",
    .sends = EVENTS(BEGIN) | EVENTS(COMMIT) | EVENTS_CHANGE | EVENTS(MESSAGE) | EVENTS(RAW),
    .best_options = (const char *const[]){ "include-xids", "1", "include-lsn", "1",
                                           "include-timestamp", "1", "write-in-chunks", "1", NULL },
    .recognises = recognises,
    .parse = parse,
    .encode = encode,
    .is_begin = is_begin,
};
