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

/* Closes the listeners and every connection. The proxy can listen again, and keeps the rest. */
void proxy_stop(struct proxy *proxy);

/* Stops the proxy, and gives it another upstream. */
void proxy_set_upstream(struct proxy *proxy, const struct address *upstream);

/* Has new connections relayed as plain TCP, whatever they carry, or as PostgreSQL again. */
void proxy_set_plain(struct proxy *proxy, bool plain);

/* Borrows both. With NULL, as at first, that leg is in plaintext. A plain proxy uses neither. */
void proxy_set_tls(struct proxy *proxy, const struct client_tls *clients,
                   const struct upstream_tls *upstream);

/* Has connections captured or audited. Call it once, before there are any. */
void proxy_set_witness(struct proxy *proxy, const struct witness_setup *setup);

/* `callback` runs when a client's bytes have been read, before any of them is forwarded. It may set
 * flags and signal processes, but must not call into the proxy. */
void proxy_on_client_bytes(struct proxy *proxy, void (*callback)(void *context, size_t size),
                           void *context);

/* Holds what one side sends, on open and new connections, or releases it in order. */
void proxy_stall(struct proxy *proxy, enum side from, bool stalled);

/* Ends every connection at once. What they hold is lost. */
void proxy_cut(struct proxy *proxy, enum farewell farewell);

/* The proxy owns a toxic from the first of these to the last. Each acts on open connections. */
void proxy_add_toxic(struct proxy *proxy, struct toxic *toxic);
void proxy_update_toxic(struct proxy *proxy, const struct toxic *toxic);
void proxy_remove_toxic(struct proxy *proxy, struct toxic *toxic);

/* Its toxics, its counts, its journal and the like. */
struct link_pool *proxy_pool(struct proxy *proxy);

/* Releases what removed rules held, in order. */
void proxy_resume(struct proxy *proxy);

/* The open connections, as struct link. */
const GQueue *proxy_links(const struct proxy *proxy);

/* Finds the connection that a server process serves. Returns NULL if it is not open. */
struct link *proxy_find_link(const struct proxy *proxy, uint32_t backend_pid);
