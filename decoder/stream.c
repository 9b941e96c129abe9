#include "decoder/stream.h"

struct stream *stream_new(const struct plugin *plugin)
{
    struct stream *stream = g_new(struct stream, 1);
    stream->plugin = plugin;
    for (unsigned tag = 0; tag <= UINT8_MAX; tag++)
        stream->type_of_tag[tag] = (uint8_t)(plugin ? plugin->classify((uint8_t)tag) : EVENT_RAW);
    context_init(&stream->context, NULL);
    return stream;
}

struct stream *stream_new_ahead_of(const struct stream *parent)
{
    struct stream *stream = g_memdup2(parent, sizeof *parent);
    context_init(&stream->context, &parent->context);
    return stream;
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    context_clear(&stream->context);
    g_free(stream);
}

/* Starts `event` afresh from an XLogData header, and returns the payload. */
static struct span read_xlog_header(struct span body, enum event_type type, struct wal_event *event)
{
    struct cursor cursor = { .rest = span_skip(body, 1) };
    *event = (struct wal_event){ .type = type, .from = SIDE_SERVER };
    event->lsn = cursor_u64(&cursor);
    event->wal_end = cursor_u64(&cursor);
    event->sent_at = (int64_t)cursor_u64(&cursor);
    return cursor.rest;
}

void stream_peek(const struct stream *stream, struct span head, struct wal_event *event)
{
    struct span payload = read_xlog_header(head, stream_classify(stream, SIDE_SERVER, head), event);
    if (event->type != EVENT_RAW) {
        stream->plugin->peek(&stream->context, payload, event);
        context_annotate(&stream->context, event);
    }
}

static void read_data(struct stream *stream, enum event_type type, struct span body,
                      struct wal_event *event)
{
    struct span payload = read_xlog_header(body, type, event);
    const char *problem = NULL;
    if (stream->plugin) {
        problem = stream->plugin->parse(&stream->context, payload, event);
        if (!problem) {
            context_annotate(&stream->context, event);
            context_advance(&stream->context, event);
            return;
        }
        read_xlog_header(body, EVENT_RAW, event);
    }
    event->content = payload;
    event->error = span_of_text(problem);
}

/* Keepalives and status updates differ only in the positions that they start with. */
static void read_feedback(struct span body, struct wal_event *event)
{
    struct cursor cursor = { .rest = span_skip(body, 1) };
    if (event->type == EVENT_KEEPALIVE) {
        event->lsn = cursor_u64(&cursor);
    } else {
        event->write = cursor_u64(&cursor);
        event->flush = cursor_u64(&cursor);
        event->apply = cursor_u64(&cursor);
    }
    event->sent_at = (int64_t)cursor_u64(&cursor);
    event->flags = cursor_u8(&cursor);
    event->opaque_after = cursor.rest; /* the server ignores extra bytes */
}

void stream_read(struct stream *stream, enum side from, struct span body, struct wal_event *event)
{
    enum event_type type = stream_classify(stream, from, body);
    if (types_include(EVENTS_DATA, type)) {
        read_data(stream, type, body, event);
        return;
    }
    *event = (struct wal_event){ .type = type, .from = from };
    if (type != EVENT_OTHER)
        read_feedback(body, event);
}

static void encode_feedback(const struct wal_event *event, GByteArray *out)
{
    if (event->type == EVENT_KEEPALIVE) {
        put_u8(out, TAG_KEEPALIVE);
        put_u64(out, event->lsn);
    } else {
        put_u8(out, TAG_STATUS_UPDATE);
        put_u64(out, event->write);
        put_u64(out, event->flush);
        put_u64(out, event->apply);
    }
    put_u64(out, (uint64_t)event->sent_at);
    put_u8(out, event->flags);
    put_span(out, event->opaque_after);
}

void stream_encode(const struct stream *stream, const struct wal_event *event, GByteArray *out)
{
    if (!types_include(EVENTS_DATA, event->type)) {
        encode_feedback(event, out);
        return;
    }
    put_u8(out, TAG_XLOG_DATA);
    put_u64(out, event->lsn);
    put_u64(out, event->wal_end);
    put_u64(out, (uint64_t)event->sent_at);
    if (event->type == EVENT_RAW)
        put_span(out, event->content);
    else
        stream->plugin->encode(event, out);
}
