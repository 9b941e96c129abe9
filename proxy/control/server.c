#include "proxy/control/server.h"

#include "proxy/control/api.h"
#include "proxy/net/listener.h"

#include <event2/buffer.h>
#include <event2/dns.h>
#include <event2/http.h>

enum { IDLE_SECONDS_MAX = 300, WAITING_REQUESTS_MAX = 1000, RETRY_US = 10000 };

struct control {
    struct fleet *fleet;
    struct evhttp *http;
    struct evdns_base *resolver; /* made when it is first needed */
    GQueue exchanges;
    uint64_t request_count;
    bool is_local;
};

/* A request that has yet to be answered. Only a look-up, or a wait for a rule, keeps one. */
struct exchange {
    struct control *control;
    GList node;
    struct evhttp_request *request;
    int64_t start_us;
    GHashTable *hosts;
    char *wanted_host;
    struct event *resumption;
};

static void exchange_free(struct exchange *exchange)
{
    g_queue_unlink(&exchange->control->exchanges, &exchange->node);
    g_hash_table_unref(exchange->hosts);
    g_free(exchange->wanted_host);
    event_free(exchange->resumption);
    g_free(exchange);
}

static const char *method_of(const struct evhttp_request *request)
{
    switch (evhttp_request_get_command(request)) {
    case EVHTTP_REQ_GET:
    case EVHTTP_REQ_HEAD:
        return "GET";
    case EVHTTP_REQ_POST:
        return "POST";
    case EVHTTP_REQ_PATCH:
        return "PATCH";
    case EVHTTP_REQ_DELETE:
        return "DELETE";
    default:
        return "OTHER";
    }
}

static const char *path_of(const struct evhttp_request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    return path ? path : "";
}

static void send_reply(struct control *control, struct evhttp_request *request,
                       const struct api_reply *reply)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, ++control->request_count);
    evhttp_add_header(headers, "X-Toxiproxy-Request-Id", id);
    evhttp_add_header(headers, "Content-Type", reply->content_type);
    if (reply->status == HTTP_BADMETHOD)
        evhttp_add_header(headers, "Allow", reply->allowed->str);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), reply->body->str, reply->body->len);
    if (strcmp(method_of(request), "GET") != 0)
        journal_note(&control->fleet->journal, 0, "control: %s %.200s: %d", method_of(request),
                     path_of(request), reply->status);
    journal_flush(&control->fleet->journal);
    evhttp_send_reply(request, reply->status, NULL, NULL);
}

/* This can run inside evdns_getaddrinfo, so the work goes on from the loop. */
static void on_resolved(int result, struct evutil_addrinfo *addresses, void *context)
{
    struct exchange *exchange = context;
    g_hash_table_insert(exchange->hosts, g_steal_pointer(&exchange->wanted_host),
                        result == 0 ? preferred_host(addresses) : g_strdup(""));
    if (addresses)
        evutil_freeaddrinfo(addresses);
    event_active(exchange->resumption, EV_TIMEOUT, 0);
}

static void refuse_exchange(struct exchange *exchange, const char *message)
{
    g_auto(ApiReply) reply = api_refusal(HTTP_SERVUNAVAIL, message);
    send_reply(exchange->control, exchange->request, &reply);
    exchange_free(exchange);
}

/* A wait whose client has gone is kept until its timeout, so their number needs a bound. */
static void answer_later(struct exchange *exchange)
{
    if (exchange->control->exchanges.length > WAITING_REQUESTS_MAX)
        refuse_exchange(exchange, "over the limit of 1000 requests that wait");
    else
        event_add(exchange->resumption, &(struct timeval){ .tv_usec = RETRY_US });
}

static void answer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct exchange *exchange = context;
    struct control *control = exchange->control;
    struct evbuffer *body = evhttp_request_get_input_buffer(exchange->request);
    const struct api_request request = {
        .method = method_of(exchange->request),
        .path = path_of(exchange->request),
        .body = { evbuffer_pullup(body, -1), evbuffer_get_length(body) },
        .hosts = exchange->hosts,
        .query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(exchange->request)),
        .waited_us = g_get_monotonic_time() - exchange->start_us,
    };
    g_auto(ApiReply) reply = api_handle(control->fleet, &request);
    if (reply.is_waiting) {
        answer_later(exchange);
        return;
    }
    if (!reply.wanted_host) {
        send_reply(control, exchange->request, &reply);
        exchange_free(exchange);
        return;
    }
    if (!control->resolver)
        control->resolver = resolver_new(control->fleet->setup.base);
    exchange->wanted_host = g_steal_pointer(&reply.wanted_host);
    resolver_read_hosts(control->resolver);
    evdns_getaddrinfo(control->resolver, exchange->wanted_host, NULL,
                      &(struct evutil_addrinfo){ .ai_socktype = SOCK_STREAM }, on_resolved,
                      exchange);
}

/* A page can change its User-Agent in some browsers, but can drop neither of the other two. */
static bool is_from_web_page(struct evhttp_request *request)
{
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const char *agent = evhttp_find_header(headers, "User-Agent");
    return (agent && g_str_has_prefix(agent, "Mozilla/")) ||
           evhttp_find_header(headers, "Origin") || evhttp_find_header(headers, "Sec-Fetch-Site");
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct control *control = context;
    if (is_from_web_page(request)) {
        g_auto(ApiReply) reply = api_refusal(403, "User agent not allowed");
        send_reply(control, request, &reply);
        return;
    }
    struct exchange *exchange = g_new(struct exchange, 1);
    *exchange = (struct exchange){
        .control = control,
        .node.data = exchange,
        .request = request,
        .start_us = g_get_monotonic_time(),
        .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .resumption = event_new(control->fleet->setup.base, -1, 0, answer, exchange),
    };
    g_queue_push_tail_link(&control->exchanges, &exchange->node);
    answer(-1, 0, exchange);
}

static void resume_accepting(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                             void *listener)
{
    evconnlistener_enable(listener);
}

static void on_accept_error(struct evconnlistener *listener, void *context G_GNUC_UNUSED)
{
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting, listener,
                    LISTENER_REST);
}

static struct evhttp *http_new(struct control *control)
{
    struct evhttp *http = evhttp_new(control->fleet->setup.base);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST |
                                         EVHTTP_REQ_PATCH | EVHTTP_REQ_DELETE | EVHTTP_REQ_PUT |
                                         EVHTTP_REQ_OPTIONS);
    evhttp_set_max_body_size(http, REQUEST_BODY_SIZE_MAX);
    evhttp_set_max_headers_size(http, REQUEST_HEADERS_SIZE_MAX);
    evhttp_set_timeout(http, IDLE_SECONDS_MAX);
    evhttp_set_gencb(http, on_request, control);
    return http;
}

struct control *control_new(struct fleet *fleet, struct address *address, GError **error)
{
    g_autoptr(GPtrArray) listeners =
        g_ptr_array_new_with_free_func((GDestroyNotify)evconnlistener_free);
    if (!listeners_add(listeners, fleet->setup.base, address, error))
        return NULL;
    struct control *control = g_new0(struct control, 1);
    control->fleet = fleet;
    control->http = http_new(control);
    control->is_local = listeners_are_local(listeners);
    while (listeners->len) {
        struct evconnlistener *listener = g_ptr_array_steal_index(listeners, 0);
        evconnlistener_set_error_cb(listener, on_accept_error);
        evhttp_bind_listener(control->http, listener);
    }
    return control;
}

void control_free(struct control *control)
{
    if (!control)
        return;
    if (control->resolver)
        evdns_base_free(control->resolver, 0);
    /* Only a reply frees a request whose client has gone. */
    while (control->exchanges.head)
        refuse_exchange(control->exchanges.head->data, "the proxy is stopping");
    evhttp_free(control->http);
    g_free(control);
}

bool control_is_local(const struct control *control)
{
    return control->is_local;
}
