/* Bytes of the payload are changed, and the framing is kept. */
#include "proxy/actions/strike.h"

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

/* The bytes are changed last, in scramble, so that a later `set` does not undo it. */
static enum effect_result corrupt(const struct strike *strike)
{
    size_t size = strike->flow->message_size;
    return size > payload_offset(strike->event->type, size) ? EFFECT_FIRED : EFFECT_NONE;
}

static void scramble(GByteArray *frame, enum event_type type, const struct rule *rule)
{
    size_t offset = MIN(payload_offset(type, frame->len), frame->len);
    size_t count = MIN(rule->bytes, frame->len - offset);
    offset +=
        (size_t)g_rand_int_range(rule_random(rule), 0, (gint32)(frame->len - offset - count + 1));
    for (size_t i = offset; i < offset + count; i++)
        frame->data[i] ^= (uint8_t)g_rand_int_range(rule_random(rule), 1, UINT8_MAX + 1);
}

const struct action_spec action_corrupt = {
    .name = "corrupt",
    .refuses_txn = true,
    .settings = { "bytes" },
    .act = corrupt,
    .uses_chance = true,
    .edit = scramble,
    .needs_whole = true,
};
