/* txn.h: the rules whose target is a whole transaction: begin to commit, or begin_prepare to
 * prepare. The blocks of a streamed transaction interleave with others, so they are not a txn.
 *
 * - These rules are judged at the begin, before the rules for single messages.
 * - Keepalives and notices that come in between are not part of the transaction.
 * - A server describes a table once. If the description goes with a transaction that is dropped or
 *   held back, it is sent before the next change, as if that transaction had never been. */
#pragma once

#include "proxy/relay/relay.h"

/* Whether every message has to be shown to the functions below. */
static inline bool txn_is_watching(const struct flow *flow)
{
    return flow->txn.active || flow->owes_descriptions;
}

/* Returns false if `frame` opens a transaction that cannot be judged until more has arrived. */
bool txn_look_ahead(struct flow *flow, const struct frame *frame, struct span input);

/* Returns false if the message is not to be forwarded. */
bool txn_before_message(struct flow *flow, const struct frame *frame, struct wal_event *event);

void txn_after_message(struct flow *flow, const struct wal_event *event);
