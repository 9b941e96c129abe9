#include "harness/verify/system/source/source_tap.h"

#include "base/text.h"
#include "harness/verify/system/links.h"

#define SLOT_IS_ACTIVE "55006"

enum { LAST_QUERIES_MAX = 5, SHOWN_QUERY_SIZE_MAX = 200 };

/* In XLogData that is the message's position, and in a status update the write and the flush. */
static uint64_t nth_lsn(const struct frame *frame, size_t nth)
{
    return cursor_u64(
        &(struct cursor){ .rest = span_skip(frame_body(frame), 1 + nth * sizeof(uint64_t)) });
}

void source_tap_note_ack_at_breakpoint(struct source_proxy *source)
{
    if (!source->has_ack && source->breakpoint.on_ack)
        source->breakpoint.on_ack(source->breakpoint.data);
    source->has_ack = true;
}

static bool admits_ack(struct source_proxy *source, uint64_t flush)
{
    const struct stream_breakpoint *breakpoint = &source->breakpoint;
    if (breakpoint->state == BREAKPOINT_HIT && flush > source->passed.sent.commit_lsn)
        source_tap_note_ack_at_breakpoint(source);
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
    return !waits && polls_admit_request(source, relay, frame);
}

size_t source_tap_admit_wal(struct source_proxy *source, uint64_t lsn, enum event_type type,
                            size_t size)
{
    struct passed *passed = &source->passed;
    if (lsn && !passed->is_placed) {
        /* These stand at the end of their record, which may be where the next part starts. */
        lsn -= types_include(EVENTS_SETTLING | EVENTS_UNDOING | EVENTS(MESSAGE), type);
        const struct part_range *part = state_part_at(recorder_state(source->recorder), lsn);
        if (part != passed->position.part)
            passed->position = (struct stream_place){ .part = part };
        stream_breakpoint_note_sent(&source->breakpoint, lsn);
    }
    passed->is_new = true;
    return stream_breakpoint_admit(&source->breakpoint, &passed->position, type, size);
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
    if (frame->type == FRAME_FIRST_PACKET &&
        links_is_from_group(source->proxy, relay->id, source->env->hook_group))
        g_hash_table_add(source->hook_ids, GUINT_TO_POINTER(relay->id));
    if (g_hash_table_contains(source->hook_ids, GUINT_TO_POINTER(relay->id)))
        return frame->size;
    if (flow->from == SIDE_CLIENT)
        return admits_from_consumer(source, relay, frame) ? frame->size : 0;
    if (polls_is_result(source, relay))
        return polls_admit_result(source, flow, frame);
    bool is_in_copy = source->breakpoint.part == source->copy.part;
    if (source->breakpoint.state == BREAKPOINT_HIT)
        return relay == source->stream || (is_in_copy && relay->id == source->held_id)
                   ? flow->sent_early
                   : frame->size;
    if (source->breakpoint.state != BREAKPOINT_DUE)
        source->held_id = relay->id;
    if (relay->session.phase == PHASE_STREAMING) {
        enum event_type type = session_classify(&relay->session, SIDE_SERVER, frame);
        return relay == source->stream && types_include(EVENTS_DATA, type)
                   ? source_tap_admit_wal(source, nth_lsn(frame, 0), type, frame->size)
                   : frame->size;
    }
    if (frame->type == FRAME_READY && source->pauses_at_replies && !source->reply_may_go) {
        source->reply_waits = true;
        return 0;
    }
    return stream_breakpoint_admit(&source->breakpoint, &source->copy,
                                   classify_reply(source, frame), frame->size);
}

unsigned *source_tap_counts(const struct source_proxy *source, const struct part_range *part)
{
    unsigned *most = g_hash_table_lookup(source->messages, part->name);
    if (!most)
        g_hash_table_insert(source->messages, g_strdup(part->name),
                            most = g_new0(unsigned, EVENT_TYPE_COUNT));
    return most;
}

static void count_message(const struct source_proxy *source, struct stream_place *position,
                          enum event_type type)
{
    if (!position->part)
        return;
    unsigned *most = source_tap_counts(source, position->part);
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
    if (!source->context->is_batch)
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
    enum event_type type =
        polls_is_result(source, relay) ? EVENT_OTHER : classify_reply(source, frame);
    /* A server that shuts down completes the command without ending the copy first. */
    if (relay == source->stream &&
        (!relay->session.stream || frame->type == FRAME_COMMAND_COMPLETE))
        source_tap_end_stream(source);
    if (frame->type == FRAME_ERROR)
        note_error(source, frame);
    if (frame->type == FRAME_COPY_BOTH && relay->session.stream)
        note_stream(source, relay);
    if (frame->type == FRAME_READY)
        source->reply_may_go = false;
    if (type == EVENT_COPY)
        record_tokens(source->recorder, FACT_COPIED, frame->bytes);
    /* The queries of a recovery are counted as those of the copy are. */
    if (type != EVENT_OTHER && (!recorder_state(source->recorder)->parts->len ||
                                source->breakpoint.part == source->copy.part)) {
        count_message(source, &source->copy, type);
        stream_breakpoint_pass(&source->breakpoint, &source->copy);
    }
    /* A poller asks all the time. */
    if (!source->polls.id || type == EVENT_COPY)
        recorder_note_activity(source->recorder);
    polls_note_reply(source, relay, frame);
}

static void remember_query(struct source_proxy *source, const char *query)
{
    GString *line = g_string_new(NULL);
    append_shortened(line, query + strspn(query, " \t\r\n"), SHOWN_QUERY_SIZE_MAX);
    g_strdelimit(line->str, "\t\r\n", ' ');
    GList *same = g_queue_find_custom(&source->last_queries, line->str, (GCompareFunc)strcmp);
    if (same || source->last_queries.length == LAST_QUERIES_MAX)
        g_free(g_queue_pop_nth(&source->last_queries,
                               same ? (guint)g_queue_link_index(&source->last_queries, same) : 0));
    g_queue_push_tail(&source->last_queries, g_string_free(line, false));
}

static void note_request(struct source_proxy *source, const struct relay *relay,
                         const struct wal_event *event)
{
    g_autofree char *query = event->type == EVENT_QUERY ? span_dup(event->content) : NULL;
    if (event->type == EVENT_CONNECT)
        RECORD(source->recorder, FACT_CONNECTED);
    if (event->type == EVENT_QUERY && relay->session.kind == CONNECTION_LOGICAL)
        RECORD(source->recorder, FACT_COMMAND);
    if (query)
        remember_query(source, query);
    if (query && (strcasestr(query, "create_replication_slot") ||
                  strcasestr(query, "create_logical_replication_slot")))
        RECORD(source->recorder, FACT_SLOT_MADE);
}

void source_tap_note_wal(struct source_proxy *source, struct span message,
                         const struct wal_event *event)
{
    struct passed *passed = &source->passed;
    struct stream_place *position =
        passed->is_unplaced ? &(struct stream_place){ 0 } : &passed->position;
    record_sent(source->recorder, &passed->sent, event,
                passed->is_new ? message : (struct span){ 0 },
                position->part ? position->part->name : NULL);
    if (passed->is_new)
        count_message(source, position, EVENT_RAW);
    if (event->type != EVENT_RAW)
        count_message(source, position, event->type);
    if (types_include(EVENTS_SETTLING, event->type)) {
        passed->lsn = MAX(passed->lsn, event->end_lsn);
        source->request_is_due = source->breakpoint.requests_acks;
    }
    passed->is_placed = passed->sent.in_transaction && (passed->is_placed || event->lsn);
    passed->is_new = false;
    stream_breakpoint_pass(&source->breakpoint, &passed->position);
    recorder_note_activity(source->recorder);
}

static void pass(void *data, const struct flow *flow, const struct frame *frame,
                 const struct wal_event *event)
{
    struct source_proxy *source = data;
    if (g_hash_table_contains(source->hook_ids, GUINT_TO_POINTER(flow->relay->id)))
        return;
    if (!types_include(EVENTS_STREAM, event->type)) {
        note_request(source, flow->relay, event);
        if (flow->from == SIDE_SERVER)
            note_reply(source, flow->relay, frame);
        else
            polls_note_request(source, flow->relay, frame);
    } else if (flow->relay != source->stream) {
        return;
    } else if (event->type == EVENT_ACK) {
        note_ack(source, event->flush);
    } else if (event->type == EVENT_KEEPALIVE) {
        if (event->lsn > source->passed.lsn)
            RECORD(source->recorder, FACT_KEEPALIVE, .lsn = event->lsn);
        source->passed.lsn = MAX(source->passed.lsn, event->lsn);
        stream_breakpoint_note_sent(&source->breakpoint, event->lsn);
    } else {
        source_tap_note_wal(source, frame->bytes, event);
        source->is_tagged = !stream_is_untagged(source->stream->session.stream);
    }
}

static void note_close(void *data, const struct relay *relay)
{
    struct source_proxy *source = data;
    g_hash_table_remove(source->hook_ids, GUINT_TO_POINTER(relay->id));
    polls_note_close(source, relay);
    if (relay != source->stream)
        return;
    source->stale_pid = relay->session.backend_pid;
    source_tap_end_stream(source);
}

struct tap source_tap(struct source_proxy *source)
{
    return (struct tap){ admit, pass, note_close, source };
}
