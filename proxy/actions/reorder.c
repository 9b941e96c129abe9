/* The message changes places with the next of its kind. passage.c finds that one. */
#include "proxy/actions/strike.h"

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

const struct action_spec action_reorder = {
    .name = "reorder",
    .types = EVENTS_STREAM | EVENTS(COPY),
    .types_reason = "messages that keep coming without an answer",
    .act = reorder,
    .moves_content = true,
};
