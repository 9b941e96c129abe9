#include "decoder/stream.h"

static void set_plugin(struct stream *stream, const struct plugin *plugin)
{
    stream->plugin = plugin;
    bool is_tagged = plugin && plugin->classify;
    for (unsigned tag = 0; tag <= UINT8_MAX; tag++)
        stream->type_of_tag[tag] =
            (uint8_t)(is_tagged ? plugin->classify((uint8_t)tag) : EVENT_RAW);
}

struct stream *stream_new(const struct plugin *plugin)
{
    struct stream *stream = g_new0(struct stream, 1);
    set_plugin(stream, plugin);
    stream->recognition = plugin ? RECOGNITION_DONE : RECOGNITION_AT_FIRST;
    context_init(&stream->context, NULL);
    return stream;
}

struct stream *stream_new_named(const char *plugin)
{
    struct stream *stream = stream_new(NULL);
    stream_choose_plugin(stream, plugin);
    return stream;
}

void stream_choose_plugin(struct stream *stream, const char *plugin)
{
    set_plugin(stream, plugin_find(plugin));
    stream->recognition = RECOGNITION_DONE;
}

void stream_lose_track(struct stream *stream)
{
    context_advance(&stream->context, &(struct wal_event){ .type = EVENT_COMMIT });
    stream->context.block_unknown = true;
    stream->context.announced_end_lsn = 0;
    stream->context.announced_time = 0;
    if (stream->recognition == RECOGNITION_AT_FIRST)
        stream->recognition = RECOGNITION_AT_ANY;
}

struct stream *stream_new_joined(void)
{
    struct stream *stream = stream_new(NULL);
    stream_lose_track(stream);
    return stream;
}

struct stream *stream_new_like(const struct stream *model)
{
    struct stream *stream = stream_new(model->plugin);
    stream->recognition = model->recognition;
    stream->context.zone = model->context.zone ? g_time_zone_ref(model->context.zone) : NULL;
    stream->context.charset = model->context.charset;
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
    if (!stream_is_untagged(stream) && event->type != EVENT_RAW) {
        stream->plugin->peek(&stream->context, payload, event);
        context_annotate(&stream->context, event);
    }
}

/* pgoutput needs options by which it would have been known, so at a stream's start it is not it. */
static const struct plugin *recognise(const struct stream *stream, struct span payload)
{
    const struct plugin *plugin = plugin_recognise(payload);
    return plugin == &plugin_pgoutput && stream->recognition == RECOGNITION_AT_FIRST ? NULL
                                                                                     : plugin;
}

enum event_type stream_classify_untagged(const struct stream *stream, struct span payload)
{
    if (!stream_is_untagged(stream))
        return EVENT_RAW;
    const struct plugin *plugin =
        stream->plugin ? stream->plugin : recognise(stream, span_first(payload, 1 << 10));
    return plugin && plugin->is_begin && plugin->is_begin(payload) ? EVENT_BEGIN : EVENT_RAW;
}

static void make_raw(struct span body, const char *problem, struct wal_event *event)
{
    struct span payload = read_xlog_header(body, EVENT_RAW, event);
    event->content = payload;
    event->error = span_of_text(problem);
}

/* `event` has its envelope, and `part` is where it starts in the payload. */
static void parse(struct stream *stream, struct span part, struct wal_event *event)
{
    struct context *context = &stream->context;
    context_start_event(context, part.size);
    if (!stream->plugin->classify)
        event->payload = span_skip(stream->bundle, XLOG_HEADER_SIZE);
    const char *problem = stream->plugin->parse(context, part, event);
    if (problem) {
        make_raw(stream->bundle, problem, event);
        return;
    }
    if (context->charset && event->payload.at)
        event_convert_to_utf8(event, context->charset, &context->scratch);
    event->is_bundled |= context->unread.size > 0;
    context_annotate(context, event);
    context_advance(context, event);
}

static void read_data(struct stream *stream, struct span body, struct wal_event *event)
{
    struct span payload = span_skip(body, XLOG_HEADER_SIZE);
    if (stream->recognition != RECOGNITION_DONE) {
        set_plugin(stream, recognise(stream, payload));
        if (stream->plugin || stream->recognition == RECOGNITION_AT_FIRST)
            stream->recognition = RECOGNITION_DONE;
    }
    if (!stream->plugin) {
        make_raw(body, NULL, event);
        return;
    }
    stream->bundle = body;
    read_xlog_header(body, payload.size ? stream->type_of_tag[*payload.at] : EVENT_RAW, event);
    parse(stream, payload, event);
}

bool stream_read_next(struct stream *stream, struct wal_event *event)
{
    if (stream->context.unread.size == 0)
        return false;
    read_xlog_header(stream->bundle, EVENT_RAW, event);
    event->is_bundled = true;
    parse(stream, stream->context.unread, event);
    return true;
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
    if (from == SIDE_SERVER && body.size >= XLOG_HEADER_SIZE && *body.at == TAG_XLOG_DATA) {
        read_data(stream, body, event);
        return;
    }
    enum event_type type = stream_classify(stream, from, body);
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

static void encode_payload(const struct stream *stream, struct wal_event event, GByteArray *out)
{
    struct scratch scratch = { 0 };
    if (stream->context.charset && event.payload.at)
        event_convert_edits(&event, stream->context.charset, &scratch);
    stream->plugin->encode(&event, out);
    scratch_clear(&scratch);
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
        encode_payload(stream, *event, out);
}
