#include "proxy/proxy.h"

#include "base/linux.h"
#include "proxy/net/listener.h"

#include <errno.h>

struct proxy {
    GPtrArray *listeners;
    struct event *accept_timer;
    bool accept_failure_noted;
    struct toxic *stalls[2]; /* by the side that sends */
    struct link_pool pool;
};

static void resume_accepting(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                             void *context)
{
    const struct proxy *proxy = context;
    for (guint i = 0; i < proxy->listeners->len; i++)
        evconnlistener_enable(proxy->listeners->pdata[i]);
}

struct proxy *proxy_new(struct event_base *base, const struct address *upstream,
                        struct rule_set *rules, struct journal_sink sink)
{
    struct proxy *proxy = g_new0(struct proxy, 1);
    proxy->listeners = g_ptr_array_new_with_free_func((GDestroyNotify)evconnlistener_free);
    proxy->accept_timer = evtimer_new(base, resume_accepting, proxy);
    proxy->pool.base = base;
    proxy->pool.rules = rules;
    proxy->pool.dialer = dialer_new(base, upstream);
    proxy->pool.closer.base = base;
    proxy->pool.toxics = g_ptr_array_new_with_free_func((GDestroyNotify)toxic_free);
    proxy->pool.random = g_rand_new_with_seed((guint32)rules->seed);
    journal_init(&proxy->pool.journal, sink);
    return proxy;
}

static void for_each_link(struct proxy *proxy, void (*visit)(struct link *))
{
    for (GList *next, *node = proxy->pool.links.head; node; node = next) {
        next = node->next;
        visit(node->data);
    }
}

void proxy_free(struct proxy *proxy)
{
    if (!proxy)
        return;
    g_ptr_array_unref(proxy->listeners);
    event_free(proxy->accept_timer);
    for_each_link(proxy, link_close);
    witness_free(proxy->pool.witness);
    closer_clear(&proxy->pool.closer);
    dialer_free(proxy->pool.dialer);
    g_ptr_array_unref(proxy->pool.toxics);
    g_rand_free(proxy->pool.random);
    journal_clear(&proxy->pool.journal);
    g_free(proxy);
}

static void on_accept(struct evconnlistener *listener G_GNUC_UNUSED, evutil_socket_t fd,
                      struct sockaddr *peer, int peer_size, void *context)
{
    struct proxy *proxy = context;
    proxy->accept_failure_noted = false;
    link_open(&proxy->pool, fd, socket_address_format(peer, (socklen_t)peer_size));
}

static void on_accept_error(struct evconnlistener *listener, void *context)
{
    struct proxy *proxy = context;
    if (!proxy->accept_failure_noted)
        journal_note(&proxy->pool.journal, 0, "cannot accept a connection, so it waits: %s",
                     g_strerror(errno));
    proxy->accept_failure_noted = true;
    journal_flush(&proxy->pool.journal);
    evconnlistener_disable(listener);
    evtimer_add(proxy->accept_timer, LISTENER_REST);
}

static void start_accepting(struct proxy *proxy)
{
    for (guint i = 0; i < proxy->listeners->len; i++) {
        evconnlistener_set_error_cb(proxy->listeners->pdata[i], on_accept_error);
        evconnlistener_set_cb(proxy->listeners->pdata[i], on_accept, proxy);
    }
}

bool proxy_listen(struct proxy *proxy, struct address *address, GError **error)
{
    if (!listeners_add(proxy->listeners, proxy->pool.base, address, error))
        return false;
    start_accepting(proxy);
    return true;
}

bool proxy_listen_locally(struct proxy *proxy, const char *name, GError **error)
{
    struct sockaddr_storage address;
    socklen_t size = abstract_socket_address(name, &address);
    if (listener_add(proxy->listeners, proxy->pool.base, (struct sockaddr *)&address, size) < 0)
        return no_verdict(error, "cannot listen on @%s: %s", name, g_strerror(errno));
    start_accepting(proxy);
    return true;
}

void proxy_stop(struct proxy *proxy)
{
    g_ptr_array_set_size(proxy->listeners, 0);
    proxy_cut(proxy, FAREWELL_FIN);
}

void proxy_set_upstream(struct proxy *proxy, const struct address *upstream)
{
    proxy_stop(proxy);
    dialer_free(proxy->pool.dialer);
    proxy->pool.dialer = dialer_new(proxy->pool.base, upstream);
}

void proxy_set_plain(struct proxy *proxy, bool plain)
{
    proxy->pool.plain = plain;
}

void proxy_set_tls(struct proxy *proxy, const struct client_tls *clients,
                   const struct upstream_tls *upstream)
{
    proxy->pool.client_tls = clients;
    proxy->pool.upstream_tls = upstream;
}

void proxy_set_witness(struct proxy *proxy, const struct witness_setup *setup)
{
    proxy->pool.witness = witness_new(proxy->pool.base, &proxy->pool.journal, setup);
}

void proxy_on_client_bytes(struct proxy *proxy, void (*callback)(void *context, size_t size),
                           void *context)
{
    proxy->pool.on_client_bytes = callback;
    proxy->pool.client_bytes_context = context;
}

/* A stall is a bandwidth of nothing. */
void proxy_stall(struct proxy *proxy, enum side from, bool stalled)
{
    struct toxic **stall = &proxy->stalls[from];
    if (stalled && !*stall) {
        *stall = g_new(struct toxic, 1);
        **stall = (struct toxic){ toxic_kind_named("bandwidth"), .from = from, .toxicity = 1 };
        proxy_add_toxic(proxy, *stall);
    } else if (!stalled && *stall) {
        proxy_remove_toxic(proxy, g_steal_pointer(stall));
    }
}

void proxy_cut(struct proxy *proxy, enum farewell farewell)
{
    for_each_link(proxy, farewell == FAREWELL_RST ? link_reset : link_close);
}

static struct chain *chain_for(const GList *link_node, const struct toxic *toxic)
{
    return &((struct link *)link_node->data)->ends[side_opposite(toxic->from)].chain;
}

void proxy_add_toxic(struct proxy *proxy, struct toxic *toxic)
{
    g_ptr_array_add(proxy->pool.toxics, toxic);
    for (const GList *node = proxy->pool.links.head; node; node = node->next)
        chain_attach(chain_for(node, toxic), toxic, proxy->pool.random, g_get_monotonic_time());
    proxy_resume(proxy);
}

void proxy_update_toxic(struct proxy *proxy, const struct toxic *toxic)
{
    for (const GList *node = proxy->pool.links.head; node; node = node->next)
        chain_update(chain_for(node, toxic), toxic, g_get_monotonic_time());
    proxy_resume(proxy);
}

void proxy_remove_toxic(struct proxy *proxy, struct toxic *toxic)
{
    for (const GList *node = proxy->pool.links.head; node; node = node->next)
        chain_detach(chain_for(node, toxic), toxic, g_get_monotonic_time());
    g_ptr_array_remove(proxy->pool.toxics, toxic);
    proxy_resume(proxy);
}

struct link_pool *proxy_pool(struct proxy *proxy)
{
    return &proxy->pool;
}

void proxy_resume(struct proxy *proxy)
{
    for_each_link(proxy, link_advance);
}

const GQueue *proxy_links(const struct proxy *proxy)
{
    return &proxy->pool.links;
}

struct link *proxy_find_link(const struct proxy *proxy, uint32_t backend_pid)
{
    for (const GList *node = proxy->pool.links.tail; node && backend_pid; node = node->prev) {
        struct link *link = node->data;
        if (link->relay.session.backend_pid == backend_pid)
            return link;
    }
    return NULL;
}
