/* Servers that were given by --publisher and --subscriber. To the harness, each scratch database on
 * one of them is a server. */
#include "harness/servers/given/fitness.h"
#include "harness/servers/given/scratch.h"
#include "harness/servers/kind.h"
#include "harness/servers/versions.h"

struct hosts {
    struct host *publisher;
    struct host *subscriber; /* may be NULL */
};

struct tenancy {
    const struct host *host;
    char *name;
};

static bool check_through(const struct host *host, uint16_t proxy_port, GError **error)
{
    struct login login = host_login(host, host->database);
    login.host = "127.0.0.1";
    login.port = proxy_port;
    login.replication = true;
    g_autoptr(GError) cause = NULL;
    int64_t deadline_us = deadline_in(SECONDS(30));
    g_autoptr(Sql) sql = sql_connect(host->session->loop, &login, deadline_us, &cause);
    if (!sql)
        return no_verdict(error,
                          "--publisher: it takes no replication connection through a proxy: %s",
                          cause->message);
    return host_is_behind(host, sql) ||
           no_verdict(error, "--publisher: another server answers at %s:%u; name the host",
                      host->route.host, host->route.port);
}

/* Connects as a consumer will. */
static bool check_publisher(const struct host *host, GError **error)
{
    struct rule_set *rules = rule_set_new(0);
    struct proxy *proxy = host_new_proxy(host, host->session->loop, rules, silent_journal());
    struct address address = { "127.0.0.1", 0 };
    bool works = proxy_listen(proxy, &address, error) && check_through(host, address.port, error);
    proxy_free(proxy);
    rule_set_free(rules);
    return works;
}

static bool check_wal_level(const struct host *host, GError **error)
{
    g_autoptr(PGresult) level =
        sql_query(host->session, "show wal_level", NULL, deadline_in(SECONDS(30)), NULL);
    const char *text = level ? PQgetvalue(level, 0, 0) : "unknown";
    return wal_level_allows_slots(text, PQserverVersion(host->session->pg) / 10000) ||
           no_verdict(error, "--publisher: its wal_level is %s; start it with -c wal_level=logical",
                      text);
}

static bool open_subscriber(struct source_set *set, const char *dsn, GError **error)
{
    struct hosts *hosts = set->state;
    struct host *host = hosts->subscriber = host_open(set->loop, "--subscriber", dsn, error);
    if (host && host_is_behind(hosts->publisher, host->session))
        return bad_input(error, "--publisher and --subscriber are the same server, where creating "
                                "a subscription would wait for itself; give two servers");
    return host != NULL;
}

static bool take_over(struct source_set *set, struct host *host, GError **error)
{
    return !host || (host_await_turn(host, error) && scratch_sweep(set->loop, host, error));
}

static bool open_hosts(struct source_set *set, const struct source_request *request, GError **error)
{
    struct hosts *hosts = set->state = g_new0(struct hosts, 1);
    if (!(hosts->publisher = host_open(set->loop, "--publisher", request->publisher, error)) ||
        (request->subscriber && !open_subscriber(set, request->subscriber, error)))
        return false;
    const struct route *route = &hosts->publisher->route;
    g_autofree char *address = address_format(&(struct address){ route->host, route->port });
    struct source *source = source_add(set, set->sources, address);
    if (hosts->subscriber) {
        g_free(source->proxy_host);
        source->proxy_host = g_strdup(hosts->subscriber->our_address);
    }
    return source_set_version(source, hosts->publisher->version, error) &&
           check_wal_level(hosts->publisher, error) && take_over(set, hosts->publisher, error) &&
           take_over(set, hosts->subscriber, error);
}

static bool check_hosts(struct source_set *set, GError **error)
{
    return check_publisher(((struct hosts *)set->state)->publisher, error);
}

/* What a worker could not drop, as when it was killed, goes now. */
static bool close_hosts(struct source_set *set, GError **error)
{
    struct hosts *hosts = set->state;
    struct host *const both[] = { hosts->subscriber, hosts->publisher };
    bool swept = true;
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        if (both[i] && !scratch_sweep(set->loop, both[i], swept ? error : NULL))
            swept = false;
        host_free(both[i]);
    }
    g_free(hosts);
    return swept;
}

static const struct host *find_host(const struct hosts *hosts, const char *name, GError **error)
{
    if (g_str_equal(name, "publisher"))
        return hosts->publisher;
    bool is_second = g_str_equal(name, "subscriber") || g_str_equal(name, "sink");
    if (is_second && hosts->subscriber)
        return hosts->subscriber;
    if (is_second)
        (void)set_skip(error, "needs a second server; give one with --subscriber");
    else
        (void)set_skip(error, "needs a server \"%s\" besides the given ones", name);
    return NULL;
}

static GPtrArray *default_settings(const struct host *host)
{
    /* Those for superusers keep a subscription's password out of the server's log. */
    static const struct {
        char *name;
        char *value;
        bool needs_superuser;
    } defaults[] = {
        { "timezone", "UTC", false },
        { "datestyle", "ISO", false },
        { "log_statement", "none", true },
        { "log_min_duration_statement", "-1", true },
        { "log_min_error_statement", "panic", true },
    };
    GPtrArray *settings = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        if (host->is_superuser || !defaults[i].needs_superuser) {
            g_ptr_array_add(settings, defaults[i].name);
            g_ptr_array_add(settings, defaults[i].value);
        }
    }
    return settings;
}

static bool make_scratch(struct server *server, const struct host *host,
                         const struct server_plan *plan, GError **error)
{
    g_autoptr(GPtrArray) settings = default_settings(host);
    if (!fitness_check(server->loop, host, plan, settings, error))
        return false;
    struct tenancy *tenancy = server->state = g_new(struct tenancy, 1);
    *tenancy = (struct tenancy){ host, scratch_new_name(host) };
    server->login = host_login(host, tenancy->name);
    server->host = g_strdup(server->login.host);
    server->port = server->login.port;
    server->major = PQserverVersion(host->session->pg) / 10000;
    return scratch_create(server->loop, host, tenancy->name, settings, error) &&
           (!plan->script || scratch_hide_others(server->loop, host, tenancy->name, error));
}

/* An SQL error here says nothing about what is being tested. */
static bool claim_scratch(struct server *server, const struct server_plan *plan, GError **error)
{
    const struct host *host = find_host(server->source->set->state, plan->name, error);
    if (!host)
        return false;
    g_autoptr(GError) cause = NULL;
    if (make_scratch(server, host, plan, &cause))
        return true;
    if (error_is_skip(cause))
        return set_skip(error, "%s", cause->message);
    return no_verdict(error, "cannot set up a scratch database on the given %s: %s", plan->name,
                      cause->message);
}

/* A failure is tried again, and reported, when the hosts are closed. */
static void release_scratch(struct server *server)
{
    struct tenancy *tenancy = server->state;
    scratch_drop(server->loop, tenancy->host, tenancy->name, NULL);
    g_free(tenancy->name);
    g_free(tenancy);
}

static struct proxy *new_proxy(const struct server *server, struct rule_set *rules,
                               struct journal_sink sink)
{
    return host_new_proxy(((struct tenancy *)server->state)->host, server->loop, rules, sink);
}

const struct source_kind kind_given = {
    .open = open_hosts,
    .prepare = check_hosts,
    .close = close_hosts,
    .claim = claim_scratch,
    .release = release_scratch,
    .new_proxy = new_proxy,
};
