/* The message is written in pieces, or slowly. The outbox keeps the pace. */
#include "proxy/actions/strike.h"

static enum effect_result split(const struct strike *strike)
{
    strike->passage->pace.split = strike->rule;
    return EFFECT_FIRED;
}

const struct action_spec action_split = {
    .name = "split",
    .settings = { "size", "gap" },
    .act = split,
};

static struct objection object(const struct rule *rule)
{
    if (!rule->rate)
        return (struct objection){ NULL, "throttle needs a rate, such as rate=64kB" };
    return (struct objection){ 0 };
}

static enum effect_result throttle(const struct strike *strike)
{
    const struct rule **slowest = &strike->passage->pace.throttle;
    if (!*slowest || strike->rule->rate < (*slowest)->rate)
        *slowest = strike->rule;
    return EFFECT_FIRED;
}

const struct action_spec action_throttle = {
    .name = "throttle",
    .settings = { "rate" },
    .object = object,
    .act = throttle,
};
