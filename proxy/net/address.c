#include "proxy/net/address.h"

#include "base/units.h"

#include <netinet/in.h>
#include <string.h>

static char *parse_host(const char *text, size_t size)
{
    bool bracketed = size > 2 && text[0] == '[' && text[size - 1] == ']';
    if (bracketed)
        return g_strndup(text + 1, size - 2);
    return size && strcspn(text, ":[]/ ") >= size ? g_strndup(text, size) : NULL;
}

bool address_parse(struct address *address, const char *text, const char *default_host,
                   GError **error)
{
    const char *colon = strrchr(text, ':');
    g_autofree char *host =
        colon ? parse_host(text, (size_t)(colon - text)) : g_strdup(default_host);
    uint64_t port = 0;
    /* The text is not repeated if it may be a connection string, which can hold a password. */
    if (strpbrk(text, "@="))
        return bad_input(error, "expected HOST:PORT, not a connection string");
    if (!host || !parse_count(colon ? colon + 1 : text, &port) || port > UINT16_MAX)
        return bad_input(error,
                         "\"%s\" is not %s; write it as in db:5432, 127.0.0.1:5432 or [::1]:5432",
                         text, default_host ? "[HOST:]PORT" : "HOST:PORT");
    *address = (struct address){ g_steal_pointer(&host), (uint16_t)port };
    return true;
}

struct address address_copy(const struct address *address)
{
    return (struct address){ g_strdup(address->host), address->port };
}

void address_clear(struct address *address)
{
    g_clear_pointer(&address->host, g_free);
}

char *address_format(const struct address *address)
{
    bool bracketed = strchr(address->host, ':') != NULL;
    return g_strdup_printf(bracketed ? "[%s]:%u" : "%s:%u", address->host, address->port);
}

bool address_equal(const struct address *a, const struct address *b)
{
    return a->port == b->port && g_ascii_strcasecmp(a->host, b->host) == 0;
}

bool host_is_loopback(const char *host)
{
    return g_ascii_strcasecmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

bool host_is_wildcard(const char *host)
{
    return strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
}

static const char *as_dialled(const char *host)
{
    return host_is_wildcard(host) || g_ascii_strcasecmp(host, "localhost") == 0 ? "127.0.0.1"
                                                                                : host;
}

bool address_leads_to(const struct address *upstream, const struct address *listen)
{
    const char *host = as_dialled(upstream->host);
    return upstream->port == listen->port && listen->port &&
           (host_is_wildcard(listen->host)
                ? host_is_loopback(host)
                : g_ascii_strcasecmp(host, as_dialled(listen->host)) == 0);
}

static uint16_t port_of(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return ntohs(((const struct sockaddr_in6 *)(const void *)address)->sin6_port);
    return ntohs(((const struct sockaddr_in *)(const void *)address)->sin_port);
}

char *socket_address_host(const struct sockaddr *address, socklen_t size)
{
    char host[NI_MAXHOST];
    bool has_host = address->sa_family != AF_UNIX &&
                    getnameinfo(address, size, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0;
    return has_host ? g_strdup(host) : NULL;
}

char *preferred_host(const struct addrinfo *entries)
{
    const struct addrinfo *entry = entries;
    while (entry->ai_family != AF_INET && entry->ai_next)
        entry = entry->ai_next;
    entry = entry->ai_family == AF_INET ? entry : entries;
    return socket_address_host(entry->ai_addr, entry->ai_addrlen);
}

char *socket_address_format(const struct sockaddr *address, socklen_t size)
{
    g_autofree char *host = socket_address_host(address, size);
    return host ? address_format(&(struct address){ host, port_of(address) })
                : g_strdup("a local socket");
}

bool socket_peer_is_loopback(int fd)
{
    struct sockaddr_storage peer = { 0 };
    socklen_t size = sizeof peer;
    getpeername(fd, (struct sockaddr *)&peer, &size);
    g_autofree char *host = socket_address_host((struct sockaddr *)&peer, size);
    return host && host_is_loopback(host);
}

uint16_t socket_port(int fd)
{
    struct sockaddr_in6 bound = { 0 }; /* the larger of the two, with the port in the same place */
    socklen_t size = sizeof bound;
    getsockname(fd, (struct sockaddr *)&bound, &size);
    return ntohs(bound.sin6_port);
}

void socket_address_set_port(struct sockaddr_storage *address, uint16_t port)
{
    if (address->ss_family == AF_INET6)
        ((struct sockaddr_in6 *)address)->sin6_port = htons(port);
    else
        ((struct sockaddr_in *)address)->sin_port = htons(port);
}
