/* The tap's part for a consumer that reads its slot by SQL. Each result counts as a short stream,
 * and a query that moves the slot as an ACK. */
#include "harness/verify/system/source/poll_row.h"
#include "harness/verify/system/source/source_tap.h"

/* While our slot is streamed it is in use, so a poll can only be of another. */
static unsigned answering(const struct source_proxy *source, const struct relay *relay)
{
    return source->stream ? 0 : poll_queries_answering(source->polls.queries, relay->id);
}

bool polls_admit_request(struct source_proxy *source, const struct relay *relay,
                         const struct frame *frame)
{
    const struct stream_breakpoint *breakpoint = &source->breakpoint;
    struct poll_queries *queries = source->polls.queries;
    if (source->polls.is_held && poll_queries_is_idle(queries, relay->id))
        return false;
    if (breakpoint->state != BREAKPOINT_HIT || !breakpoint->awaits_result ||
        !(poll_queries_asked(queries, relay->id, frame) & POLL_MOVES))
        return true;
    source->held_id = source->stream ? source->held_id : relay->id;
    source_tap_note_ack_at_breakpoint(source);
    return !breakpoint->loses_acks;
}

void polls_note_request(struct source_proxy *source, const struct relay *relay,
                        const struct frame *frame)
{
    struct polls *polls = &source->polls;
    if (polls->ended_us && (poll_queries_asked(polls->queries, relay->id, frame) & POLL_READS))
        polls->pause_us = MAX(polls->pause_us, g_get_monotonic_time() - polls->ended_us);
    poll_queries_note_request(polls->queries, relay->id, frame);
}

/* Of empty results, only the first since a start or a fault says anything. */
static void begin_result(struct source_proxy *source, const struct relay *relay, bool has_rows)
{
    const struct state *state = recorder_state(source->recorder);
    source->polls.id = relay->id;
    source->polls.has_rows = has_rows;
    source->passed = (struct passed){ 0 };
    source->streaming_since_us =
        source->streaming_since_us ? source->streaming_since_us : g_get_monotonic_time();
    stream_lose_track(source->polls.decoder);
    if (has_rows ||
        state->last[FACT_STREAM] < MAX(state->last[FACT_STARTED], state->last[FACT_FAULT]))
        RECORD(source->recorder, FACT_STREAM, .flags = FLAG_POLLED);
}

/* A row without a position lies where its token was written. */
static uint64_t place_of(const struct source_proxy *source, const struct poll_row *row)
{
    struct span rest = row->text;
    unsigned token = 0;
    if (row->lsn || !recorder_find_token(source->recorder, &rest, &token))
        return row->lsn;
    const struct state *state = recorder_state(source->recorder);
    const struct part_range *part = state_change(state, token)->part;
    return part->start != UINT64_MAX ? part->start : state->workload_end;
}

bool polls_is_result(const struct source_proxy *source, const struct relay *relay)
{
    return answering(source, relay) & POLL_READS;
}

size_t polls_admit_result(struct source_proxy *source, const struct flow *flow,
                          const struct frame *frame)
{
    const struct relay *relay = flow->relay;
    struct polls *polls = &source->polls;
    if (source->breakpoint.state == BREAKPOINT_HIT)
        return source->breakpoint.awaits_result ? frame->size : flow->sent_early;
    g_auto(PollRow) row = poll_row_read(frame);
    if (!row.body)
        return frame->size;
    if (polls->id != relay->id || !polls->has_rows) {
        begin_result(source, relay, true);
        /* The function has ended before its first row is sent. */
        polls->moved |= answering(source, relay) & POLL_MOVES;
    }
    source->held_id = relay->id;
    uint64_t lsn = place_of(source, &row);
    source->passed.is_unplaced = !lsn && !source->passed.is_placed;
    source->passed.is_new = true;
    enum event_type type = stream_classify(polls->decoder, SIDE_SERVER, span_of_array(row.body));
    return source->passed.is_unplaced ? frame->size
                                      : source_tap_admit_wal(source, lsn, type, frame->size);
}

static void note_row(struct source_proxy *source, const struct poll_row *row)
{
    struct passed *passed = &source->passed;
    struct stream *decoder = source->polls.decoder;
    struct wal_event event;
    stream_read(decoder, SIDE_SERVER, span_of_array(row->body), &event);
    do {
        passed->is_placed |= !passed->is_unplaced;
        if (!event.lsn && passed->is_placed && passed->position.part &&
            types_include(EVENTS_SETTLING, event.type))
            event.lsn = passed->position.part->end;
        source_tap_note_wal(source, row->text, &event);
    } while (stream_read_next(decoder, &event));
    source->is_tagged = row->lsn && !stream_is_untagged(decoder);
    if (passed->position.part)
        source_tap_counts(source, passed->position.part)[EVENT_QUERY] = 1;
    stream_breakpoint_defer(&source->breakpoint);
}

/* SQL gives whole transactions, though a LIMIT or a WHERE may hide their commits. */
static void end_result(struct source_proxy *source, const struct relay *relay)
{
    struct polls *polls = &source->polls;
    if (polls->id != relay->id || !polls->has_rows)
        begin_result(source, relay, false);
    else if (source->passed.sent.in_transaction)
        RECORD(source->recorder, FACT_COMMIT, .op = EVENT_RAW);
    polls->has_rows = false;
    polls->ended_us = polls->is_held ? 0 : g_get_monotonic_time();
}

void polls_note_reply(struct source_proxy *source, const struct relay *relay,
                      const struct frame *frame)
{
    unsigned effects = answering(source, relay);
    g_auto(PollRow) row = effects & POLL_READS ? poll_row_read(frame) : (struct poll_row){ 0 };
    if (row.body && source->breakpoint.state == BREAKPOINT_HIT && !source->polls.has_rows)
        begin_result(source, relay, true);
    if (row.body) {
        source->passed.is_new = true;
        note_row(source, &row);
    }
    if ((effects & POLL_READS) && frame->type == FRAME_COMMAND_COMPLETE)
        end_result(source, relay);
    if (frame->type == FRAME_READY && effects) {
        source->polls.moved |= effects & POLL_MOVES;
        stream_breakpoint_end_result(&source->breakpoint);
    }
    poll_queries_note_reply(source->polls.queries, relay->id, frame);
}

void polls_note_close(struct source_proxy *source, const struct relay *relay)
{
    source->polls.moved |= answering(source, relay) & POLL_MOVES;
    poll_queries_forget(source->polls.queries, relay->id);
}
