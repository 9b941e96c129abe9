#include "proxy/net/dialer.h"

#include <errno.h>
#include <event2/dns.h>
#include <unistd.h>

static const struct timeval connect_timeout = { .tv_sec = 10 };

struct dialer {
    struct event_base *base;
    struct evdns_base *resolver; /* NULL for a numeric address */
    char *host;
    char *port;
    char *name;
    unsigned lookups; /* that have yet to report, even if they were cancelled */
    bool abandoned;
};

struct dial {
    struct dialer *dialer;
    dial_callback callback; /* NULL once cancelled */
    void *context;
    bool resolving;
    struct evdns_getaddrinfo_request *request;
    struct evutil_addrinfo *addresses;
    struct evutil_addrinfo *next;
    struct event *event;
    int fd;
    const char *reason;
};

struct evdns_base *resolver_new(struct event_base *base)
{
    struct evdns_base *resolver = evdns_base_new(base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    evdns_base_resolv_conf_parse(resolver, DNS_OPTIONS_ALL & ~DNS_OPTION_HOSTSFILE,
                                 "/etc/resolv.conf");
    return resolver;
}

void resolver_read_hosts(struct evdns_base *resolver)
{
    evdns_base_clear_host_addresses(resolver);
    evdns_base_load_hosts(resolver, "/etc/hosts");
}

struct dialer *dialer_new(struct event_base *base, const struct address *address)
{
    struct dialer *dialer = g_new0(struct dialer, 1);
    dialer->base = base;
    dialer->host = g_strdup(address->host);
    dialer->port = g_strdup_printf("%u", address->port);
    dialer->name = address_format(address);
    if (!g_hostname_is_ip_address(address->host))
        dialer->resolver = resolver_new(base);
    return dialer;
}

void dialer_free(struct dialer *dialer)
{
    if (!dialer)
        return;
    dialer->abandoned = true;
    if (dialer->lookups)
        return;
    if (dialer->resolver)
        evdns_base_free(dialer->resolver, 0);
    g_free(dialer->host);
    g_free(dialer->port);
    g_free(dialer->name);
    g_free(dialer);
}

const char *dialer_name(const struct dialer *dialer)
{
    return dialer->name;
}

const char *dialer_host(const struct dialer *dialer)
{
    return dialer->host;
}

struct event_base *dialer_base(const struct dialer *dialer)
{
    return dialer->base;
}

static void end_attempt(struct dial *dial)
{
    g_clear_pointer(&dial->event, event_free);
    if (dial->fd >= 0)
        close(dial->fd);
    dial->fd = -1;
}

static void dial_free(struct dial *dial)
{
    end_attempt(dial);
    if (dial->addresses)
        evutil_freeaddrinfo(dial->addresses);
    g_free(dial);
}

static void finish(struct dial *dial)
{
    struct dial result = *dial;
    dial->fd = -1;
    dial_free(dial);
    result.callback(result.context, result.fd, result.reason);
}

static void on_ready(evutil_socket_t fd, short what, void *context);

static bool start_attempt(struct dial *dial, const struct evutil_addrinfo *address)
{
    dial->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (dial->fd < 0 ||
        (connect(dial->fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)) {
        dial->reason = g_strerror(errno);
        return false;
    }
    dial->event = event_new(dial->dialer->base, dial->fd, EV_WRITE, on_ready, dial);
    event_add(dial->event, &connect_timeout);
    return true;
}

static int attempt_error(int fd, short what)
{
    int failure = ETIMEDOUT;
    socklen_t size = sizeof failure;
    if (what & EV_WRITE)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size);
    return failure;
}

/* Runs when the name is resolved, with no socket, and when an attempt ends. */
static void on_ready(evutil_socket_t fd, short what, void *context)
{
    struct dial *dial = context;
    if (fd >= 0) {
        int failure = attempt_error(fd, what);
        if (!failure) {
            finish(dial);
            return;
        }
        dial->reason = g_strerror(failure);
    }
    for (end_attempt(dial); dial->next; end_attempt(dial)) {
        const struct evutil_addrinfo *address = dial->next;
        dial->next = address->ai_next;
        if (start_attempt(dial, address))
            return;
    }
    finish(dial);
}

static void free_dialer_later(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                              void *dialer)
{
    dialer_free(dialer);
}

/* This can run inside dial_start, so the work goes on from the loop. */
static void on_resolved(int result, struct evutil_addrinfo *addresses, void *context)
{
    struct dial *dial = context;
    dial->resolving = false;
    if (--dial->dialer->lookups == 0 && dial->dialer->abandoned)
        event_base_once(dial->dialer->base, -1, EV_TIMEOUT, free_dialer_later, dial->dialer, NULL);
    dial->addresses = dial->next = addresses;
    if (!dial->callback) {
        dial_free(dial);
        return;
    }
    dial->reason = result ? "the host name cannot be resolved" : NULL;
    dial->event = event_new(dial->dialer->base, -1, 0, on_ready, dial);
    event_active(dial->event, EV_TIMEOUT, 0);
}

struct dial *dial_start(struct dialer *dialer, dial_callback callback, void *context)
{
    struct dial *dial = g_new(struct dial, 1);
    *dial = (struct dial){
        .dialer = dialer, .callback = callback, .context = context, .resolving = true, .fd = -1
    };
    const struct evutil_addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_protocol = IPPROTO_TCP };
    dialer->lookups++;
    if (dialer->resolver) {
        resolver_read_hosts(dialer->resolver);
        dial->request = evdns_getaddrinfo(dialer->resolver, dialer->host, dialer->port, &hints,
                                          on_resolved, dial);
        return dial;
    }
    struct evutil_addrinfo *addresses = NULL;
    int result = evutil_getaddrinfo(dialer->host, dialer->port, &hints, &addresses);
    on_resolved(result, addresses, dial);
    return dial;
}

void dial_cancel(struct dial *dial)
{
    dial->callback = NULL;
    if (dial->resolving)
        evdns_getaddrinfo_cancel(dial->request); /* on_resolved frees it */
    else
        dial_free(dial);
}
