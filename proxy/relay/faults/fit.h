/* fit.h: rules and messages that do not go together. Each rule is told on once.
 *
 * A bundle is a message that holds a whole transaction, as wal2json's format 1 sends it. A rule
 * that matches one of its events acts on all of the message, and at most once. */
#pragma once

#include "proxy/relay/relay.h"

/* Says which rules can never match in this stream, as far as `event` shows. */
void fit_check_rules(struct relay *relay, const struct wal_event *event);

/* Whether a rule that matches an event of the bundle in hand may count that match. */
bool fit_admits_in_bundle(struct flow *flow, struct rule *rule);

/* The same for a txn rule. No message of ours can go inside a bundle. */
bool fit_admits_for_bundled_txn(struct relay *relay, struct rule *rule);

/* A prepared query takes several messages, of which a rule for `query` counts one for each run. */
bool fit_admits_query_step(const struct rule *rule, enum query_step step);
