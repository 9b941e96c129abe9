/* probe.h: status updates of the proxy's own, which change nothing. Rules neither see nor count
 * them.
 *
 * After either call, `link` may be gone. */
#pragma once

#include "proxy/link.h"

/* Returns false if the link cannot take one now. */
bool probe_server(struct link *link, int64_t timestamp, bool wants_reply);

/* Asks for a keepalive. */
void ask_for_position(struct link *link);
