#include "decoder/session.h"

/* A longer query is SQL rather than a replication command, and is not worth holding to find out. */
enum { COMMAND_SIZE_MAX = 1 << 20 };

/* No plugin takes more to start or end a transaction. */
enum { CONTROL_SIZE_MAX = 1 << 10 };

void session_init(struct session *session)
{
    *session = (struct session){ .command = command_new(COMMAND_SQL) };
}

void session_clear(struct session *session)
{
    g_free(session->application);
    g_free(session->slot);
    g_free(session->time_zone);
    command_free(session->command);
    command_free(session->created);
    stream_free(session->stream);
    prepared_clear(&session->prepared);
}

void session_join(struct session *session, enum session_phase phase)
{
    session->kind = CONNECTION_LOGICAL;
    session->phase = phase;
    g_clear_pointer(&session->stream, stream_free);
    if (phase == PHASE_STREAMING)
        session->stream = stream_new_joined();
}

static inline enum event_type classify(const struct session *session, enum side from,
                                       const struct frame *frame)
{
    if (frame->type == FRAME_COPY_DATA && session->phase == PHASE_STREAMING) {
        enum event_type type = stream_classify(session->stream, from, frame_body(frame));
        bool is_guess =
            type == EVENT_BEGIN && !frame_is_whole(frame) && stream_is_untagged(session->stream);
        return is_guess ? EVENT_RAW : type;
    }
    if (from == SIDE_SERVER) {
        bool copied = frame->type == FRAME_COPY_DATA && session->phase == PHASE_TABLE_SYNC;
        return copied ? EVENT_COPY : EVENT_OTHER;
    }
    if (frame->type == FRAME_FIRST_PACKET && first_packet_kind(frame) == PACKET_STARTUP)
        return EVENT_CONNECT;
    return frame->type == FRAME_QUERY || frame->type == FRAME_PARSE || frame->type == FRAME_EXECUTE
               ? EVENT_QUERY
               : EVENT_OTHER;
}

static inline bool prepares(enum side from, const struct frame *frame)
{
    return from == SIDE_CLIENT && (frame->type == FRAME_PARSE || frame->type == FRAME_BIND);
}

enum event_type session_classify(const struct session *session, enum side from,
                                 const struct frame *frame)
{
    return classify(session, from, frame);
}

static bool changes_phase(const struct session *session, const struct frame *frame)
{
    if (frame->size > COMMAND_SIZE_MAX)
        return false;
    switch (frame->type) {
    case FRAME_COPY_BOTH:
    case FRAME_COPY_OUT:
    case FRAME_PARAMETER:
    case FRAME_READY:
    case FRAME_ERROR:
        return session->kind == CONNECTION_LOGICAL;
    default:
        return frame->type == FRAME_BACKEND_KEY;
    }
}

static inline bool must_read(const struct session *session, enum side from,
                             const struct frame *frame, enum event_type type)
{
    if (prepares(from, frame) || (type == EVENT_QUERY && frame->type == FRAME_EXECUTE))
        return frame->size <= PREPARED_SIZE_MAX;
    if (type == EVENT_OTHER)
        return from == SIDE_SERVER && changes_phase(session, frame);
    if (type == EVENT_QUERY)
        return session->kind != CONNECTION_ORDINARY && frame->size <= COMMAND_SIZE_MAX;
    if (type == EVENT_RAW)
        return stream_is_untagged(session->stream);
    return !types_include(STREAM_PEEKABLE | EVENTS(COPY), type);
}

bool session_may_pass(const struct session *session, const struct frame *frame, event_types wanted)
{
    return frame->type == FRAME_COPY_DATA && frame->size > CONTROL_SIZE_MAX && session->stream &&
           stream_is_untagged(session->stream) && !(wanted & EVENTS_DATA);
}

bool session_must_read(const struct session *session, enum side from, const struct frame *frame)
{
    return must_read(session, from, frame, classify(session, from, frame));
}

size_t session_skip(const struct session *session, enum side from, struct span input,
                    event_types wanted)
{
    if (session->phase == PHASE_OPENING)
        return 0;
    struct span rest = input;
    struct frame frame;
    while (frame_find(rest, &frame) == FRAME_FOUND && frame_is_whole(&frame)) {
        enum event_type type = classify(session, from, &frame);
        if (types_include(wanted, type) || must_read(session, from, &frame, type) ||
            prepares(from, &frame))
            break;
        rest = span_skip(rest, frame.size);
    }
    return input.size - rest.size;
}

void session_peek(const struct session *session, enum side from, const struct frame *frame,
                  struct wal_event *event)
{
    enum event_type type = classify(session, from, frame);
    if (types_include(STREAM_PEEKABLE, type)) {
        stream_peek(session->stream, frame_body(frame), event);
        return;
    }
    *event = (struct wal_event){ .type = type, .from = from };
    if (type == EVENT_QUERY && frame->type != FRAME_QUERY)
        event->step = frame->type == FRAME_PARSE ? QUERY_PARSE : QUERY_FETCH;
    if (type == EVENT_COPY) {
        event->schema = span_of_text(session->command->schema);
        event->table = span_of_text(session->command->table);
    }
}

void session_pass(struct session *session, enum side from, const struct frame *frame)
{
    if (prepares(from, frame))
        prepared_note(&session->prepared, frame);
}

static void read_startup(struct session *session, const struct frame *frame,
                         struct wal_event *event)
{
    struct startup startup = startup_parse(frame);
    session->phase = PHASE_COMMANDS;
    session->kind = startup.kind;
    session->application = span_dup(startup.application);
    event->user = startup.user;
    event->database = startup.database;
}

static void read_query(struct session *session, const struct frame *frame, struct wal_event *event)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    if (frame->type == FRAME_EXECUTE) {
        event->opaque_after = cursor.rest;
        prepared_execute(&session->prepared, frame, event);
        return;
    }
    if (frame->type == FRAME_PARSE)
        event->opaque_before = cursor_string(&cursor);
    event->content = cursor_string(&cursor);
    event->opaque_after = cursor.rest;
    if (session->kind == CONNECTION_ORDINARY)
        return;

    if (session->command->plugin) {
        command_free(session->created);
        session->created = g_steal_pointer(&session->command);
    }
    command_free(session->command);
    session->command = command_parse(event->content);
    if (session->command->slot) {
        g_free(session->slot);
        session->slot = g_strdup(session->command->slot);
    }
}

static struct stream *open_stream(const struct session *session)
{
    const struct plugin *plugin = plugin_for_command(session->command);
    bool is_named = session->created && strcmp(session->created->slot, session->command->slot) == 0;
    struct stream *stream =
        is_named && !plugin ? stream_new_named(session->created->plugin) : stream_new(plugin);
    context_set_zone(&stream->context, session->time_zone);
    stream->context.charset = session->charset;
    return stream;
}

static void read_parameter(struct session *session, const struct frame *frame)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    struct span name = cursor_string(&cursor);
    g_autofree char *value = span_dup(cursor_string(&cursor));
    if (span_is(name, "server_encoding"))
        session->charset = charset_of_server_encoding(value);
    if (span_is(name, "TimeZone")) {
        g_free(session->time_zone);
        session->time_zone = g_steal_pointer(&value);
    }
}

static void enter_phase(struct session *session, enum session_phase phase)
{
    g_clear_pointer(&session->stream, stream_free);
    session->phase = phase;
    if (phase == PHASE_STREAMING)
        session->stream = open_stream(session);
}

static void read_reply(struct session *session, const struct frame *frame)
{
    if (frame->type == FRAME_COPY_OUT && session->phase == PHASE_TABLE_SYNC) {
        g_autoptr(Command) done = session->command;
        session->command = command_parse(span_of_text(done->rest));
    }
    enum command_kind answered = session->command->kind;
    /* The slot may exist already, with another plugin. */
    if (frame->type == FRAME_ERROR)
        g_clear_pointer(&session->command->plugin, g_free);
    if (frame->type == FRAME_BACKEND_KEY)
        session->backend_pid = cursor_u32(&(struct cursor){ .rest = frame_body(frame) });
    else if (frame->type == FRAME_PARAMETER)
        read_parameter(session, frame);
    else if (frame->type == FRAME_COPY_BOTH && answered == COMMAND_START_LOGICAL)
        enter_phase(session, PHASE_STREAMING);
    else if (frame->type == FRAME_COPY_OUT && answered == COMMAND_COPY)
        enter_phase(session, PHASE_TABLE_SYNC);
    else
        enter_phase(session, PHASE_COMMANDS);
}

void session_read(struct session *session, enum side from, const struct frame *frame,
                  struct wal_event *event)
{
    if (frame->type == FRAME_COPY_DATA && session->phase == PHASE_STREAMING) {
        stream_read(session->stream, from, frame_body(frame), event);
        return;
    }
    session_peek(session, from, frame, event);
    session_pass(session, from, frame);
    if (event->type == EVENT_CONNECT)
        read_startup(session, frame, event);
    else if (event->type == EVENT_QUERY)
        read_query(session, frame, event);
    else if (event->type == EVENT_COPY)
        event->content = frame_body(frame);
    else if (from == SIDE_SERVER && changes_phase(session, frame))
        read_reply(session, frame);
}

const char *session_missed_stream(const struct session *session, const struct frame *frame)
{
    if (frame->type != FRAME_COPY_BOTH || session->kind != CONNECTION_LOGICAL || session->stream)
        return NULL;
    return session->command->kind == COMMAND_START_PHYSICAL
               ? "the stream is physical"
               : "cannot parse the command that started the stream";
}

void session_encode(const struct session *session, const struct wal_event *event,
                    uint8_t frame_type, GByteArray *out)
{
    size_t start = frame_start(out, frame_type);
    if (event->type == EVENT_COPY) {
        put_span(out, event->content);
    } else if (event->type == EVENT_QUERY) {
        if (frame_type == FRAME_PARSE)
            put_string(out, event->opaque_before);
        if (frame_type != FRAME_EXECUTE)
            put_string(out, event->content);
        put_span(out, event->opaque_after);
    } else {
        stream_encode(session->stream, event, out);
    }
    frame_finish(out, start);
}
