#include "harness/verify/wire/wire.h"

#include "base/text.h"
#include "decoder/events/scalars.h"
#include "harness/verify/record/trace.h"

#define SLOT_IS_ACTIVE "55006"

/* In XLogData that is the message's position, and in a status update the write and the flush. */
static uint64_t nth_lsn(const struct frame *frame, size_t nth)
{
    return cursor_u64(
        &(struct cursor){ .rest = span_skip(frame_body(frame), 1 + nth * sizeof(uint64_t)) });
}

static void catch_ack(struct wire *wire, uint64_t flush)
{
    if (wire->gate.state != GATE_REACHED || flush <= wire->commit_lsn || wire->ack_caught)
        return;
    wire->ack_caught = true;
    if (wire->on_ack)
        wire->on_ack(wire->context);
}

static bool admits_from_consumer(struct wire *wire, const struct relay *relay,
                                 const struct frame *frame)
{
    enum event_type type = session_classify(&relay->session, SIDE_CLIENT, frame);
    if (type == EVENT_ACK && relay == wire->stream) {
        uint64_t flush = nth_lsn(frame, 1);
        catch_ack(wire, flush);
        return flush <= wire->acks_lost_beyond && g_get_monotonic_time() >= wire->next_ack_us;
    }
    bool waits =
        type == EVENT_QUERY && relay->session.kind == CONNECTION_LOGICAL && wire->stale_pid;
    wire->is_awaited |= waits;
    return !waits;
}

static size_t admit_wal(struct wire *wire, const struct frame *frame, enum event_type type)
{
    struct passed *passed = &wire->passed;
    uint64_t lsn = nth_lsn(frame, 0);
    if (lsn && !passed->is_placed) {
        /* These stand at the end of their record, which may be where the next part starts. */
        lsn -= types_include(EVENTS_SETTLING | EVENTS_UNDOING | EVENTS(MESSAGE), type);
        stream_place_enter(&passed->position, ledger_stretch_at(wire->ledger, lsn));
        gate_note_sent(&wire->gate, lsn);
    }
    passed->is_new = true;
    return gate_admit(&wire->gate, &passed->position, type, frame->size);
}

/* Before the stream, a reply counts as a query and a row with a token as a copy. */
static enum event_type classify_reply(const struct wire *wire, const struct frame *frame)
{
    struct span rest = frame->bytes;
    if (frame->type == FRAME_READY)
        return EVENT_QUERY;
    bool is_row = frame->type == FRAME_DATA_ROW || frame->type == FRAME_COPY_DATA;
    return is_row && ledger_next(wire->ledger, &rest) ? EVENT_COPY : EVENT_OTHER;
}

static size_t admit_from_server(struct wire *wire, const struct flow *flow,
                                const struct frame *frame)
{
    const struct relay *relay = flow->relay;
    if (wire->gate.state == GATE_REACHED)
        return relay == wire->stream || relay->id == wire->held_id ? flow->sent_early : frame->size;
    wire->held_id = relay->id;
    if (relay->session.phase == PHASE_STREAMING) {
        enum event_type type = session_classify(&relay->session, SIDE_SERVER, frame);
        return relay == wire->stream && types_include(EVENTS_DATA, type)
                   ? admit_wal(wire, frame, type)
                   : frame->size;
    }
    if (frame->type == FRAME_READY && wire->pauses_at_replies && !wire->reply_may_go) {
        wire->reply_waits = true;
        return 0;
    }
    return gate_admit(&wire->gate, &wire->copy, classify_reply(wire, frame), frame->size);
}

static size_t admit(void *context, const struct flow *flow, const struct frame *frame)
{
    if (flow->from == SIDE_SERVER)
        return admit_from_server(context, flow, frame);
    return admits_from_consumer(context, flow->relay, frame) ? frame->size : 0;
}

static void note_ack(struct wire *wire, uint64_t flush)
{
    wire->acks++;
    wire->next_ack_us = wire->ack_pause_us ? deadline_in(wire->ack_pause_us) : 0;
    if (flush == wire->passed.flush || flush == 0)
        return;
    if (flush > wire->acknowledged && wire->acknowledged < wire->workload_end)
        ledger_note_progress(wire->ledger);
    ledger_note_activity(wire->ledger);
    wire->passed.flush = flush;
    wire->acknowledged = MAX(wire->acknowledged, flush);
    trace_add(wire->trace, DEED_ACK, flush, "The consumer acknowledged %s.", lsn_text(flush).text);
}

static void note_stream(struct wire *wire, struct relay *relay)
{
    const struct command *start = relay->session.command;
    wire->streaming_since_us = g_get_monotonic_time();
    /* A table sync streams too, from slots of its own. */
    const struct settings *settings = wire->exam->settings;
    bool is_own = g_str_equal(start->slot, wire->given_slot) ||
                  (settings->own_slot && !settings->slot && !wire->stream &&
                   !g_str_has_prefix(start->slot, "pg_"));
    if (!g_str_equal(start->slot, wire->slot)) {
        char **kept = is_own ? &wire->slot : &wire->other_slot;
        g_free(*kept);
        *kept = g_strdup(start->slot);
        if (!is_own)
            return;
    }
    wire->stream = relay;
    wire->streams++;
    wire->passed = (struct passed){ 0 };
    wire->asked_traits |= (command_option_is_on(start, "streaming") ? PART_STREAMED : 0) |
                          (command_option_is_on(start, "two_phase") ? PART_TWO_PHASE : 0);
    if (start->start)
        trace_add(wire->trace, DEED_STREAM, start->start, "The consumer started a stream at %s.",
                  lsn_text(start->start).text);
    else
        trace_add(wire->trace, DEED_STREAM, 0,
                  "The consumer started a stream at the slot's position.");
}

void wire_forget_stream(struct wire *wire)
{
    if (wire->stream)
        wire->stale_pid = wire->stream->session.backend_pid;
    wire->stream = NULL;
}

static void note_error(struct wire *wire, const struct frame *frame)
{
    struct span code = frame_error_field(frame, ERROR_FIELD_CODE);
    struct span message = frame_error_field(frame, ERROR_FIELD_MESSAGE);
    wire->busy_refusals += span_is(code, SLOT_IS_ACTIVE);
    g_free(wire->refusal);
    wire->refusal = g_strdup_printf("%.*s %.*s", SPAN_FORMAT(code), SPAN_FORMAT(message));
    trace_add(wire->trace, DEED_CONSUMER, 0, "The server said: %s.", wire->refusal);
}

/* A row that was copied or sent before may be one that the consumer keeps looking up. */
static void note_copied_row(struct wire *wire, const struct frame *frame, bool has_begun)
{
    const struct change *first =
        ledger_next(wire->ledger, &(struct span){ frame->bytes.at, frame->bytes.size });
    if (first->stretch == &wire->ledger->existing && !first->was_copied && !first->sent)
        wire->handover_us = g_get_monotonic_time();
    ledger_note_copied(wire->ledger, frame->bytes);
    wire->copied_again |= has_begun && (!first->sent || !wire->stream);
}

static void note_reply(struct wire *wire, struct relay *relay, const struct frame *frame)
{
    enum event_type type = classify_reply(wire, frame);
    bool has_begun = wire->ledger->parts->len &&
                     ((struct stretch *)wire->ledger->parts->pdata[0])->start != UINT64_MAX;
    if (relay == wire->stream && !relay->session.stream)
        wire->stream = NULL;
    if (frame->type == FRAME_ERROR)
        note_error(wire, frame);
    if (frame->type == FRAME_COPY_BOTH && relay->session.stream)
        note_stream(wire, relay);
    if (frame->type == FRAME_READY)
        wire->reply_may_go = false;
    if (type == EVENT_COPY)
        note_copied_row(wire, frame, has_begun);
    if (type != EVENT_OTHER && !has_begun) {
        stream_place_count(&wire->copy, type);
        gate_pass(&wire->gate, &wire->copy);
    }
    ledger_note_activity(wire->ledger);
}

static void trace_transaction(const struct wire *wire, const struct wal_event *event)
{
    const struct passed *passed = &wire->passed;
    g_autoptr(GString) text = g_string_new(event->xid ? "transaction" : "a transaction");
    if (event->xid)
        g_string_append_printf(text, " %u", event->xid);
    if (passed->position.stretch)
        g_string_append_printf(text, " of \"%s\"", passed->position.stretch->name);
    else if (passed->has_sentinel)
        g_string_append(text, ", a sentinel");
    g_string_append_printf(text, ": %u change%s and its %s", passed->changes,
                           plural(passed->changes), event_type_name(event->type));
    if (event->end_lsn)
        g_string_append_printf(text, ", ending at %s", lsn_text(event->end_lsn).text);
    trace_add(wire->trace, DEED_SENT, wire->commit_lsn, "The server sent %s.", text->str);
    trace_set_end(wire->trace, wire->commit_end);
}

static void note_settling(struct wire *wire, const struct wal_event *event)
{
    if (event->commit_lsn && event->commit_lsn == wire->commit_end && wire->passed.position.stretch)
        wire->seen_traits |= PART_ADJACENT;
    /* Not every plugin says where the commit record starts, or even where it ends. */
    uint64_t end = event->end_lsn ? event->end_lsn : event->lsn;
    wire->commit_lsn = event->commit_lsn    ? event->commit_lsn
                       : event->prepare_lsn ? event->prepare_lsn
                                            : end - 1;
    wire->commit_end = end;
    wire->passed.lsn = MAX(wire->passed.lsn, event->end_lsn);
    wire->poke_is_due = wire->pokes_commits;
    if (!types_include(EVENTS(PREPARE) | EVENTS(STREAM_PREPARE), event->type))
        ledger_note_end(wire->ledger, event->xid, 0, FATE_COMMITTED, wire->commit_lsn);
    if (wire->passed.changes || event->type != EVENT_COMMIT)
        trace_transaction(wire, event);
    wire->passed.changes = 0;
    wire->passed.has_sentinel = false;
}

static void note_tokens(struct wire *wire, const struct frame *frame, const struct wal_event *event)
{
    /* A plugin that we do not know, or one told to hide its commits, sends only what is committed.
     */
    if (ledger_note_sent(wire->ledger, frame->bytes, event) && !wire->passed.in_transaction)
        ledger_note_end(wire->ledger, event->xid, 0, FATE_COMMITTED, MAX(event->lsn, 1) - 1);
    const struct change *first =
        ledger_next(wire->ledger, &(struct span){ frame->bytes.at, frame->bytes.size });
    wire->passed.has_sentinel |= first && first->stretch == &wire->ledger->sentinels;
    /* A part's rows need not all hold tokens. */
    const struct stream_place *position = &wire->passed.position;
    if (position->stretch && position->counts[EVENT_RAW] == position->stretch->messages[EVENT_RAW])
        ledger_note_progress(wire->ledger);
    stream_place_count(&wire->passed.position, EVENT_RAW);
}

static void note_wal(struct wire *wire, const struct frame *frame, const struct wal_event *event)
{
    struct passed *passed = &wire->passed;
    passed->in_transaction |= types_include(EVENTS_OPENING, event->type);
    if (passed->is_new)
        note_tokens(wire, frame, event);
    if (event->type != EVENT_RAW)
        stream_place_count(&passed->position, event->type);
    if (event->type == EVENT_INSERT && event->lsn == wire->row_lsn && passed->changes)
        wire->seen_traits |= PART_SHARES_LSN;
    wire->row_lsn = event->type == EVENT_INSERT ? event->lsn : 0;
    passed->changes += types_include(EVENTS_CHANGE, event->type);
    if (types_include(EVENTS_SETTLING, event->type))
        note_settling(wire, event);
    if (types_include(EVENTS_UNDOING, event->type)) {
        ledger_note_end(wire->ledger, event->xid, event->subxid == event->xid ? 0 : event->subxid,
                        FATE_ABORTED, 0);
        trace_add(wire->trace, DEED_SENT, 0, "The server sent a %s in transaction %u.",
                  event_type_name(event->type), event->xid);
    }
    passed->in_transaction &= !types_include(EVENTS_CLOSING, event->type);
    passed->is_placed = passed->in_transaction && (passed->is_placed || event->lsn);
    passed->is_new = false;
    wire->is_tagged = !stream_is_untagged(wire->stream->session.stream);
    gate_pass(&wire->gate, &passed->position);
    ledger_note_activity(wire->ledger);
}

static void pass(void *context, const struct flow *flow, const struct frame *frame,
                 const struct wal_event *event)
{
    struct wire *wire = context;
    struct relay *relay = flow->relay;
    if (!types_include(EVENTS_STREAM, event->type)) {
        wire->connections += event->type == EVENT_CONNECT;
        wire->attempts += event->type == EVENT_QUERY && relay->session.kind == CONNECTION_LOGICAL;
        if (flow->from == SIDE_SERVER)
            note_reply(wire, relay, frame);
    } else if (relay != wire->stream) {
        return;
    } else if (event->type == EVENT_ACK) {
        note_ack(wire, event->flush);
    } else if (event->type == EVENT_KEEPALIVE) {
        wire->passed.lsn = MAX(wire->passed.lsn, event->lsn);
        gate_note_sent(&wire->gate, event->lsn);
    } else {
        note_wal(wire, frame, event);
    }
}

static void note_close(void *context, const struct relay *relay)
{
    struct wire *wire = context;
    if (relay == wire->stream)
        wire_forget_stream(wire);
}

struct tap wire_tap(struct wire *wire)
{
    return (struct tap){ admit, pass, note_close, wire };
}
