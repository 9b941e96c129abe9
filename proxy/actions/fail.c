/* The client gets a FATAL error, and the connection is closed. */
#include "proxy/actions/strike.h"

static void add_error(struct flow *to_client, const struct rule *rule)
{
    flow_add_fatal(to_client, rule->code, rule->message);
    flow_stop(to_client, rule);
}

/* What the client has sent goes out first: see flow_take_stop. */
static enum effect_result send_error(const struct strike *strike)
{
    swap_give_up(strike->flow);
    if (strike->flow->from == SIDE_CLIENT)
        flow_stop(strike->flow, strike->rule);
    else
        tell_client(strike->flow->relay, strike->rule);
    strike->flow->halted = true;
    return EFFECT_FIRED;
}

const struct action_spec action_fail = {
    .name = "fail",
    .takes_position = true,
    .settings = { "code", "message" },
    .act = send_error,
    .speak = add_error,
};
