#include "harness/verify/system/servers.h"

#include "decoder/events/scalars.h"
#include "harness/servers/plugins.h"
#include "harness/servers/undo.h"
#include "harness/system/files.h"
#include "harness/verify/model/settings/placeholders.h"
#include "harness/verify/system/tables.h"

#include <unistd.h>

#define OUR_SLOTS " from pg_replication_slots where database = current_database()"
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

static bool start_sink_server(struct servers *servers, unsigned needs, GError **error)
{
    const struct settings *settings = servers->context->settings;
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    add_pairs(pairs,
              (const char *[]){ needs & NEEDS_LAZY_SINK ? "wal_writer_delay=10s" : NULL, NULL });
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
           allow_plugin(servers->publisher, settings, error);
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

void servers_note_other_settings(struct servers *servers)
{
    servers->has_other_settings = true;
}

void servers_close_sessions(struct servers *servers)
{
    for (size_t i = 0; i < SESSION_COUNT; i++)
        g_clear_pointer(&servers->sessions[i], sql_free);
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
    g_clear_pointer(&servers->catalog, g_free);
}

static bool has_dropped_slots(void *server)
{
    return server_execute(server,
                          "select case when active then pg_terminate_backend(active_pid)::text"
                          " else pg_drop_replication_slot(slot_name)::text end" OUR_SLOTS,
                          NULL, NULL) &&
           server_affirms(server, "select count(*) = 0" OUR_SLOTS, NULL, NULL);
}

bool servers_drop_slots(struct server *server, GError **error)
{
    return loop_poll(server->loop, has_dropped_slots, server, step_deadline()) ||
           no_verdict(error, "a slot on the %s could not be dropped", server->name);
}

static bool end_sessions(struct server *server)
{
    static const char users[] =
        "select format('select pg_terminate_backend(%s)', pid) from pg_stat_activity"
        "  where datname = current_database() and usename = current_user"
        "  and backend_type in ('client backend', 'walsender') and application_name <> 'walfault'"
        " union all " UNDO_PREPARED_AND_SUBSCRIBED;
    return server_run_generated(server, users, NULL, NULL) && servers_drop_slots(server, NULL);
}

/* Whatever the user's schema or the consumer has made. Roles and origins belong to a whole cluster,
 * so they are dropped only where that is ours. */
static bool drop_objects(struct server *server)
{
    static const char objects[] =
        "select format('drop event trigger %I', evtname) from pg_event_trigger"
        " union all select format('drop publication %I', pubname) from pg_publication"
        " union all select format('drop schema if exists %I cascade', nspname) from pg_namespace"
        "  where " OWN_SCHEMA " union all select 'create schema public'"
        " union all select format('select pg_replication_origin_drop(%L)', roname)"
        "  from pg_replication_origin where $1"
        " union all select format('drop owned by %1$I; drop role %1$I', rolname) from pg_roles"
        "  where $1 and oid >= 16384 and rolname <> current_user";
    const char *const is_ours[] = { server->source->is_given ? "false" : "true", NULL };
    return server_run_generated(server, objects, is_ours, NULL);
}

/* It differs after any change to what a consumer could find there. */
static char *digest_catalog(struct server *server)
{
#define USERS(catalog) " union all select xmin from " catalog " where oid >= 16384"
    g_autoptr(PGresult) result = server_query(
        server,
        "select count(*) || ' ' || sum(xmin::text::bigint) from (select xmin from pg_namespace "
        "where " OWN_SCHEMA USERS("pg_class") USERS("pg_type") USERS("pg_proc") USERS("pg_trigger")
            USERS("pg_constraint") USERS("pg_publication") USERS("pg_publication_rel")
                USERS("pg_event_trigger") " union all select xmin from pg_attribute where attrelid "
                                          ">= 16384"
                                          " union all select xmin from pg_replication_origin"
                                          " union all select oid::text::xid from pg_roles) catalog",
        NULL, NULL);
    return result ? g_strdup(PQgetvalue(result, 0, 0)) : NULL;
}

void servers_note_tables(struct servers *servers)
{
    if (servers->needs_usual_tables)
        servers->catalog = digest_catalog(servers->publisher);
}

/* Making the tables anew takes the server longer than most of a trial does. */
static bool empty_publisher(struct servers *servers)
{
    struct server *publisher = servers->publisher;
    if (!end_sessions(publisher) ||
        (servers->has_other_settings &&
         !server_execute(publisher, builtin_settings_reset, NULL, NULL)))
        return false;
    g_autofree char *catalog =
        servers->needs_usual_tables && servers->catalog ? digest_catalog(publisher) : NULL;
    servers->has_tables =
        catalog && g_str_equal(catalog, servers->catalog) && tables_copy(NULL, publisher, NULL);
    if (servers->has_tables)
        return true;
    g_clear_pointer(&servers->catalog, g_free);
    return drop_objects(publisher);
}

bool servers_prepare(struct servers *servers, unsigned needs, GError **error)
{
    bool needs_own = needs & ~(NEEDS_SINK_SERVER | NEEDS_USUAL_TABLES);
    servers_close_sessions(servers);
    servers->needs_usual_tables = needs & NEEDS_USUAL_TABLES;
    servers->has_tables = false;
    bool is_reused = servers->directory && !servers->are_used_up && !needs_own &&
                     empty_publisher(servers) &&
                     (!servers->sink_server ||
                      (end_sessions(servers->sink_server) && drop_objects(servers->sink_server)));
    if (!is_reused)
        servers_clear(servers);
    bool is_ready = is_reused || start_servers(servers, needs, error);
    servers->has_tables &= is_reused;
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
