/* A series of control requests, each "METHOD PATH", a line end and a body. Nothing listens, and
 * no name is looked up. */
#include "base/clock.h"
#include "proxy/control/api.h"
#include "tests/fuzz/seeds.h"

static void check_note(void *context G_GNUC_UNUSED, const char *line)
{
    g_assert_true(g_utf8_validate(line, -1, NULL) && !strchr(line, '\x1b'));
}

static bool pretend_to_listen(struct proxy *proxy G_GNUC_UNUSED, struct address *address,
                              GError **error)
{
    return address->port != 1 || no_verdict(error, "the port is taken");
}

static void send_request(struct fleet *fleet, struct span text)
{
    struct cursor cursor = { .rest = text };
    g_autofree char *method = span_dup(cursor_until(&cursor, ' '));
    g_autofree char *path = span_dup(cursor_until(&cursor, '\n'));
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *query = path ? strchr(path, '?') : NULL;
    if (query)
        *query++ = '\0';
    const struct api_request request = { method, path, cursor.rest, hosts, query, SECONDS(5) };
    while (!cursor.failed) {
        g_auto(ApiReply) reply = api_handle(fleet, &request);
        if (reply.wanted_host) {
            const char *answer = strlen(reply.wanted_host) % 2 ? "127.0.0.1" : "";
            g_assert_true(g_hash_table_insert(hosts, g_strdup(reply.wanted_host), (char *)answer));
            continue;
        }
        g_assert_true(reply.status >= 200 && reply.status <= 500);
        if (reply.body && reply.body->len && strstr(reply.content_type, "json"))
            require_json(span_of_string(reply.body));
        return;
    }
}

static void run(struct span input)
{
    static struct event_base *base;
    if (!base)
        base = event_base_new();
    g_autoptr(Fleet) fleet = fleet_new(&(struct fleet_setup){
        .base = base, .sink.note = check_note, .listen = pretend_to_listen });
    g_autoptr(GPtrArray) requests = split_parts(input);
    for (guint i = 0; i < requests->len; i++)
        send_request(fleet, span_of_bytes(requests->pdata[i]));
}

/* In these, ' stands for a double quote. */
static void put_request(GByteArray *seed, const char *request)
{
    g_autofree char *text = g_strdelimit(g_strdup(request), "'", '"');
    put_part(seed, span_of_text(text));
}

static void add_seeds(GPtrArray *seeds)
{
    static const char *const requests[] = {
        ("POST /populate\n[{'name':'a','listen':'[::1]:7','upstream':'db:5432','enabled':false,"
         "'protocol':'postgres','rules':['drop ack'],'toxics':[{'type':'timeout'}]}]"),
        "POST /proxies/a\n{'listen':'localhost:0','upstream':'127.0.0.1:9','enabled':true}",
        ("POST /proxies/a/toxics\n{'name':'u','type':'slicer','stream':'upstream','toxicity':0.5,"
         "'attributes':{'average_size':10,'size_variation':2,'delay':1e3}}"),
        "PATCH /proxies/a/toxics/t\n{'toxicity':1,'attributes':{'latency':5,'jitter':null}}",
        "DELETE /proxies/a/toxics/t\n",
        "POST /proxies/a/rules\n{'rule':'delay row new.v=\\u00e9 for=1s'}",
        "DELETE /proxies/a/rules/1\n",
        "GET /proxies/%61/connections\n",
        "DELETE /proxies/a\n",
        "POST /reset\n",
        "GET /version\n",
        "GET /proxies/a/rules/1/wait?fired=2&timeout=1%73\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        GByteArray *seed = g_byte_array_new();
        put_request(seed, "POST /proxies\n{'name':'a','listen':'127.0.0.1:2','upstream':'db:3'}");
        put_request(seed, "POST /proxies/a/toxics\n{'name':'t','type':'latency'}");
        put_request(seed, "POST /proxies/a/rules\n{'rule':'drop ack'}");
        put_request(seed, requests[i]);
        put_request(seed, i % 2 ? "GET /proxies\n" : "GET /metrics\n");
        g_ptr_array_add(seeds, seed);
    }
}

FUZZ_TARGET(control, run, add_seeds)
