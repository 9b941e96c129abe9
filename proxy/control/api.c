#include "proxy/control/api.h"

#include "base/units.h"
#include "decoder/events/json.h"
#include "proxy/control/metrics.h"
#include "proxy/control/reading.h"
#include "proxy/control/views.h"
#include "proxy/control/waiting.h"

enum { SEGMENTS_MAX = 6 }; /* the first is what precedes the leading slash */

/* One request on its way through a handler. What the path names has been found by then. */
struct call {
    struct fleet *fleet;
    const struct api_request *request;
    struct reading reading;
    yajl_val body;
    struct member *member;
    struct toxic *toxic;
    struct rule *rule;
    GPtrArray *populated; /* reported even beside an error */
    GString *out;
    const char *content_type;
    int refusal; /* the status of an error, if it is not 400 or 500 */
    bool is_waiting;
};

static bool refuse(struct call *call, int status, const char *message, GError **error)
{
    call->refusal = status;
    return bad_input(error, "%s", message);
}

static bool create_proxy(struct call *call, GError **error)
{
    g_autoptr(MemberPlan) plan = read_member_plan(&call->reading, call->body, error);
    if (plan && fleet_find(call->fleet, plan->name))
        return refuse(call, 409, "proxy already exists", error);
    call->member = plan ? fleet_add(call->fleet, plan, error) : NULL;
    return call->member != NULL;
}

static bool update_proxy(struct call *call, GError **error)
{
    struct member *member = call->member;
    g_autoptr(MemberPlan) plan = member_plan_new(call->fleet);
    plan->listen = address_copy(&member->listen);
    plan->upstream = address_copy(&member->upstream);
    plan->enabled = member->enabled;
    if (!read_member_changes(&call->reading, call->body, plan, error))
        return false;
    member_move(member, &plan->listen, &plan->upstream);
    return member_enable(call->fleet, member, plan->enabled, error);
}

static bool delete_proxy(struct call *call, GError **error G_GNUC_UNUSED)
{
    fleet_remove(call->fleet, call->member);
    return true;
}

static bool is_as_planned(const struct member *member, const struct member_plan *plan)
{
    return plan->listen.port && address_equal(&member->listen, &plan->listen) &&
           address_equal(&member->upstream, &plan->upstream) && !plan->rules->all->len &&
           !(plan->is_postgres && member_pool(member)->plain);
}

static bool populate(struct call *call, GError **error)
{
    call->populated = g_ptr_array_new();
    g_autoptr(GPtrArray) plans = read_member_plans(&call->reading, call->body, error);
    for (guint i = 0; plans && i < plans->len; i++) {
        struct member_plan *plan = plans->pdata[i];
        struct member *member = fleet_find(call->fleet, plan->name);
        g_ptr_array_remove(call->populated, member); /* if its name is listed twice */
        if (member && !is_as_planned(member, plan))
            fleet_remove(call->fleet, g_steal_pointer(&member));
        if (!member && !(member = fleet_add(call->fleet, plan, error)))
            return false;
        g_ptr_array_add(call->populated, member);
    }
    return plans != NULL;
}

static bool reset(struct call *call, GError **error)
{
    bool enabled = true;
    for (guint i = 0; i < call->fleet->members->len; i++) {
        struct member *member = call->fleet->members->pdata[i];
        member_heal(member);
        enabled &= member_enable(call->fleet, member, true, enabled ? error : NULL);
    }
    return enabled;
}

static bool create_toxic(struct call *call, GError **error)
{
    const GPtrArray *toxics = member_pool(call->member)->toxics;
    if (!(call->toxic = read_toxic(&call->reading, call->body, toxics, error)))
        return false;
    proxy_add_toxic(call->member->proxy, call->toxic);
    return true;
}

static bool update_toxic(struct call *call, GError **error)
{
    if (!read_toxic_settings(&call->reading, call->body, call->toxic, error))
        return false;
    proxy_update_toxic(call->member->proxy, call->toxic);
    return true;
}

static bool delete_toxic(struct call *call, GError **error G_GNUC_UNUSED)
{
    proxy_remove_toxic(call->member->proxy, call->toxic);
    return true;
}

static bool create_rule(struct call *call, GError **error)
{
    const char *text = read_rule_text(&call->reading, call->body, error);
    call->rule = text ? member_add_rule(call->member, text, error) : NULL;
    return call->rule != NULL;
}

static bool delete_rule(struct call *call, GError **error G_GNUC_UNUSED)
{
    member_remove_rule(call->member, call->rule);
    return true;
}

static bool await_rule(struct call *call, GError **error)
{
    struct rule_wait wait;
    if (!rule_wait_parse(&wait, call->request->query, error))
        return false;
    if (call->rule->fired >= wait.fired)
        return true;
    call->is_waiting = call->request->waited_us < wait.timeout_us;
    if (call->is_waiting)
        return true;
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "gave up after %s: ", duration_text(wait.timeout_us).text);
    rule_append_counts(message, call->rule);
    if (call->rule->obstacle)
        g_string_append_printf(message, ": %s", call->rule->obstacle);
    return refuse(call, 408, message->str, error);
}

/* An empty list would pass for a healthy stream. */
static bool require_audit(struct call *call, GError **error)
{
    const struct witness_setup *witness = call->fleet->setup.witness;
    return (witness && witness->audits) ||
           refuse(call, 409, "there are no findings without --audit", error);
}

static bool require_diagnosis(struct call *call, GError **error)
{
    const struct witness_setup *witness = call->fleet->setup.witness;
    return (witness && witness->diagnoses) ||
           refuse(call, 409, "there are no diagnoses without --diagnose", error);
}

static bool delete_findings(struct call *call, GError **error G_GNUC_UNUSED)
{
    findings_forget(call->member->findings);
    return true;
}

static void show_version(struct call *call)
{
    g_string_append(call->out, "{\"version\": \"" TOXIPROXY_VERSION
                               "\", \"walfault\": \"" WALFAULT_VERSION "\"}");
}

static void show_metrics(struct call *call)
{
    call->content_type = METRICS_CONTENT_TYPE;
    metrics_append(call->out, call->fleet);
}

static void show_fleet(struct call *call)
{
    view_fleet(call->out, call->fleet);
}

static void show_populated(struct call *call)
{
    view_members(g_string_append(call->out, "{\"proxies\":"), call->populated);
    g_string_append_c(call->out, '}');
}

static void show_proxy(struct call *call)
{
    view_member(call->out, call->member);
}

static void show_toxics(struct call *call)
{
    view_toxics(call->out, call->member);
}

static void show_toxic(struct call *call)
{
    view_toxic(call->out, call->toxic);
}

static void show_rules(struct call *call)
{
    view_rules(call->out, call->member);
}

static void show_rule(struct call *call)
{
    view_rule(call->out, call->rule);
}

static void show_connections(struct call *call)
{
    view_connections(call->out, call->member);
}

static void show_findings(struct call *call)
{
    view_findings(call->out, call->member);
}

static void show_diagnoses(struct call *call)
{
    view_diagnoses(call->out, call->member);
}

static const struct route {
    const char *method;
    const char *path;
    bool (*act)(struct call *call, GError **error);
    bool reads_body;
    int status;
    void (*show)(struct call *call);
} routes[] = {
    { "GET", "/version", NULL, false, 200, show_version },
    { "GET", "/metrics", NULL, false, 200, show_metrics },
    { "POST", "/reset", reset, false, 204, NULL },
    { "POST", "/populate", populate, true, 201, show_populated },
    { "GET", "/proxies", NULL, false, 200, show_fleet },
    { "POST", "/proxies", create_proxy, true, 201, show_proxy },
    { "GET", "/proxies/*", NULL, false, 200, show_proxy },
    { "POST", "/proxies/*", update_proxy, true, 200, show_proxy },
    { "PATCH", "/proxies/*", update_proxy, true, 200, show_proxy },
    { "DELETE", "/proxies/*", delete_proxy, false, 204, NULL },
    { "GET", "/proxies/*/toxics", NULL, false, 200, show_toxics },
    { "POST", "/proxies/*/toxics", create_toxic, true, 200, show_toxic },
    { "GET", "/proxies/*/toxics/*", NULL, false, 200, show_toxic },
    { "POST", "/proxies/*/toxics/*", update_toxic, true, 200, show_toxic },
    { "PATCH", "/proxies/*/toxics/*", update_toxic, true, 200, show_toxic },
    { "DELETE", "/proxies/*/toxics/*", delete_toxic, false, 204, NULL },
    { "GET", "/proxies/*/rules", NULL, false, 200, show_rules },
    { "POST", "/proxies/*/rules", create_rule, true, 201, show_rule },
    { "GET", "/proxies/*/rules/*", NULL, false, 200, show_rule },
    { "DELETE", "/proxies/*/rules/*", delete_rule, false, 204, NULL },
    { "GET", "/proxies/*/rules/*/wait", await_rule, false, 200, show_rule },
    { "GET", "/proxies/*/connections", NULL, false, 200, show_connections },
    { "GET", "/proxies/*/findings", require_audit, false, 200, show_findings },
    { "DELETE", "/proxies/*/findings", delete_findings, false, 204, NULL },
    { "GET", "/proxies/*/diagnoses", require_diagnosis, false, 200, show_diagnoses },
};

static bool path_matches(const char *pattern, char **segments)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "/", -1);
    size_t i = 0;
    for (; parts[i] && segments[i]; i++) {
        if (*parts[i] == '*' ? !*segments[i] : strcmp(parts[i], segments[i]) != 0)
            return false;
    }
    return !parts[i] && !segments[i];
}

/* Returns NULL if there is none, and lists the path's methods in any case. */
static const struct route *find_route(const char *method, char **segments, GString *allowed)
{
    const struct route *found = NULL;
    for (const struct route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
        if (!path_matches(route->path, segments))
            continue;
        g_string_append_printf(allowed, allowed->len ? ", %s" : "%s", route->method);
        if (strcmp(route->method, method) == 0 || route->show == show_metrics)
            found = route;
    }
    return found;
}

static struct rule *find_rule(const struct rule_set *rules, const char *text)
{
    uint64_t id = 0;
    bool exists = parse_count(text, &id) && id >= 1 && id <= rules->all->len;
    struct rule *rule = exists ? rules->all->pdata[id - 1] : NULL;
    return rule && !rule->removed ? rule : NULL;
}

/* Every path of more than one part starts with /proxies/NAME, which /KIND/ITEM may follow. */
static bool find_subjects(struct call *call, char **segments, GError **error)
{
    if (!segments[2])
        return true;
    g_autofree char *name = g_uri_unescape_string(segments[2], NULL);
    if (!name || !(call->member = fleet_find(call->fleet, name)))
        return refuse(call, 404, "proxy not found", error);
    if (!segments[3] || !segments[4])
        return true;
    if (strcmp(segments[3], "rules") == 0)
        return (call->rule = find_rule(call->member->rules, segments[4])) ||
               refuse(call, 404, "rule not found", error);
    g_autofree char *item = g_uri_unescape_string(segments[4], NULL);
    return (item && (call->toxic = toxics_find(member_pool(call->member)->toxics, item))) ||
           refuse(call, 404, "toxic not found", error);
}

static bool follow_route(struct call *call, const struct route *route, char **segments,
                         struct span body, GError **error)
{
    if (!find_subjects(call, segments, error))
        return false;
    if (route->reads_body && !(call->body = document_parse(body, error))) {
        call->reading.mistake = MISTAKE_MALFORMED;
        return false;
    }
    if (route->act && !route->act(call, error))
        return false;
    if (route->show)
        route->show(call);
    if (route->show && route->show != show_metrics)
        g_string_append_c(call->out, '\n');
    return true;
}

static void set_refusal(struct api_reply *reply, int status, const char *message,
                        const GPtrArray *populated)
{
    reply->status = status;
    json_append_string(g_string_assign(reply->body, "{\"error\":"), span_of_text(message));
    g_string_append_printf(reply->body, ",\"status\":%d", status);
    if (populated)
        view_members(g_string_append(reply->body, ",\"proxies\":"), populated);
    g_string_append(reply->body, "}\n");
}

static struct api_reply empty_reply(void)
{
    return (struct api_reply){ .content_type = "application/json",
                               .body = g_string_new(NULL),
                               .allowed = g_string_new(NULL) };
}

struct api_reply api_refusal(int status, const char *message)
{
    struct api_reply reply = empty_reply();
    set_refusal(&reply, status, message, NULL);
    return reply;
}

struct api_reply api_handle(struct fleet *fleet, const struct api_request *request)
{
    struct api_reply reply = empty_reply();
    g_auto(GStrv) segments = g_strsplit(request->path, "/", SEGMENTS_MAX + 1);
    const struct route *route = find_route(request->method, segments, reply.allowed);
    if (!route) {
        bool exists = reply.allowed->len != 0;
        set_refusal(&reply, exists ? 405 : 404, exists ? "method not allowed" : "page not found",
                    NULL);
        return reply;
    }

    struct call call = { .fleet = fleet,
                         .request = request,
                         .reading = { .fleet = fleet, .hosts = request->hosts },
                         .out = reply.body,
                         .content_type = reply.content_type };
    g_autoptr(GError) error = NULL;
    reply.status = route->status;
    if (!follow_route(&call, route, segments, request->body, &error)) {
        int status = error_status(error) == STATUS_BAD_INPUT ? 400 : 500;
        if (call.reading.mistake == MISTAKE_MALFORMED)
            g_prefix_error(&error, "bad request body: ");
        if (call.reading.mistake == MISTAKE_NAME_TAKEN)
            status = 409;
        set_refusal(&reply, call.refusal ? call.refusal : status, error->message, call.populated);
    }
    reply.content_type = call.content_type;
    reply.is_waiting = call.is_waiting;
    reply.wanted_host = call.reading.wanted_host;
    g_clear_pointer(&call.populated, g_ptr_array_unref);
    yajl_tree_free(call.body);
    return reply;
}

void api_reply_clear(struct api_reply *reply)
{
    g_string_free(reply->body, true);
    g_string_free(reply->allowed, true);
    g_free(reply->wanted_host);
}
