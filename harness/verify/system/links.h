/* links.h: the connections of a proxy whose messages a tap may hold. */
#pragma once

#include "proxy/proxy.h"

/* Returns NULL if it is closed. */
struct link *links_find(const struct proxy *proxy, unsigned id);

/* Whether the connection's client is a process of that group, which may be 0. */
bool links_is_from_group(const struct proxy *proxy, unsigned id, pid_t group);

/* Puts the tap's question again, for every message that it holds. */
void links_advance(const struct proxy *proxy);

/* Closes the links whose client has gone, and that stay open only for what the tap holds. */
void links_close_abandoned(const struct proxy *proxy);
