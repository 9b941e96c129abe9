#include "proxy/relay/effects.h"

#include "decoder/events/scalars.h"
#include "proxy/relay/passage.h"

static enum effect_result drop(const struct strike *strike)
{
    strike->passage->dropped = true;
    return EFFECT_FIRED;
}

/* The time counts from the message's arrival, so delays of successive messages overlap as latency
 * does, while those of several rules on one message add up. */
static enum effect_result delay(const struct strike *strike)
{
    const struct rule *rule = strike->rule;
    int64_t due_us = NEVER;
    if (rule->for_us != UNTIL_REMOVED) {
        double jitter_us = g_rand_double_range(rule->random, -1, 1) * (double)rule->jitter_us;
        strike->passage->delay_us += MAX(0, rule->for_us + (int64_t)jitter_us);
        due_us = strike->flow->relay->now_us + strike->passage->delay_us;
    }
    outbox_add_hold(&strike->flow->outbox, rule, due_us);
    return EFFECT_FIRED;
}

static enum effect_result duplicate(const struct strike *strike)
{
    const GByteArray *copy = strike->passage->copy;
    if (!copy || copy->len == 0)
        return EFFECT_NONE;
    g_autoptr(GBytes) bytes = g_bytes_new(copy->data, copy->len);
    outbox_add_repeated(&strike->flow->outbox, bytes, strike->rule->copies);
    return EFFECT_FIRED;
}

static enum effect_result reorder(const struct strike *strike)
{
    struct swap *swap = &strike->flow->swap;
    if (swap->rule)
        return EFFECT_NONE;
    swap->rule = strike->rule;
    swap->first = strike->passage;
    g_string_assign(swap->label, strike->passage->label->str);
    outbox_swap_begin(&strike->flow->outbox);
    return EFFECT_PENDING;
}

static enum effect_result set(const struct strike *strike)
{
    const GArray *assignments = strike->rule->assignments;
    bool changed = false;
    for (guint i = 0; i < assignments->len; i++) {
        const struct term *term = &g_array_index(assignments, struct term, i);
        if (term_assign(term, strike->event)) {
            changed = true;
            continue;
        }
        relay_notice(strike->flow->relay, NOTICE_UNSETTABLE,
                     "rule %u cannot set %s%s%s, which %s does not carry", strike->rule->id,
                     term->field->name, term->column ? "." : "", term->column ? term->column : "",
                     strike->passage->label->str);
    }
    strike->passage->edited |= changed;
    return changed ? EFFECT_FIRED : EFFECT_NONE;
}

/* Returns where the bytes that `corrupt` may change begin: after all that says what the message is,
 * unless it has nothing else. */
static size_t payload_offset(enum event_type type, size_t frame_size)
{
    size_t data_offset = FRAME_HEADER_SIZE + XLOG_HEADER_SIZE;
    if (types_include(EVENTS_DATA, type))
        return data_offset + (type != EVENT_RAW && frame_size > data_offset + 1);
    if (type == EVENT_CONNECT)
        return FIRST_PACKET_LENGTH_MIN;
    return FRAME_HEADER_SIZE + types_include(EVENTS_STREAM, type);
}

/* The bytes are changed last, in effects_edit_frame, so that a later `set` does not undo it. */
static enum effect_result corrupt(const struct strike *strike)
{
    size_t size = strike->flow->message_size;
    return size > payload_offset(strike->event->type, size) ? EFFECT_FIRED : EFFECT_NONE;
}

static void scramble(GByteArray *frame, enum event_type type, const struct rule *rule)
{
    size_t offset = MIN(payload_offset(type, frame->len), frame->len);
    size_t count = MIN(rule->bytes, frame->len - offset);
    offset += (size_t)g_rand_int_range(rule->random, 0, (gint32)(frame->len - offset - count + 1));
    for (size_t i = offset; i < offset + count; i++)
        frame->data[i] ^= (uint8_t)g_rand_int_range(rule->random, 1, UINT8_MAX + 1);
}

GByteArray *effects_edit_frame(const struct flow *flow, const struct frame *frame,
                               const struct wal_event *event)
{
    const struct passage *message = &flow->message;
    GByteArray *edited = NULL;
    if (message->edited) {
        edited = g_byte_array_new();
        session_encode(&flow->relay->session, event, frame->type, edited);
    }
    for (guint i = 0; i < message->rules->len; i++) {
        const struct rule *rule = message->rules->pdata[i];
        if (rule->action != ACTION_CORRUPT)
            continue;
        if (!edited)
            edited = g_byte_array_append(g_byte_array_new(), frame->bytes.at, (guint)frame->size);
        scramble(edited, event->type, rule);
    }
    return edited;
}

static enum effect_result split(const struct strike *strike)
{
    strike->passage->pace.split = strike->rule;
    return EFFECT_FIRED;
}

static enum effect_result throttle(const struct strike *strike)
{
    const struct rule **slowest = &strike->passage->pace.throttle;
    if (!*slowest || strike->rule->rate < (*slowest)->rate)
        *slowest = strike->rule;
    return EFFECT_FIRED;
}

static enum effect_result stop(const struct strike *strike)
{
    flow_stop(strike->flow, strike->rule);
    return EFFECT_FIRED;
}

/* Clients turn a keepalive's position into an ACK, so one that ran ahead would cause a loss. */
static void add_ping(struct flow *to_client)
{
    const struct wal_event keepalive = {
        .type = EVENT_KEEPALIVE,
        .lsn = to_client->relay->client_position,
        .sent_at = timestamp_from_unix(g_get_real_time()),
        .flags = EVENT_FLAG_REPLY,
    };
    if (to_client->relay->watch)
        watch_own_ping(to_client->relay->watch);
    flow_add_feedback(to_client, &keepalive);
}

static void tell_client(struct relay *relay, struct rule *rule)
{
    struct flow *to_client = &relay->flows[SIDE_SERVER];
    if (to_client->message_left) {
        g_ptr_array_add(to_client->deferred, rule);
    } else if (rule->action == ACTION_PING) {
        add_ping(to_client);
    } else {
        flow_add_fatal(to_client, rule->code, rule->message);
        flow_stop(to_client, rule);
    }
}

void effects_run_deferred(struct flow *flow)
{
    if (flow->deferred->len == 0)
        return;
    for (guint i = 0; i < flow->deferred->len; i++)
        tell_client(flow->relay, flow->deferred->pdata[i]);
    g_ptr_array_set_size(flow->deferred, 0);
}

static enum effect_result send_error(const struct strike *strike)
{
    swap_settle(strike->flow);
    tell_client(strike->flow->relay, strike->rule);
    strike->flow->halted = true;
    return EFFECT_FIRED;
}

/* A client that is not reading gets no more pings, or they would pile up without limit. */
static enum effect_result ping(const struct strike *strike)
{
    struct relay *relay = strike->flow->relay;
    const struct flow *to_client = &relay->flows[SIDE_SERVER];
    bool backed_up = !outbox_accepts(&to_client->outbox) || to_client->deferred->len > 0;
    if (strike->flow != to_client && backed_up)
        return EFFECT_NONE;
    tell_client(relay, strike->rule);
    return EFFECT_FIRED;
}

const struct effect effects[ACTION_COUNT] = {
    [ACTION_DROP] = { .act = drop },
    [ACTION_DELAY] = { .act = delay },
    [ACTION_DUPLICATE] = { .act = duplicate, .needs_copy = true },
    [ACTION_REORDER] = { .act = reorder },
    [ACTION_SET] = { .act = set, .needs_whole = true },
    [ACTION_CORRUPT] = { .act = corrupt, .needs_whole = true },
    [ACTION_SPLIT] = { .act = split },
    [ACTION_THROTTLE] = { .act = throttle },
    [ACTION_CUT] = { .act = stop },
    [ACTION_RESET] = { .act = stop },
    [ACTION_FREEZE] = { .act = stop },
    [ACTION_FAIL] = { .act = send_error },
    [ACTION_PING] = { .act = ping },
};
