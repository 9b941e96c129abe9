/* links.h: what the verifier's proxies have in common: they print nothing, and a tap holds their
 * messages. */
#pragma once

#include "proxy/proxy.h"

struct journal_sink silent_journal(void);

/* Returns NULL if it is closed. */
struct link *links_find(const struct proxy *proxy, unsigned id);

/* Puts the tap's question again, for every message that it holds. */
void links_advance(const struct proxy *proxy);

/* Closes the links whose client has gone, and that stay open only for what the tap holds. */
void links_close_abandoned(const struct proxy *proxy);
