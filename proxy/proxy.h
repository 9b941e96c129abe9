/* proxy.h: listens, and relays each connection to one upstream under one set of rules.
 *
 * It runs on its owner's event loop, and borrows the rules. */
#pragma once

#include "proxy/link.h"

struct proxy *proxy_new(struct event_base *base, const struct address *upstream,
                        struct rule_set *rules, struct journal_sink sink);

/* Closes every connection. */
void proxy_free(struct proxy *proxy);

typedef struct proxy Proxy;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proxy, proxy_free)

/* Listens on every address of the host. Port 0 is replaced by the one that the system chose. */
bool proxy_listen(struct proxy *proxy, struct address *address, GError **error);

/* Listens on a Unix socket that has a name but no file. */
bool proxy_listen_locally(struct proxy *proxy, const char *name, GError **error);

/* Releases what removed rules held, in order. */
void proxy_resume(struct proxy *proxy);

/* The open connections, as struct link. */
const GQueue *proxy_links(const struct proxy *proxy);

/* Finds the connection that a server process serves. Returns NULL if it is not open. */
struct link *proxy_find_link(const struct proxy *proxy, uint32_t backend_pid);
