#include "harness/servers/given/host.h"

#include "base/secrets.h"
#include "harness/system/ports.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t soon(void)
{
    return deadline_in(SECONDS(30));
}

/* Of several hosts, later connections have to find the one that this one found. */
static void learn_route(struct route *route, PGconn *pg)
{
    GString *conninfo = g_string_new(NULL);
    PQconninfoOption *options = PQconninfo(pg);
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (!g_str_equal(option->keyword, "service"))
            conninfo_append(conninfo, option->keyword, option->val);
    }
    PQconninfoFree(options);
    conninfo_append(conninfo, "host", PQhost(pg));
    conninfo_append(conninfo, "hostaddr", PQhostaddr(pg));
    conninfo_append(conninfo, "port", PQport(pg));
    route->conninfo = g_string_free(conninfo, false);
    /* The proxy needs TCP, and a server that has a Unix socket is on this machine. */
    route->host = g_strdup(*PQhostaddr(pg) ? PQhostaddr(pg) : "127.0.0.1");
    route->port = (uint16_t)strtoul(PQport(pg), NULL, 10);
}

static const char *option_value(const PQconninfoOption *options, const char *keyword)
{
    while (options && options->keyword && !g_str_equal(options->keyword, keyword))
        options++;
    return options ? options->val : NULL;
}

static char *file_or_default(const PQconninfoOption *options, const char *keyword,
                             const char *usual)
{
    const char *path = option_value(options, keyword);
    return path && *path ? g_strdup(path)
                         : g_build_filename(g_get_home_dir(), ".postgresql", usual, NULL);
}

/* The proxy cannot bind a channel, but it can refuse to go without one. */
static const char *choose_sslmode(PGconn *pg, const PQconninfoOption *options)
{
    const char *mode = PQsslInUse(pg) ? option_value(options, "sslmode") : "disable";
    bool is_optional = !g_strcmp0(mode, "allow") || !g_strcmp0(mode, "prefer");
    return is_optional && !g_strcmp0(option_value(options, "channel_binding"), "require")
               ? "require"
               : mode;
}

/* As libpq does, the proxy goes without a client certificate whose file does not exist. */
static bool learn_tls(struct host *host, PGconn *pg, GError **error)
{
    PQconninfoOption *options = PQconninfo(pg);
    g_autofree char *certificate = file_or_default(options, "sslcert", "postgresql.crt");
    g_autofree char *key = file_or_default(options, "sslkey", "postgresql.key");
    bool shows_certificate = access(certificate, F_OK) == 0 &&
                             g_strcmp0(option_value(options, "sslcertmode"), "disable") != 0;
    const struct upstream_tls_options wanted = {
        .sslmode = choose_sslmode(pg, options),
        .sslrootcert = option_value(options, "sslrootcert"),
        .sslcert = shows_certificate ? certificate : NULL,
        .sslkey = key,
        .sslpassword = option_value(options, "sslpassword"),
        .sslsni = option_value(options, "sslsni"),
        .host = PQhost(pg),
    };
    secret_add(wanted.sslpassword);
    host->tls = upstream_tls_new(&wanted, error);
    PQconninfoFree(options);
    return host->tls != NULL;
}

/* A server in a container with a published port sees us at the gateway, not on loopback. */
static char *find_our_address(PGconn *pg, const char *seen_as)
{
    int fd = reserve_port(seen_as);
    if (fd >= 0) {
        close(fd);
        return g_strdup(seen_as);
    }
    struct sockaddr_storage address = { 0 };
    socklen_t size = sizeof address;
    char text[NI_MAXHOST];
    bool is_tcp = getsockname(PQsocket(pg), (struct sockaddr *)&address, &size) == 0 &&
                  address.ss_family != AF_UNIX &&
                  getnameinfo((struct sockaddr *)&address, size, text, sizeof text, NULL, 0,
                              NI_NUMERICHOST) == 0;
    return g_strdup(is_tcp ? text : "127.0.0.1");
}

static bool inspect(struct host *host, GError **error)
{
    g_autofree char *query = g_strdup_printf(
        "set application_name = '" RUN_APPLICATION_PREFIX "%s';"
        "select set_config(name, '0', false) from pg_settings where name = 'idle_session_timeout';"
        "select current_setting('server_version'), host(inet_client_addr()), rolsuper,"
        "       rolsuper or rolcreatedb, pg_is_in_recovery()"
        " from pg_roles where rolname = current_user",
        host->run);
    g_autoptr(PGresult) result = sql_query(host->session, query, NULL, soon(), error);
    if (!result)
        return false;
    PGconn *pg = host->session->pg;
    learn_route(&host->route, pg);
    host->user = g_strdup(PQuser(pg));
    host->password = g_strdup(PQpass(pg));
    secret_add(host->password);
    host->database = g_strdup(PQdb(pg));
    host->version = g_strdup(PQgetvalue(result, 0, 0));
    host->our_address = find_our_address(pg, PQgetvalue(result, 0, 1));
    host->is_superuser = *PQgetvalue(result, 0, 2) == 't';
    if (*PQgetvalue(result, 0, 3) != 't')
        return no_verdict(error, "user %s may not create the scratch database; grant it CREATEDB",
                          host->user);
    if (*PQgetvalue(result, 0, 4) == 't')
        return no_verdict(error, "the server is a standby, where no scratch database can be made");
    return learn_tls(host, pg, error);
}

struct host *host_open(struct loop *loop, const char *flag, const char *dsn, GError **error)
{
    struct host *host = g_new(struct host, 1);
    *host = (struct host){ .flag = flag, .run = g_strdup_printf("%08x", g_random_int()) };
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) conninfo = conninfo_parse(dsn, &cause);
    if (conninfo && (host->session = sql_connect_dsn(loop, conninfo->str, soon(), &cause)) &&
        inspect(host, &cause))
        return host;
    bool is_usage = error_status(cause) == STATUS_BAD_INPUT;
    set_error(error, is_usage ? STATUS_BAD_INPUT : STATUS_NO_VERDICT, "%s: %s", flag,
              cause->message);
    host_free(host);
    return NULL;
}

void host_free(struct host *host)
{
    if (!host)
        return;
    sql_free(host->session);
    g_free(host->run);
    g_free(host->route.host);
    g_free(host->route.conninfo);
    upstream_tls_free(host->tls);
    g_free(host->user);
    g_free(host->password);
    g_free(host->database);
    g_free(host->version);
    g_free(host->our_address);
    g_free(host);
}

struct turn {
    const struct host *host;
    bool announced;
    GError *error;
};

/* Waiting inside the server would hold a snapshot, and that would hold up the other run. */
static bool has_turn(void *context)
{
    struct turn *turn = context;
    g_autoptr(PGresult) result =
        sql_query(turn->host->session, "select pg_try_advisory_lock(hashtext('walfault'), 0)", NULL,
                  soon(), &turn->error);
    if (!result || *PQgetvalue(result, 0, 0) == 't')
        return true;
    if (!turn->announced)
        fprintf(stderr, "Waiting for another run to finish with %s\n", turn->host->flag);
    turn->announced = true;
    return false;
}

bool host_await_turn(struct host *host, GError **error)
{
    struct turn turn = { .host = host };
    if (loop_poll(host->session->loop, has_turn, &turn, NEVER) && !turn.error)
        return true;
    g_autoptr(GError) cause = turn.error;
    return no_verdict(error, "%s: %s", host->flag, cause ? cause->message : "interrupted");
}

struct login host_login(const struct host *host, const char *database)
{
    return (struct login){
        .host = host->route.host,
        .port = host->route.port,
        .user = host->user,
        .password = host->password,
        .database = database,
        .application = "walfault",
        .route = &host->route,
    };
}

struct proxy *host_new_proxy(const struct host *host, struct loop *loop, struct rule_set *rules,
                             struct journal_sink sink)
{
    const struct address upstream = { host->route.host, host->route.port };
    struct proxy *proxy = proxy_new(loop->base, &upstream, rules, sink);
    proxy_set_tls(proxy, NULL, host->tls);
    return proxy;
}

bool host_is_behind(const struct host *host, struct sql *session)
{
    g_autofree char *query = g_strdup_printf(
        "select from pg_stat_activity where application_name = '" RUN_APPLICATION_PREFIX "%s'",
        host->run);
    g_autoptr(PGresult) result = sql_query(session, query, NULL, soon(), NULL);
    return result && PQntuples(result) > 0;
}
