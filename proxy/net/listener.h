/* listener.h: listening sockets, for proxies and for the control server.
 *
 * A set is an array that owns its evconnlisteners. They accept nothing until given a callback. */
#pragma once

#include "proxy/net/address.h"

#include <event2/listener.h>

/* Out of descriptors, a listener would stay readable and spin, so its owner rests it this long. */
#define LISTENER_REST (&(struct timeval){ .tv_usec = 100000 })

/* Returns the socket, or -1 with errno set. */
int listener_add(GPtrArray *listeners, struct event_base *base, const struct sockaddr *address,
                 socklen_t size);

/* Listens on every address of the host. Port 0 is replaced by the one that the system chose. A host
 * that is not numeric is looked up, which blocks. */
bool listeners_add(GPtrArray *listeners, struct event_base *base, struct address *address,
                   GError **error);

/* Whether only this machine can reach any of them. */
bool listeners_are_local(const GPtrArray *listeners);
