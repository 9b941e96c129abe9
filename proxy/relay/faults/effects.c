#include "proxy/relay/faults/effects.h"

GByteArray *effects_edit_frame(const struct flow *flow, const struct frame *frame,
                               const struct wal_event *event)
{
    const struct passage *message = &flow->message;
    GByteArray *edited = NULL;
    if (message->edited) {
        edited = g_byte_array_new();
        session_encode(&flow->relay->session, event, frame->type, edited);
    }
    for (guint i = 0; i < message->rules->len; i++) {
        const struct rule *rule = message->rules->pdata[i];
        if (!action_of(rule)->edit)
            continue;
        if (!edited)
            edited = g_byte_array_append(g_byte_array_new(), frame->bytes.at, (guint)frame->size);
        action_of(rule)->edit(edited, event->type, rule);
    }
    return edited;
}

void tell_client(struct relay *relay, const struct rule *rule)
{
    struct flow *to_client = &relay->flows[SIDE_SERVER];
    if (to_client->message_left)
        g_ptr_array_add(to_client->deferred, (void *)rule);
    else
        action_of(rule)->speak(to_client, rule);
}

void effects_run_deferred(struct flow *flow)
{
    if (flow->deferred->len == 0)
        return;
    for (guint i = 0; i < flow->deferred->len; i++)
        tell_client(flow->relay, flow->deferred->pdata[i]);
    g_ptr_array_set_size(flow->deferred, 0);
}
