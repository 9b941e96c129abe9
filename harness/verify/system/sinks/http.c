/* The http sink. A delivery is a request that it has recorded, even if the reply is then lost. */
#include "harness/verify/system/sinks/http_key.h"
#include "harness/verify/system/sinks/sink.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>

#define WRITING_METHODS (EVHTTP_REQ_POST | EVHTTP_REQ_PUT | EVHTTP_REQ_PATCH | EVHTTP_REQ_DELETE)

/* Where a redirect leads. Nothing is refused there. */
#define MOVED "/moved"

/* What a request delivers. */
struct post {
    GString *text; /* its body and its URI */
    char *key;     /* may be NULL */
};

struct http_sink {
    struct sink sink;
    struct evhttp *server;
    GHashTable *keys;
    struct evhttp_request *caught; /* by the breakpoint */
    struct post *unrecorded;       /* of that request, if it is held */
    GQueue delayed;                /* of struct delayed_reply */
    struct event *timer;
};

struct delayed_reply {
    struct evhttp_request *request;
    int64_t due_us;
};

static void add_body(struct evhttp_request *request, const char *body)
{
    bool is_json = body && strchr("{[", body[strspn(body, " \t\n")]);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      is_json ? "application/json" : "text/plain");
    if (body && evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
}

static void reply(const struct http_sink *http, struct evhttp_request *request)
{
    add_body(request, http->sink.servers->context->sink_reply);
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void refuse(const struct sink *sink, struct evhttp_request *request)
{
    enum { REDIRECT = 307, TOO_MANY_REQUESTS = 429 };
    const struct sink_refusal *refusal =
        sink->refusal ? sink->refusal : &(struct sink_refusal){ "503", "Service Unavailable" };
    int status = (int)g_ascii_strtoll(refusal->code, NULL, 10);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    g_autofree char *moved = g_strconcat(consumer_env_get(sink->env, "sink"), MOVED, NULL);
    if (status == REDIRECT)
        evhttp_add_header(headers, "Location", moved);
    if (status == TOO_MANY_REQUESTS)
        evhttp_add_header(headers, "Retry-After", "1");
    if (status == HTTP_OK)
        add_body(request, sink->servers->context->sink_refusal);
    evhttp_send_reply(request, status, refusal->message, NULL);
}

static void drop(struct evhttp_request *request)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    if (connection)
        evhttp_connection_free(connection);
    else
        evhttp_request_free(request);
}

static bool client_has_left(struct evhttp_request *request)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    if (!connection)
        return true;
    char byte = 0;
    ssize_t count = recv(bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), &byte, 1,
                         MSG_PEEK | MSG_DONTWAIT);
    return count == 0 || (count < 0 && errno != EAGAIN);
}

static struct post *post_read(struct evhttp_request *request, const char *dedupe, GError **error)
{
    GString *body = request_body(request, error);
    if (!body)
        return NULL;
    struct post *post = g_new(struct post, 1);
    post->text = body;
    post->key = request_key(request, post->text->str, dedupe);
    g_string_append(g_string_append_c(post->text, '\n'), evhttp_request_get_uri(request));
    return post;
}

static void post_free(struct post *post)
{
    g_string_free(post->text, true);
    g_free(post->key);
    g_free(post);
}

typedef struct post Post;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Post, post_free)

static bool hits_breakpoint(struct sink *sink, const struct post *post)
{
    unsigned rank = sink_earliest_sent(sink, span_of_string(post->text));
    return rank != UINT_MAX && !sink_lets_overtake(sink, rank) &&
           sink_counts_down(sink, sink->action);
}

static void record(struct http_sink *http, struct post *post)
{
    if (!post->key || g_hash_table_add(http->keys, g_steal_pointer(&post->key)))
        sink_record(&http->sink, span_of_string(post->text));
    else
        record_tokens(http->sink.recorder, FACT_DISCARDED, span_of_string(post->text));
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct http_sink *http = data;
    for (struct delayed_reply *next; (next = g_queue_peek_head(&http->delayed));) {
        int64_t left_us = next->due_us - g_get_monotonic_time();
        if (left_us > 0) {
            const struct timeval left = timeval_from_us(left_us);
            evtimer_add(http->timer, &left);
            return;
        }
        reply(http, next->request);
        g_free(g_queue_pop_head(&http->delayed));
    }
}

static void reply_in_time(struct http_sink *http, struct evhttp_request *request)
{
    const struct delayed_reply delayed = { request,
                                           deadline_in(http->sink.settings->sink_delay_us) };
    g_queue_push_tail(&http->delayed, g_memdup2(&delayed, sizeof delayed));
    on_timer(-1, EV_TIMEOUT, http);
}

/* Only the one request is held, so that a consumer's other senders can overtake it. */
static void on_request(struct evhttp_request *request, void *data)
{
    struct http_sink *http = data;
    struct sink *sink = &http->sink;
    if (!(evhttp_request_get_command(request) & WRITING_METHODS)) {
        reply(http, request);
        return;
    }
    GError *error = NULL;
    g_autoptr(Post) post = post_read(request, sink->settings->dedupe, &error);
    if (!post) {
        sink_fail(sink, error);
        evhttp_send_reply(request, HTTP_BADREQUEST, "Bad Request", NULL);
        return;
    }
    bool has_moved = g_str_has_suffix(evhttp_request_get_uri(request), MOVED);
    enum sink_action action =
        !has_moved && hits_breakpoint(sink, post) ? sink->action : SINK_PASSES;
    if (action == SINK_PASSES || action == SINK_STOPS_AFTER)
        record(http, post);
    if (action == SINK_PASSES) {
        reply_in_time(http, request);
    } else if (action == SINK_REFUSES) {
        refuse(sink, request);
    } else {
        http->caught = request;
        http->unrecorded = action == SINK_HOLDS ? g_steal_pointer(&post) : NULL;
    }
}

static void release(struct sink *sink, bool finishes)
{
    struct http_sink *http = (struct http_sink *)sink;
    struct evhttp_request *request = g_steal_pointer(&http->caught);
    g_autoptr(Post) unrecorded = g_steal_pointer(&http->unrecorded);
    if (!request)
        return;
    if (!finishes || client_has_left(request)) {
        drop(request);
        return;
    }
    if (unrecorded)
        record(http, unrecorded);
    reply(http, request);
}

static unsigned abilities(const struct sink *sink)
{
    return (sink->settings->sink_refusal ? CAN_ANSWER_BODY : 0) | CAN_ANSWER_HTTP | CAN_HOLD |
           CAN_STALL | CAN_STOP_AFTER | CAN_REFUSE | CAN_CUT | CAN_COUNT;
}

static bool open_sink(struct sink *sink, GError **error)
{
    struct http_sink *http = (struct http_sink *)sink;
    http->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    http->timer = evtimer_new(sink->loop->base, on_timer, http);
    http->server = evhttp_new(sink->loop->base);
    evhttp_set_max_body_size(http->server, HTTP_BODY_SIZE_MAX);
    evhttp_set_max_headers_size(http->server, 1 << 20);
    evhttp_set_allowed_methods(http->server, WRITING_METHODS | EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_gencb(http->server, on_request, http);
    struct evhttp_bound_socket *bound =
        evhttp_bind_socket_with_handle(http->server, sink->settings->listen, 0);
    if (!bound)
        return no_verdict(error, "the http sink cannot listen on %s: %s", sink->settings->listen,
                          g_strerror(errno));
    g_autofree char *address = sink_advertise(sink, socket_port(evhttp_bound_socket_get_fd(bound)));
    g_autofree char *url = g_strconcat("http://", address, "/events", NULL);
    consumer_env_set(sink->env, "sink", url);
    return true;
}

static void close_sink(struct sink *sink)
{
    struct http_sink *http = (struct http_sink *)sink;
    release(sink, false);
    for (struct delayed_reply *next; (next = g_queue_pop_head(&http->delayed)); g_free(next))
        drop(next->request);
    evhttp_free(http->server);
    event_free(http->timer);
    g_hash_table_unref(http->keys);
}

static char *describe_assumption(const struct settings *settings)
{
    const struct dedupe key = dedupe_parse(settings->dedupe);
    return key.name ? g_strdup_printf(
                          "The real receiver has to discard repeats by the %s %s, as this one did.",
                          key.is_in_body ? "JSON field" : "header", key.name)
                    : NULL;
}

const struct sink_kind sink_http = {
    .name = "http",
    .hint = "It has to POST to the URL in WALFAULT_SINK, or {sink}.",
    .size = sizeof(struct http_sink),
    .keeps_order = true,
    .describe_assumption = describe_assumption,
    .abilities = abilities,
    .open = open_sink,
    .close = close_sink,
    .release = release,
};
