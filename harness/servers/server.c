#include "harness/servers/server.h"

#include "harness/servers/cluster/cluster.h"
#include "harness/servers/cluster/standby.h"

#include <signal.h>

bool is_setting_name(const char *name)
{
    return g_regex_match_simple("^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)?\\z", name, G_REGEX_RAW, 0);
}

struct server *server_claim(struct loop *loop, const struct source *source,
                            const struct server_plan *plan, GError **error)
{
    g_autoptr(Server) server = g_new(struct server, 1);
    *server = (struct server){
        .loop = loop,
        .source = source,
        .major = source->major,
        .name = g_strdup(plan->name),
        .primary = plan->standby_of,
        .login = { .user = "postgres",
                   .password = source->set->password,
                   .database = "postgres",
                   .application = "walfault" },
    };
    g_autofree char *log_path = g_strdup_printf("%s/%s.log", plan->directory, plan->name);
    if (!(server->log = log_file_new(log_path, error)) || !source->kind->claim(server, plan, error))
        return NULL;
    server->login.host = server->host;
    server->login.port = server->port;
    return g_steal_pointer(&server);
}

struct server *server_create(struct loop *loop, const struct source *source,
                             const struct server_plan *plan, GError **error)
{
    if (!(source = source_of_version(source, plan->version, error)))
        return NULL;
    g_autoptr(Server) server = server_claim(loop, source, plan, error);
    bool created = server && (source->is_given || cluster_create(server, plan, error));
    return created ? g_steal_pointer(&server) : NULL;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    g_clear_pointer(&server->monitor, sql_free);
    process_stop(&server->process, server->loop, SIGQUIT);
    feed_free(server->feed);
    if (server->state)
        server->source->kind->release(server);
    log_file_free(server->log);
    g_free(server->name);
    g_free(server->data);
    g_free(server->host);
    g_free(server);
}

bool server_launch(struct server *server, GError **error)
{
    return server->source->is_given || cluster_launch(server, error);
}

bool server_wait_until_ready(struct server *server, int64_t deadline_us, GError **error)
{
    return server->source->is_given || cluster_wait_until_ready(server, deadline_us, error);
}

bool server_start(struct server *server, int64_t deadline_us, GError **error)
{
    return server_launch(server, error) && server_wait_until_ready(server, deadline_us, error);
}

bool server_request_stop(struct server *server, enum shutdown_mode mode, GError **error)
{
    if (server->source->is_given)
        return set_skip(error, "the %s is a given server, which is never stopped", server->name);
    g_clear_pointer(&server->monitor, sql_free);
    process_signal(&server->process, mode == SHUTDOWN_FAST ? SIGINT : SIGQUIT);
    return true;
}

bool server_has_stopped(void *context)
{
    struct server *server = context;
    return !server->source->is_given && process_has_exited(&server->process);
}

char *server_run(struct server *server, const char *const *arguments, int64_t deadline_us,
                 GError **error)
{
    if (!server->source->is_given)
        return cluster_run(server, arguments, server->data, deadline_us, error);
    (void)set_skip(error, "%s cannot be run on a given server", arguments[0]);
    return NULL;
}

struct login server_login(const struct server *server)
{
    return server->login;
}

static void ignore_note(void *context G_GNUC_UNUSED, const char *line G_GNUC_UNUSED)
{
}

struct journal_sink silent_journal(void)
{
    return (struct journal_sink){ .note = ignore_note };
}

struct proxy *server_new_proxy(const struct server *server, struct rule_set *rules,
                               struct journal_sink sink, GError **error G_GNUC_UNUSED)
{
    if (server->source->kind->new_proxy)
        return server->source->kind->new_proxy(server, rules, sink);
    return proxy_new(server->loop->base, &(struct address){ server->host, server->port }, rules,
                     sink);
}

char *server_conninfo(const struct server *server, uint16_t proxy_port)
{
    GString *conninfo = g_string_new(NULL);
    conninfo_append(conninfo, "host", server->source->proxy_host);
    g_string_append_printf(conninfo, " port=%u", proxy_port);
    conninfo_append(conninfo, "user", server->login.user);
    conninfo_append(conninfo, "dbname", server->login.database);
    if (server->source->is_given)
        conninfo_append(conninfo, "password", server->login.password);
    return g_string_free(conninfo, false);
}
