#include "proxy/proxy.h"

#include "base/linux.h"

#include <errno.h>
#include <event2/listener.h>
#include <netdb.h>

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

/* Out of descriptors, the listener would stay readable and spin, so it rests. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    struct proxy *proxy = context;
    if (!proxy->accept_failure_noted)
        journal_note(&proxy->pool.journal, 0, "cannot accept a connection, so it waits: %s",
                     g_strerror(errno));
    proxy->accept_failure_noted = true;
    journal_flush(&proxy->pool.journal);
    evconnlistener_disable(listener);
    evtimer_add(proxy->accept_timer, (&(struct timeval){ .tv_usec = 100000 }));
}

/* Returns the socket, or -1 with errno set. */
static int add_listener(struct proxy *proxy, const struct sockaddr *address, socklen_t size)
{
    struct evconnlistener *listener =
        evconnlistener_new_bind(proxy->pool.base, on_accept, proxy,
                                LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
                                SOMAXCONN, address, (int)size);
    if (!listener)
        return -1;
    evconnlistener_set_error_cb(listener, on_accept_error);
    g_ptr_array_add(proxy->listeners, listener);
    return evconnlistener_get_fd(listener);
}

static bool is_repeated(const struct addrinfo *first, const struct addrinfo *entry)
{
    for (; first != entry; first = first->ai_next) {
        if (first->ai_addrlen == entry->ai_addrlen &&
            memcmp(first->ai_addr, entry->ai_addr, entry->ai_addrlen) == 0)
            return true;
    }
    return false;
}

/* Returns 0, or why it failed. An address of a family that the machine lacks is passed over. */
static int listen_on_each(struct proxy *proxy, const struct addrinfo *entries, uint16_t *port)
{
    int failure = 0;
    guint count_before = proxy->listeners->len;
    for (const struct addrinfo *entry = entries; entry; entry = entry->ai_next) {
        if (is_repeated(entries, entry))
            continue;
        struct sockaddr_storage bound;
        memcpy(&bound, entry->ai_addr, entry->ai_addrlen);
        socket_address_set_port(&bound, *port);
        int fd = add_listener(proxy, (struct sockaddr *)&bound, entry->ai_addrlen);
        if (fd >= 0)
            *port = socket_port(fd);
        else if ((failure = errno) != EADDRNOTAVAIL && failure != EAFNOSUPPORT)
            return failure;
    }
    return proxy->listeners->len > count_before ? 0 : failure;
}

bool proxy_listen(struct proxy *proxy, struct address *address, GError **error)
{
    g_autofree char *name = address_format(address);
    struct addrinfo *entries = NULL;
    int result = getaddrinfo(address->host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM },
                             &entries);
    if (result != 0)
        return no_verdict(error, "cannot listen on %s: %s", name, gai_strerror(result));
    int failure = listen_on_each(proxy, entries, &address->port);
    freeaddrinfo(entries);
    return !failure || no_verdict(error, "cannot listen on %s: %s", name, g_strerror(failure));
}

bool proxy_listen_locally(struct proxy *proxy, const char *name, GError **error)
{
    struct sockaddr_storage address;
    socklen_t size = abstract_socket_address(name, &address);
    return add_listener(proxy, (struct sockaddr *)&address, size) >= 0 ||
           no_verdict(error, "cannot listen on @%s: %s", name, g_strerror(errno));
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
