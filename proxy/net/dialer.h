/* dialer.h: connects to a host without blocking the loop.
 *
 * - The name is resolved for each connection, so a container that moved is found again.
 * - Each of its addresses is tried in turn.
 * - The callback runs once, from the loop, unless the dial is cancelled first. */
#pragma once

#include "proxy/net/address.h"

#include <event2/event.h>

/* Returns a resolver that is set up as the system's is, and does not keep the loop busy. */
struct evdns_base *resolver_new(struct event_base *base);

/* Call it before each look-up, since the file changes while we run. */
void resolver_read_hosts(struct evdns_base *resolver);

struct dialer *dialer_new(struct event_base *base, const struct address *address);

/* Every dial must have ended or been cancelled. After a look-up was cancelled, the loop does the
 * freeing. */
void dialer_free(struct dialer *dialer);

/* The address, as text. */
const char *dialer_name(const struct dialer *dialer);
const char *dialer_host(const struct dialer *dialer);
struct event_base *dialer_base(const struct dialer *dialer);

/* Gets a connected non-blocking socket to own, or -1 and the reason. The dial is gone by then. */
typedef void (*dial_callback)(void *context, int fd, const char *reason);

struct dial *dial_start(struct dialer *dialer, dial_callback callback, void *context);
void dial_cancel(struct dial *dial);
