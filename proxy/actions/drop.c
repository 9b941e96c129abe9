/* The message is not forwarded. */
#include "proxy/actions/strike.h"

static enum effect_result drop(const struct strike *strike)
{
    strike->passage->dropped = true;
    return EFFECT_FIRED;
}

const struct action_spec action_drop = {
    .name = "drop",
    .act = drop,
    .moves_content = true,
};
