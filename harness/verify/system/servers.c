#include "harness/verify/system/servers.h"

#include "decoder/events/scalars.h"
#include "harness/servers/password.h"
#include "harness/servers/plugins.h"
#include "harness/system/files.h"
#include "harness/verify/model/settings/placeholders.h"

#include <unistd.h>

#define STANDBY_SLOT "walfault_standby"

static void add_pairs(GPtrArray *pairs, const char *const *texts)
{
    for (; *texts; texts++) {
        g_ptr_array_add(pairs, g_strndup(*texts, strcspn(*texts, "=")));
        g_ptr_array_add(pairs, g_strdup(strchr(*texts, '=') + 1));
    }
}

static GPtrArray *publisher_settings(const struct settings *settings, const char *const *more)
{
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pairs, g_strdup("logical_decoding_work_mem"));
    g_ptr_array_add(pairs, g_strdup("64kB"));
    add_pairs(pairs, settings->server_settings);
    for (; more && *more; more++)
        g_ptr_array_add(pairs, g_strdup(*more));
    return pairs;
}

static struct server *create(const struct servers *servers, struct server_plan plan, GError **error)
{
    plan.directory = servers->directory;
    plan.takes_plain_password = !servers->context->settings->require_scram;
    return server_create(servers->context->loop, servers->context->source, &plan, error);
}

static bool move_near_boundary(struct server *server, GError **error)
{
    const char *const arguments[] = { "pg_resetwal", "-f", "-e",
                                      "1",           "-l", "000000010000000F000000FF",
                                      ".",           NULL };
    g_autofree char *output = server_run(server, arguments, step_deadline(), error);
    return output != NULL;
}

static bool allow_plugin(struct server *server, const struct settings *settings, GError **error)
{
    return server_allow_plugin(server, settings->plugin) ||
           no_verdict(error,
                      "--plugin: the publisher cannot use an output plugin \"%s\"; is it "
                      "installed for PostgreSQL %d?",
                      settings->plugin, server->major);
}

bool servers_add_standby(struct servers *servers, GError **error)
{
    const char *const following[] = { "hot_standby_feedback", "on", "primary_slot_name",
                                      STANDBY_SLOT, NULL };
    g_autoptr(GPtrArray) settings = publisher_settings(servers->context->settings, following);
    return server_execute(servers->publisher,
                          "select pg_create_physical_replication_slot('" STANDBY_SLOT "', true)",
                          NULL, error) &&
           (servers->standby = create(servers,
                                      (struct server_plan){ "standby", .settings = settings,
                                                            .standby_of = servers->publisher },
                                      error)) &&
           server_start(servers->standby, step_deadline(), error);
}

/* Each start of the consumer logs in anew. */
static bool speed_up_logins(const struct servers *servers, struct server *server, GError **error)
{
    return !server || server->source->is_given || servers->context->settings->require_scram ||
           server_rehash_password(server, error);
}

static bool start_sink_server(struct servers *servers, unsigned needs, GError **error)
{
    const struct settings *settings = servers->context->settings;
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    if (needs & NEEDS_LAZY_SINK)
        add_pairs(pairs, (const char *[]){ "wal_writer_delay=10s", NULL });
    add_pairs(pairs, settings->sink_settings);
    servers->sink_server =
        create(servers, (struct server_plan){ "sink", .settings = pairs }, error);
    return servers->sink_server && server_start(servers->sink_server, step_deadline(), error);
}

static bool start_servers(struct servers *servers, unsigned needs, GError **error)
{
    static unsigned started;
    const struct settings *settings = servers->context->settings;
    servers->directory =
        g_strdup_printf("%s/%d-%u", servers->context->directory, getpid(), ++started);
    g_autoptr(GPtrArray) pairs = publisher_settings(settings, NULL);
    const struct server_plan publisher = { "publisher", .settings = pairs };
    if (!make_passable_directory(servers->directory, error) ||
        !(servers->publisher = create(servers, publisher, error)) ||
        ((needs & NEEDS_NEAR_BOUNDARY) && !move_near_boundary(servers->publisher, error)) ||
        !server_launch(servers->publisher, error))
        return false;
    if ((needs & NEEDS_SINK_SERVER) && !start_sink_server(servers, needs, error))
        return false;
    return server_wait_until_ready(servers->publisher, step_deadline(), error) &&
           allow_plugin(servers->publisher, settings, error) &&
           speed_up_logins(servers, servers->publisher, error) &&
           speed_up_logins(servers, servers->sink_server, error);
}

char *servers_fill_name(const struct servers *servers, const char *name, const char *trial)
{
    const struct login login = server_login(servers->publisher);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(values, "trial", (char *)trial);
    g_hash_table_insert(values, "database", (char *)login.database);
    g_hash_table_insert(values, "user", (char *)login.user);
    return placeholders_fill(name, values);
}

void servers_name_publication(struct servers *servers, const char *trial)
{
    g_free(servers->publication);
    servers->publication =
        servers_fill_name(servers, servers->context->settings->publication, trial);
}

bool servers_lengthen_timeout(struct servers *servers, GError **error)
{
    if (servers->context->source->is_given)
        return true;
    servers->has_other_settings = true;
    return server_execute(servers->publisher, builtin_long_timeout, NULL, error);
}

void servers_note_other_settings(struct servers *servers)
{
    servers->has_other_settings = true;
}

void servers_close_sessions(struct servers *servers)
{
    for (size_t i = 0; i < SESSION_COUNT; i++)
        g_clear_pointer(&servers->sessions[i], sql_free);
}

static void forget_tables(struct servers *servers)
{
    kept_tables_clear(&servers->publisher_tables);
    kept_tables_clear(&servers->sink_tables);
}

void servers_clear(struct servers *servers)
{
    servers_close_sessions(servers);
    g_clear_pointer(&servers->sink_server, server_free);
    g_clear_pointer(&servers->standby, server_free);
    g_clear_pointer(&servers->publisher, server_free);
    if (servers->directory && !servers->context->source->workspace->keep)
        remove_tree(servers->directory);
    g_clear_pointer(&servers->directory, g_free);
    g_clear_pointer(&servers->publication, g_free);
    forget_tables(servers);
}

static bool reset_servers(struct servers *servers)
{
    return (!servers->has_other_settings ||
            server_execute(servers->publisher, builtin_settings_reset, NULL, NULL)) &&
           server_reset(servers->publisher, &servers->publisher_tables) &&
           (!servers->sink_server || server_reset(servers->sink_server, &servers->sink_tables));
}

/* A new session is slow until it has read the catalog. The built-in workload leaves nothing behind
 * in one, unless a trial has ended inside a transaction. */
static bool can_keep_sessions(const struct servers *servers)
{
    bool can_keep = servers->publisher_tables.catalog;
    for (size_t i = 0; i < SESSION_COUNT; i++)
        can_keep &=
            !servers->sessions[i] || PQtransactionStatus(servers->sessions[i]->pg) == PQTRANS_IDLE;
    return can_keep;
}

bool servers_prepare(struct servers *servers, unsigned needs, GError **error)
{
    bool needs_own = needs & ~(NEEDS_SINK_SERVER | NEEDS_USUAL_TABLES);
    servers->needs_usual_tables = needs & NEEDS_USUAL_TABLES;
    if (!servers->needs_usual_tables)
        forget_tables(servers);
    if (!can_keep_sessions(servers))
        servers_close_sessions(servers);
    bool is_reused =
        servers->directory && !servers->are_used_up && !needs_own && reset_servers(servers);
    if (!is_reused)
        servers_clear(servers);
    bool is_ready = is_reused || start_servers(servers, needs, error);
    servers->are_used_up = needs_own || !is_ready;
    servers->has_other_settings = false;
    return is_ready;
}

struct sql *servers_session(struct servers *servers, unsigned number, GError **error)
{
    struct sql **session = &servers->sessions[number];
    if (*session && !sql_is_usable(*session))
        g_clear_pointer(session, sql_free);
    const struct login login = server_login(servers->publisher);
    if (!*session)
        *session = sql_connect(servers->context->loop, &login, step_deadline(), error);
    return *session;
}

struct question {
    struct server *server;
    const char *query;
    const char *parameters[2];
};

static bool is_affirmed(void *data)
{
    const struct question *question = data;
    return server_affirms(question->server, question->query, question->parameters, NULL);
}

bool server_await(struct server *server, const char *query, const char *parameter,
                  int64_t deadline_us)
{
    return loop_poll(server->loop, is_affirmed, &(struct question){ server, query, { parameter } },
                     deadline_us);
}

bool servers_sync_slots(struct servers *servers, GError **error)
{
    g_autoptr(PGresult) end =
        server_query(servers->publisher, "select pg_current_wal_flush_lsn()", NULL, error);
    if (!end)
        return false;
    if (!server_await(servers->standby,
                      "select pg_last_wal_replay_lsn() >= $1"
                      " and exists (select from pg_stat_wal_receiver where status = 'streaming')",
                      PQgetvalue(end, 0, 0), step_deadline()))
        return no_verdict(error, "the standby did not catch up with the publisher");
    return servers->standby->major < SLOT_SYNC_MAJOR ||
           server_execute(servers->standby, "select pg_sync_replication_slots()", NULL, error);
}

bool servers_fail_over(struct servers *servers, GError **error)
{
    struct server *old = servers->publisher;
    if (!servers_sync_slots(servers, error) || !server_request_stop(old, SHUTDOWN_IMMEDIATE, error))
        return false;
    loop_wait(servers->context->loop, server_has_stopped, old, step_deadline());
    servers_close_sessions(servers);
    servers->publisher = servers->standby;
    servers->standby = old;
    return server_execute(servers->publisher, "select pg_promote()", NULL, error);
}
