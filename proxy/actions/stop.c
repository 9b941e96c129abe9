/* The connection is closed or frozen. The link does that when the outbox reaches the mark. */
#include "proxy/actions/strike.h"

static struct objection object(const struct rule *rule)
{
    if (rule->for_us != UNTIL_REMOVED && !rule->spares[SIDE_CLIENT] && !rule->spares[SIDE_SERVER])
        return (struct objection){
            "for", "for= is how long the other side stays open, so it needs side="
        };
    return (struct objection){ 0 };
}

static enum effect_result stop(const struct strike *strike)
{
    flow_stop(strike->flow, strike->rule);
    return EFFECT_FIRED;
}

const struct action_spec action_cut = {
    .name = "cut",
    .takes_position = true,
    .settings = { "for", "side" },
    .object = object,
    .act = stop,
};

const struct action_spec action_reset = {
    .name = "reset",
    .takes_position = true,
    .settings = { "for", "side" },
    .object = object,
    .act = stop,
    .stop = STOP_RESET,
};

const struct action_spec action_freeze = {
    .name = "freeze",
    .takes_position = true,
    .settings = { "for" },
    .act = stop,
    .stop = STOP_FREEZE,
};
