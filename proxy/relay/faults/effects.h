/* effects.h: the parts of an action that cannot happen at the moment when its rule strikes. */
#pragma once

#include "proxy/relay/relay.h"
#include "proxy/rules/action.h"

/* Returns the frame as the rules that chose it leave it, or NULL if none of them changes it. */
GByteArray *effects_edit_frame(const struct flow *flow, const struct frame *frame,
                               const struct wal_event *event);

/* Has the rule's action speak now, or else as soon as the message under way has ended. */
void tell_client(struct relay *relay, const struct rule *rule);
void effects_run_deferred(struct flow *flow);
