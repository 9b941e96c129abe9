/* opening.h: a client's first packets, up to its startup message.
 *
 * Requests for encryption are refused here and never reach the server: if it agreed, every rule
 * would go blind without a word. */
#pragma once

#include "proxy/relay/relay.h"

/* Returns how much of `input` was used, or 0 if more is needed. */
size_t opening_step(struct flow *flow, struct span input);
