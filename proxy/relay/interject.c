/* The stops and messages that the proxy itself puts into a flow. */
#include "proxy/relay/faults/passage.h"
#include "proxy/rules/action.h"

void flow_stop(struct flow *flow, const struct rule *rule)
{
    bool freezes = rule && action_of(rule)->stop == STOP_FREEZE;
    /* What a swap holds must not land inside its partner. */
    if (!flow->swap.partner || !(freezes || flow->message_left))
        swap_settle(flow);
    outbox_add_stop(&flow->outbox, rule);
    flow->halted |= !freezes;
}

void flow_add_fatal(struct flow *flow, const char *sqlstate, const char *message)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    frame_put_fatal(frame, sqlstate, message);
    swap_settle(flow);
    outbox_add_copy(&flow->outbox, span_of_array(frame));
}

void flow_add_feedback(struct flow *flow, const struct wal_event *event)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    session_encode(&flow->relay->session, event, FRAME_COPY_DATA, frame);
    outbox_add_copy(&flow->outbox, span_of_array(frame));
}
