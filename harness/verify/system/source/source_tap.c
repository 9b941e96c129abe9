#include "harness/verify/system/source/source_proxy.h"

#define SLOT_IS_ACTIVE "55006"

/* In XLogData that is the message's position, and in a status update the write and the flush. */
static uint64_t nth_lsn(const struct frame *frame, size_t nth)
{
    return cursor_u64(
        &(struct cursor){ .rest = span_skip(frame_body(frame), 1 + nth * sizeof(uint64_t)) });
}

static bool admits_ack(struct source_proxy *source, uint64_t flush)
{
    const struct stream_breakpoint *breakpoint = &source->breakpoint;
    if (breakpoint->state == BREAKPOINT_HIT && flush > source->passed.sent.commit_lsn &&
        !source->has_ack) {
        source->has_ack = true;
        if (breakpoint->on_ack)
            breakpoint->on_ack(breakpoint->data);
    }
    return !(breakpoint->loses_acks && flush > breakpoint->part->start) &&
           g_get_monotonic_time() >= source->next_ack_us;
}

static bool admits_from_consumer(struct source_proxy *source, const struct relay *relay,
                                 const struct frame *frame)
{
    enum event_type type = session_classify(&relay->session, SIDE_CLIENT, frame);
    if (type == EVENT_ACK && relay == source->stream)
        return admits_ack(source, nth_lsn(frame, 1));
    bool waits =
        type == EVENT_QUERY && relay->session.kind == CONNECTION_LOGICAL && source->stale_pid;
    source->command_waits |= waits;
    return !waits;
}

static size_t admit_wal(struct source_proxy *source, const struct frame *frame,
                        enum event_type type)
{
    struct passed *passed = &source->passed;
    uint64_t lsn = nth_lsn(frame, 0);
    if (lsn && !passed->is_placed) {
        /* These stand at the end of their record, which may be where the next part starts. */
        lsn -= types_include(EVENTS_SETTLING | EVENTS_UNDOING | EVENTS(MESSAGE), type);
        const struct part_range *part = state_part_at(recorder_state(source->recorder), lsn);
        if (part != passed->position.part)
            passed->position = (struct stream_place){ .part = part };
        stream_breakpoint_note_sent(&source->breakpoint, lsn);
    }
    passed->is_new = true;
    return stream_breakpoint_admit(&source->breakpoint, &passed->position, type, frame->size);
}

/* Before the stream, a reply counts as a query and a row with a token as a copy. */
static enum event_type classify_reply(const struct source_proxy *source, const struct frame *frame)
{
    struct span rest = frame->bytes;
    if (frame->type == FRAME_READY)
        return EVENT_QUERY;
    bool is_row = frame->type == FRAME_DATA_ROW || frame->type == FRAME_COPY_DATA;
    return is_row && recorder_find_token(source->recorder, &rest, &(unsigned){ 0 }) ? EVENT_COPY
                                                                                    : EVENT_OTHER;
}

static size_t admit(void *data, const struct flow *flow, const struct frame *frame)
{
    struct source_proxy *source = data;
    const struct relay *relay = flow->relay;
    if (flow->from == SIDE_CLIENT)
        return admits_from_consumer(source, relay, frame) ? frame->size : 0;
    if (source->breakpoint.state == BREAKPOINT_HIT)
        return relay == source->stream || relay->id == source->held_id ? flow->sent_early
                                                                       : frame->size;
    source->held_id = relay->id;
    if (relay->session.phase == PHASE_STREAMING) {
        enum event_type type = session_classify(&relay->session, SIDE_SERVER, frame);
        return relay == source->stream && types_include(EVENTS_DATA, type)
                   ? admit_wal(source, frame, type)
                   : frame->size;
    }
    if (frame->type == FRAME_READY && source->pauses_at_replies && !source->reply_may_go) {
        source->reply_waits = true;
        return 0;
    }
    return stream_breakpoint_admit(&source->breakpoint, &source->copy,
                                   classify_reply(source, frame), frame->size);
}

static void count_message(const struct source_proxy *source, struct stream_place *position,
                          enum event_type type)
{
    if (!position->part)
        return;
    unsigned *most = g_hash_table_lookup(source->messages, position->part->name);
    if (!most)
        g_hash_table_insert(source->messages, g_strdup(position->part->name),
                            most = g_new0(unsigned, EVENT_TYPE_COUNT));
    position->counts[type]++;
    most[type] = MAX(most[type], position->counts[type]);
}

static void note_ack(struct source_proxy *source, uint64_t flush)
{
    source->next_ack_us = source->ack_pause_us ? deadline_in(source->ack_pause_us) : 0;
    RECORD(source->recorder, FACT_ACK, .lsn = flush);
    if (flush == source->passed.flush || flush == 0)
        return;
    source->passed.flush = flush;
    recorder_note_activity(source->recorder);
}

static void note_stream(struct source_proxy *source, struct relay *relay)
{
    const struct command *start = relay->session.command;
    source->streaming_since_us = g_get_monotonic_time();
    /* A table sync streams too, from slots of its own. */
    const struct settings *settings = source->context->settings;
    bool is_own = g_str_equal(start->slot, source->given_slot) ||
                  (settings->own_slot && !settings->slot && !source->stream &&
                   !g_str_has_prefix(start->slot, "pg_"));
    if (!g_str_equal(start->slot, source->slot)) {
        char **kept = is_own ? &source->slot : &source->other_slot;
        g_free(*kept);
        *kept = g_strdup(start->slot);
        if (!is_own)
            return;
    }
    source->stream = relay;
    source->passed = (struct passed){ 0 };
    source->asked_traits |= (command_option_is_on(start, "streaming") ? PART_STREAMED : 0) |
                            (command_option_is_on(start, "two_phase") ? PART_TWO_PHASE : 0);
    RECORD(source->recorder, FACT_STREAM, .lsn = start->start);
}

void source_tap_end_stream(struct source_proxy *source)
{
    source->stream = NULL;
    if (state_is_streaming(recorder_state(source->recorder)))
        RECORD(source->recorder, FACT_STREAM_ENDED);
}

static void note_error(struct source_proxy *source, const struct frame *frame)
{
    g_autofree char *code = span_dup(frame_error_field(frame, ERROR_FIELD_CODE));
    g_autofree char *message = span_dup(frame_error_field(frame, ERROR_FIELD_MESSAGE));
    source->busy_refusals += g_strcmp0(code, SLOT_IS_ACTIVE) == 0;
    RECORD(source->recorder, FACT_ERROR, .name = code, .text = message);
}

static void note_reply(struct source_proxy *source, struct relay *relay, const struct frame *frame)
{
    enum event_type type = classify_reply(source, frame);
    if (relay == source->stream && !relay->session.stream)
        source_tap_end_stream(source);
    if (frame->type == FRAME_ERROR)
        note_error(source, frame);
    if (frame->type == FRAME_COPY_BOTH && relay->session.stream)
        note_stream(source, relay);
    if (frame->type == FRAME_READY)
        source->reply_may_go = false;
    if (type == EVENT_COPY)
        record_tokens(source->recorder, FACT_COPIED, frame->bytes);
    if (type != EVENT_OTHER && !recorder_state(source->recorder)->parts->len) {
        count_message(source, &source->copy, type);
        stream_breakpoint_pass(&source->breakpoint, &source->copy);
    }
    recorder_note_activity(source->recorder);
}

static void note_request(const struct source_proxy *source, const struct relay *relay,
                         const struct wal_event *event)
{
    g_autofree char *query = event->type == EVENT_QUERY ? span_dup(event->content) : NULL;
    if (event->type == EVENT_CONNECT)
        RECORD(source->recorder, FACT_CONNECTED);
    if (event->type == EVENT_QUERY && relay->session.kind == CONNECTION_LOGICAL)
        RECORD(source->recorder, FACT_COMMAND);
    if (query && (strcasestr(query, "create_replication_slot") ||
                  strcasestr(query, "create_logical_replication_slot")))
        RECORD(source->recorder, FACT_SLOT_MADE);
}

static void note_wal(struct source_proxy *source, const struct frame *frame,
                     const struct wal_event *event)
{
    struct passed *passed = &source->passed;
    record_sent(source->recorder, &passed->sent, event,
                passed->is_new ? frame->bytes : (struct span){ 0 },
                passed->position.part ? passed->position.part->name : NULL);
    if (passed->is_new)
        count_message(source, &passed->position, EVENT_RAW);
    if (event->type != EVENT_RAW)
        count_message(source, &passed->position, event->type);
    if (types_include(EVENTS_SETTLING, event->type)) {
        passed->lsn = MAX(passed->lsn, event->end_lsn);
        source->request_is_due = source->breakpoint.requests_acks;
    }
    passed->is_placed = passed->sent.in_transaction && (passed->is_placed || event->lsn);
    passed->is_new = false;
    source->is_tagged = !stream_is_untagged(source->stream->session.stream);
    stream_breakpoint_pass(&source->breakpoint, &passed->position);
    recorder_note_activity(source->recorder);
}

static void pass(void *data, const struct flow *flow, const struct frame *frame,
                 const struct wal_event *event)
{
    struct source_proxy *source = data;
    if (!types_include(EVENTS_STREAM, event->type)) {
        note_request(source, flow->relay, event);
        if (flow->from == SIDE_SERVER)
            note_reply(source, flow->relay, frame);
    } else if (flow->relay != source->stream) {
        return;
    } else if (event->type == EVENT_ACK) {
        note_ack(source, event->flush);
    } else if (event->type == EVENT_KEEPALIVE) {
        if (event->lsn > source->passed.lsn)
            RECORD(source->recorder, FACT_KEEPALIVE, .lsn = source->passed.lsn = event->lsn);
        stream_breakpoint_note_sent(&source->breakpoint, event->lsn);
    } else {
        note_wal(source, frame, event);
    }
}

static void note_close(void *data, const struct relay *relay)
{
    struct source_proxy *source = data;
    if (relay != source->stream)
        return;
    source->stale_pid = relay->session.backend_pid;
    source_tap_end_stream(source);
}

struct tap source_tap(struct source_proxy *source)
{
    return (struct tap){ admit, pass, note_close, source };
}
