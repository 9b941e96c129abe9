/* The message is sent again. */
#include "proxy/actions/strike.h"

static enum effect_result duplicate(const struct strike *strike)
{
    const GByteArray *copy = strike->passage->copy;
    if (!copy || copy->len == 0)
        return EFFECT_NONE;
    g_autoptr(GBytes) bytes = g_bytes_new(copy->data, copy->len);
    outbox_add_repeated(&strike->flow->outbox, bytes, strike->rule->copies);
    return EFFECT_FIRED;
}

const struct action_spec action_duplicate = {
    .name = "duplicate",
    .default_position = POSITION_AFTER,
    .settings = { "copies" },
    .act = duplicate,
    .moves_content = true,
    .needs_copy = true,
};
