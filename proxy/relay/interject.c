/* The stops and messages that the proxy itself puts into a flow. */
#include "proxy/relay/faults/effects.h"
#include "proxy/relay/faults/passage.h"
#include "proxy/rules/action.h"

void flow_stop(struct flow *flow, const struct rule *rule)
{
    swap_give_up(flow);
    outbox_add_stop(&flow->outbox, rule);
    flow->halted |= !rule || action_of(rule)->stop != STOP_FREEZE;
}

bool flow_take_stop(struct flow *flow, const struct rule **rule)
{
    *rule = outbox_take_stop(&flow->outbox);
    bool answers = flow->from == SIDE_CLIENT && *rule && action_of(*rule)->speak;
    if (answers)
        tell_client(flow->relay, *rule);
    return !answers;
}

void flow_add_fatal(struct flow *flow, const char *sqlstate, const char *message)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    frame_put_fatal(frame, sqlstate, message);
    swap_give_up(flow);
    outbox_add_copy(&flow->outbox, span_of_array(frame));
}

void flow_add_feedback(struct flow *flow, const struct wal_event *event)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    session_encode(&flow->relay->session, event, FRAME_COPY_DATA, frame);
    outbox_add_copy(&flow->outbox, span_of_array(frame));
}
