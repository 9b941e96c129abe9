/* skim.h: finds the run of messages that can be forwarded without a closer look.
 *
 * This is the relay's hot loop. Besides the types that nobody wants, it passes the rows of tables
 * that no rule can match, asking the rules once for each run rather than once for each row. */
#pragma once

#include "proxy/relay/relay.h"

/* Returns the size of the run of whole frames at the start of `input`. `watched` are the types that
 * may not be skipped whatever the rules say. */
size_t skim(const struct flow *flow, struct span input, event_types watched);
