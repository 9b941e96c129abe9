/* The message is held, and what follows it waits. */
#include "proxy/actions/strike.h"

static struct objection object(const struct rule *rule)
{
    if (rule->jitter_us && rule->for_us == UNTIL_REMOVED)
        return (struct objection){ "jitter", "jitter needs for=" };
    return (struct objection){ 0 };
}

/* The time counts from the message's arrival, so delays of successive messages overlap as latency
 * does, while those of several rules on one message add up. */
static enum effect_result delay(const struct strike *strike)
{
    const struct rule *rule = strike->rule;
    int64_t due_us = NEVER;
    if (rule->for_us != UNTIL_REMOVED) {
        double jitter_us = g_rand_double_range(rule_random(rule), -1, 1) * (double)rule->jitter_us;
        strike->passage->delay_us += MAX(0, rule->for_us + (int64_t)jitter_us);
        due_us = strike->flow->relay->now_us + strike->passage->delay_us;
    }
    outbox_add_hold(&strike->flow->outbox, rule, due_us);
    return EFFECT_FIRED;
}

const struct action_spec action_delay = {
    .name = "delay",
    .takes_position = true,
    .settings = { "for", "jitter" },
    .object = object,
    .act = delay,
};
