/* passage.h: takes a message or a transaction past the rules that chose it.
 *
 * The order is: open, offer each matching rule, then INSIDE, then close. A rule acts at its
 * position, and counts as fired only if it had an effect. */
#pragma once

#include "proxy/relay/relay.h"

void passage_init(struct passage *passage, bool is_txn);
void passage_clear(struct passage *passage);

/* `type` is the message's, or that of the message that opens the transaction. */
void passage_open(struct flow *flow, struct passage *passage, enum event_type type);

/* Counts a match of `rule`, and if it is chosen, runs what it does before. Returns whether later
 * rules still get to see the passage. */
bool passage_offer(struct flow *flow, struct passage *passage, struct rule *rule,
                   struct wal_event *event);

/* Names the rules that act on all of the passage in the record of one of its later events. */
void passage_log_rules(struct flow *flow, const struct passage *passage);

void passage_reach_inside(struct flow *flow, struct passage *passage);
void passage_close(struct flow *flow, struct passage *passage);

/* Ends a passage whose end never came, without running what its rules do after. */
void passage_abandon(struct flow *flow, struct passage *passage);

/* Keeps forwarded bytes, if a rule will send them again. */
void passage_record(struct flow *flow, struct passage *passage, struct span bytes);

/* Releases what a reorder holds: swapped if its partner has come, and else in order. */
void swap_settle(struct flow *flow);

/* The same, unless that would put it inside its partner. It then follows the partner's end. */
void swap_give_up(struct flow *flow);

void swap_check_limit(struct flow *flow);

/* Queues a freeze or a close. A NULL rule is a plain close. */
void flow_stop(struct flow *flow, const struct rule *rule);

/* Each queues a message of the proxy's own. The flow must stand between two messages. */
void flow_add_fatal(struct flow *flow, const char *sqlstate, const char *message);
void flow_add_feedback(struct flow *flow, const struct wal_event *event);
