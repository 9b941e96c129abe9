#include "proxy/relay/message.h"

#include "decoder/events/scalars.h"
#include "proxy/relay/faults/effects.h"
#include "proxy/relay/faults/fit.h"
#include "proxy/relay/faults/passage.h"
#include "proxy/relay/faults/txn.h"

static bool needs_whole(const struct relay *relay, const struct wal_event *head)
{
    bool logged = journal_keeps_records(relay->journal);
    if (relay->rules->tap || (logged && types_include(EVENTS_STREAM, head->type)))
        return true;
    const struct origin origin = relay_origin(relay);
    const GPtrArray *rules = relay->rules->for_messages;
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        enum prospect prospect = pattern_judge_head(&rule->pattern, &origin, head);
        bool may_fire = prospect == MATCHES && !rule_is_spent(rule);
        if (prospect == DEPENDS_ON_REST || (may_fire && (logged || action_of(rule)->needs_whole)))
            return true;
    }
    return false;
}

static void note_stream_start(struct relay *relay)
{
    const struct session *session = &relay->session;
    journal_note(relay->journal, relay->id, "streaming slot \"%s\" from %s", session->slot,
                 lsn_text(session->command->start).text);
}

/* The events of a long message matter only to those who look for some. */
static bool may_pass_unread(const struct flow *flow, const struct frame *frame)
{
    const struct relay *relay = flow->relay;
    bool sees_all = relay->rules->for_txns->len || txn_is_watching(flow);
    return !session_must_read(&relay->session, flow->from, frame) ||
           (flow->from == SIDE_SERVER &&
            session_may_pass(&relay->session, frame,
                             sees_all ? EVENTS_ALL : relay->rules->message_types));
}

/* Reads as much of the message as is needed. Returns false if that has not all arrived. */
static bool read_event(struct flow *flow, const struct frame *frame, struct wal_event *event)
{
    struct relay *relay = flow->relay;
    struct session *session = &relay->session;
    if (may_pass_unread(flow, frame)) {
        session_peek(session, flow->from, frame, event);
        if (!needs_whole(relay, event)) {
            session_pass(session, flow->from, frame);
            return true;
        }
    }
    if (!frame_is_whole(frame))
        return false;
    bool was_streaming = session->stream != NULL;
    session_read(session, flow->from, frame, event);
    if (session->stream && !was_streaming)
        note_stream_start(relay);
    const char *obstacle = session_missed_stream(session, frame);
    if (obstacle)
        journal_note(relay->journal, relay->id,
                     "%s; forwarding it unchanged, and only rules for \"any\" apply to it",
                     obstacle);
    journal_open_record(relay->journal, relay->id, event);
    return true;
}

/* Returns the position up to which the message shows that everything has been sent, or 0. */
static uint64_t position_reached(const struct wal_event *event)
{
    if (event->type == EVENT_KEEPALIVE)
        return event->lsn;
    return event->type == EVENT_BEGIN_PREPARE ? 0 : event->end_lsn;
}

static void observe_arrival(struct flow *flow, const struct wal_event *event)
{
    struct relay *relay = flow->relay;
    flow->message_position = position_reached(event);
    relay->server_position = MAX(relay->server_position, flow->message_position);
    if (!relay->first_position)
        relay->first_position = event->lsn;
    relay->journal->messages[event->type]++;
    if (relay->watch)
        watch_sent(relay->watch, &relay->session, event);
    relay->acks_seen += event->type == EVENT_ACK;
    fit_check_rules(relay, event);
    bool is_unknown = event->type == EVENT_RAW && relay->session.stream->plugin == &plugin_pgoutput;
    if (is_unknown || event->error.at)
        relay_notice(relay, NOTICE_UNPARSED,
                     "cannot parse the message at %s: %s; forwarding it, and any others like it, "
                     "unchanged",
                     lsn_text(event->lsn).text,
                     event->error.at ? (const char *)event->error.at : "its type is unknown");
}

/* No partner for a swap and no commit can follow the end of a stream or of a copy. */
static void finish_if_stream_ends(struct flow *flow, const struct frame *frame)
{
    if (frame->type == FRAME_COPY_DATA || frame->type == FRAME_NOTICE)
        return;
    if (flow->txn.active)
        passage_abandon(flow, &flow->txn);
    swap_settle(flow);
}

static void offer_to_rules(struct flow *flow, struct wal_event *event)
{
    struct relay *relay = flow->relay;
    if (!types_include(relay->rules->message_types, event->type))
        return;
    const struct origin origin = relay_origin(relay);
    const GPtrArray *rules = relay->rules->for_messages;
    for (guint i = 0; i < rules->len; i++) {
        struct rule *rule = rules->pdata[i];
        if (event->type == EVENT_QUERY && !fit_admits_query_step(rule, event->step))
            continue;
        if (pattern_matches(&rule->pattern, &origin, event)) {
            if (event->is_bundled && !fit_admits_in_bundle(flow, rule))
                continue;
            if (!passage_offer(flow, &flow->message, rule, event))
                return;
        } else if (event->relation && pattern_tests_binary_value(&rule->pattern, event)) {
            relay_notice(relay, NOTICE_BINARY,
                         "rule %u \"%s\" cannot apply here: the value came in binary, and walfault "
                         "does not know its type's text",
                         rule->id, rule->text);
        }
    }
}

static void set_pace(struct flow *flow)
{
    struct pace own = flow->message.pace;
    struct pace shared = flow->txn.pace;
    outbox_set_pace(&flow->outbox, (struct pace){ own.split ? own.split : shared.split,
                                                  own.throttle ? own.throttle : shared.throttle });
}

static void finish(struct flow *flow)
{
    struct relay *relay = flow->relay;
    if (!flow->message.dropped)
        relay->client_position = MAX(relay->client_position, flow->message_position);
    passage_close(flow, &flow->message);
    outbox_set_pace(&flow->outbox, (struct pace){ 0 });
    effects_run_deferred(flow);
}

typedef void (*adder)(struct outbox *outbox, struct span bytes);

static void forward(struct flow *flow, struct span bytes, adder add)
{
    flow->message_left -= bytes.size;
    size_t early = MIN(flow->sent_early, bytes.size);
    flow->sent_early -= early;
    bytes = span_skip(bytes, early);
    if (bytes.size == 0)
        return;
    if (flow->message.dropped || flow->halted) {
        flow->message_fate = FATE_DROPPED;
        return;
    }
    flow->message_fate = outbox_is_holding(&flow->outbox) ? FATE_HELD : FATE_FORWARDED;
    flow->swap.has_begun = flow->swap.partner != NULL;
    passage_record(flow, &flow->message, bytes);
    if (flow->message_in_txn)
        passage_record(flow, &flow->txn, bytes);
    add(&flow->outbox, bytes);
}

/* Forwards the next part of the message. Its "inside" is half way through. */
static size_t pass(struct flow *flow, struct span bytes, adder add)
{
    bytes = span_first(bytes, flow->message_left);
    size_t second_half = flow->message_size / 2;
    size_t to_middle = flow->message_left > second_half ? flow->message_left - second_half : 0;
    forward(flow, span_first(bytes, to_middle), add);
    if (to_middle && to_middle <= bytes.size) {
        if (flow->message_is_txn)
            passage_reach_inside(flow, &flow->txn);
        passage_reach_inside(flow, &flow->message);
    }
    forward(flow, span_skip(bytes, to_middle), add);
    if (flow->message_left == 0)
        finish(flow);
    return bytes.size;
}

static void pass_first_part(struct flow *flow, const struct frame *frame,
                            const struct wal_event *event)
{
    struct relay *relay = flow->relay;
    if (event->type == EVENT_ACK && !flow->message.dropped && !flow->halted) {
        relay->acks_forwarded++;
        relay->last_ack = (struct ack){ event->write, event->flush, event->apply, event->sent_at };
    }
    set_pace(flow);
    g_autoptr(GByteArray) edited = effects_edit_frame(flow, frame, event);
    flow->message_size = flow->message_left = edited ? edited->len : frame->size;
    if (edited)
        pass(flow, span_of_array(edited), outbox_add_copy);
    else
        pass(flow, frame->bytes, outbox_add);
}

/* Sends as much of the frame as the tap allows. Returns whether that is all of it. */
static bool tap_admits(const struct tap *tap, struct flow *flow, const struct frame *frame)
{
    if (!frame_is_whole(frame))
        return false;
    size_t allowed = tap->admit(tap->context, flow, frame);
    flow->tapped = allowed < frame->size;
    if (flow->tapped && allowed > flow->sent_early) {
        outbox_add(&flow->outbox, span_skip(span_first(frame->bytes, allowed), flow->sent_early));
        flow->sent_early = allowed;
    }
    return !flow->tapped;
}

/* Takes the other events of a bundle through the tap, the log and the rules. Ends with the last. */
static void read_rest_of_bundle(struct flow *flow, const struct frame *frame,
                                struct wal_event *event)
{
    struct relay *relay = flow->relay;
    const struct tap *tap = relay->rules->tap;
    while (stream_read_next(relay->session.stream, event)) {
        /* Without rules the fate is known, and the records of a large bundle need not pile up. */
        if (!relay->rules->all->len)
            journal_close_records(relay->journal, FATE_FORWARDED);
        journal_open_record(relay->journal, relay->id, event);
        passage_log_rules(flow, &flow->txn);
        passage_log_rules(flow, &flow->message);
        if (tap)
            tap->pass(tap->context, flow, frame, event);
        observe_arrival(flow, event);
        if (!flow->message.dropped && !flow->halted)
            offer_to_rules(flow, event);
    }
    g_ptr_array_set_size(flow->counted_in_bundle, 0);
}

size_t message_begin(struct flow *flow, const struct frame *frame, struct span input)
{
    const struct tap *tap = flow->relay->rules->tap;
    struct wal_event event;
    if ((tap && !tap_admits(tap, flow, frame)) || !txn_look_ahead(flow, frame, input) ||
        !read_event(flow, frame, &event))
        return 0;
    if (tap)
        tap->pass(tap->context, flow, frame, &event);
    observe_arrival(flow, &event);
    finish_if_stream_ends(flow, frame);
    flow->message_size = frame->size;
    flow->message.dropped = !txn_before_message(flow, frame, &event);
    flow->message_is_txn = event.is_bundled && flow->message_in_txn;
    if (!flow->message.dropped) {
        passage_open(flow, &flow->message, event.type);
        offer_to_rules(flow, &event);
    }
    if (event.is_bundled)
        read_rest_of_bundle(flow, frame, &event);
    pass_first_part(flow, frame, &event);
    txn_after_message(flow, &event);
    journal_close_records(flow->relay->journal, flow->message_fate);
    return frame->bytes.size;
}

size_t message_continue(struct flow *flow, struct span input)
{
    return pass(flow, input, outbox_add);
}
