#include "proxy/relay/faults/passage.h"
#include "proxy/relay/faults/txn.h"
#include "proxy/relay/message.h"
#include "proxy/relay/opening.h"
#include "proxy/relay/relay.h"
#include "proxy/relay/skim.h"

/* While nothing may pass, this much is still read, so that a close is noticed. */
enum { STANDSTILL_READ_MAX = 64 << 10 };

static struct span pending_input(const struct flow *flow)
{
    return flow->pending ? span_skip(span_of_array(flow->pending), flow->pending_start)
                         : (struct span){ 0 };
}

static void drop_pending(struct flow *flow)
{
    g_clear_pointer(&flow->pending, g_byte_array_unref);
    flow->pending_start = 0;
}

/* `rest` is the end of the pending input if there is any, and else belongs to the caller. */
static void keep_pending(struct flow *flow, struct span rest)
{
    if (rest.size == 0) {
        drop_pending(flow);
    } else if (flow->pending && rest.size > flow->pending->len / 2) {
        flow->pending_start = flow->pending->len - rest.size;
    } else {
        GByteArray *kept = g_byte_array_sized_new((guint)rest.size);
        put_span(kept, rest);
        drop_pending(flow);
        flow->pending = kept;
    }
}

size_t flow_take_pending(struct flow *flow, uint8_t *buffer, size_t size_max)
{
    struct span pending = pending_input(flow);
    if (pending.size == 0 || pending.size > size_max)
        return 0;
    memcpy(buffer, pending.at, pending.size);
    drop_pending(flow);
    return pending.size;
}

/* The types that may not be skipped, besides those that the session or a rule has to read. */
static event_types watched_types(const struct flow *flow)
{
    const struct relay *relay = flow->relay;
    if (txn_is_watching(flow) || flow->swap.rule)
        return EVENTS_ALL;
    event_types wanted = 0;
    if (journal_keeps_records(relay->journal))
        wanted |= EVENTS_STREAM;
    if (relay->session.stream && relay->session.stream->plugin)
        wanted |= EVENTS(RAW);
    return wanted;
}

static size_t pass_untouched(struct flow *flow, struct span bytes)
{
    outbox_add(&flow->outbox, bytes);
    return bytes.size;
}

/* Deals with the start of `input`. Returns how much of it was used, or 0 if more is needed. */
static size_t step(struct flow *flow, struct span input)
{
    struct relay *relay = flow->relay;
    if (flow->opaque)
        return pass_untouched(flow, input);
    if (flow->message_left)
        return message_continue(flow, input);
    if (relay->session.phase == PHASE_OPENING && flow->from == SIDE_CLIENT)
        return opening_step(flow, input);

    size_t skipped = relay->rules->tap ? 0 : skim(flow, input, watched_types(flow));
    if (skipped)
        return pass_untouched(flow, span_first(input, skipped));

    struct frame frame;
    enum frame_status status = frame_find(input, &frame);
    if (status != FRAME_INVALID)
        return status == FRAME_FOUND ? message_begin(flow, &frame, input) : 0;

    journal_note(relay->journal, relay->id,
                 "cannot parse what the %s sends (type 0x%02x, length %u); forwarding the rest "
                 "unchanged, and no rule applies to it",
                 side_name(flow->from), input.at[0], load_u32(input.at + 1));
    swap_settle(flow);
    flow->opaque = true;
    return pass_untouched(flow, input);
}

static bool can_walk(const struct flow *flow)
{
    return !flow->halted && outbox_accepts(&flow->outbox);
}

/* Returns what is left of `input`. */
static struct span walk(struct flow *flow, struct span input)
{
    flow->starved = false;
    while (input.size && can_walk(flow)) {
        size_t used = step(flow, input);
        if (used == 0 && flow->ended && !flow->tapped)
            used = pass_untouched(flow, input);
        if (used == 0) {
            flow->starved = true;
            return input;
        }
        input = span_skip(input, used);
        swap_check_limit(flow);
    }
    flow->starved = input.size == 0;
    if (flow->starved && flow->ended)
        swap_settle(flow);
    return input;
}

void flow_feed(struct flow *flow, struct span input, int64_t now_us)
{
    if (flow->pending) {
        put_span(flow->pending, input);
        input = pending_input(flow);
    }
    flow->relay->now_us = now_us;
    if (flow->swap.rule && flow->swap.rule->removed && !flow->swap.partner)
        swap_settle(flow);
    while (!flow->relay->frozen) {
        input = walk(flow, input);
        outbox_send(&flow->outbox, now_us);
        if (flow->starved || !can_walk(flow))
            break;
    }
    keep_pending(flow, input);
}

bool flow_wants_input(const struct flow *flow)
{
    if (flow->ended)
        return false;
    if (flow->relay->frozen || flow->halted)
        return pending_input(flow).size < STANDSTILL_READ_MAX;
    return flow->starved && outbox_accepts(&flow->outbox);
}

bool flow_is_done(const struct flow *flow)
{
    return flow->ended && !flow->pending && !flow->halted && !flow->relay->frozen &&
           flow->outbox.state == OUTBOX_EMPTY;
}
