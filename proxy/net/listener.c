#include "proxy/net/listener.h"

#include <errno.h>
#include <netdb.h>

int listener_add(GPtrArray *listeners, struct event_base *base, const struct sockaddr *address,
                 socklen_t size)
{
    struct evconnlistener *listener = evconnlistener_new_bind(
        base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
        SOMAXCONN, address, (int)size);
    if (!listener)
        return -1;
    g_ptr_array_add(listeners, listener);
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
static int listen_on_each(GPtrArray *listeners, struct event_base *base,
                          const struct addrinfo *entries, uint16_t *port)
{
    int failure = 0;
    guint count_before = listeners->len;
    for (const struct addrinfo *entry = entries; entry; entry = entry->ai_next) {
        if (is_repeated(entries, entry))
            continue;
        struct sockaddr_storage bound;
        memcpy(&bound, entry->ai_addr, entry->ai_addrlen);
        socket_address_set_port(&bound, *port);
        int fd = listener_add(listeners, base, (struct sockaddr *)&bound, entry->ai_addrlen);
        if (fd >= 0)
            *port = socket_port(fd);
        else if ((failure = errno) != EADDRNOTAVAIL && failure != EAFNOSUPPORT)
            return failure;
    }
    return listeners->len > count_before ? 0 : failure;
}

bool listeners_add(GPtrArray *listeners, struct event_base *base, struct address *address,
                   GError **error)
{
    g_autofree char *name = address_format(address);
    struct addrinfo *entries = NULL;
    int result = getaddrinfo(address->host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM },
                             &entries);
    if (result != 0)
        return no_verdict(error, "cannot listen on %s: %s", name, gai_strerror(result));
    int failure = listen_on_each(listeners, base, entries, &address->port);
    freeaddrinfo(entries);
    return !failure || no_verdict(error, "cannot listen on %s: %s", name, g_strerror(failure));
}

bool listeners_are_local(const GPtrArray *listeners)
{
    for (guint i = 0; i < listeners->len; i++) {
        struct sockaddr_storage bound = { 0 };
        socklen_t size = sizeof bound;
        getsockname(evconnlistener_get_fd(listeners->pdata[i]), (struct sockaddr *)&bound, &size);
        g_autofree char *host = socket_address_host((struct sockaddr *)&bound, size);
        if (host && !host_is_loopback(host))
            return false;
    }
    return true;
}
