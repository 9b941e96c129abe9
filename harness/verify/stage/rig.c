#include "harness/verify/stage/rig.h"

#include "decoder/events/scalars.h"
#include "harness/servers/plugins.h"
#include "harness/servers/undo.h"
#include "harness/system/files.h"
#include "harness/verify/sinks/sink.h"
#include "harness/verify/stage/tables.h"

#include <unistd.h>

#define OUR_SLOTS " from pg_replication_slots where database = current_database()"
#define STANDBY_SLOT "walfault_standby"

static GPtrArray *publisher_settings(const struct settings *settings, const char *const *more)
{
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pairs, g_strdup("logical_decoding_work_mem"));
    g_ptr_array_add(pairs, g_strdup("64kB"));
    for (const char *const *pair = settings->server_settings; *pair; pair++) {
        g_ptr_array_add(pairs, g_strndup(*pair, strcspn(*pair, "=")));
        g_ptr_array_add(pairs, g_strdup(strchr(*pair, '=') + 1));
    }
    for (; more && *more; more++)
        g_ptr_array_add(pairs, g_strdup(*more));
    return pairs;
}

static struct server *create(const struct rig *rig, struct server_plan plan, GError **error)
{
    plan.directory = rig->directory;
    plan.takes_plain_password = !rig->exam->settings->require_scram;
    return server_create(rig->exam->loop, rig->exam->source, &plan, error);
}

static bool move_near_boundary(struct server *server, GError **error)
{
    const char *const arguments[] = { "pg_resetwal", "-f", "-e",
                                      "1",           "-l", "000000010000000F000000FF",
                                      ".",           NULL };
    g_autofree char *output = server_run(server, arguments, rig_deadline(), error);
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

bool rig_add_standby(struct rig *rig, GError **error)
{
    const char *const following[] = { "hot_standby_feedback", "on", "primary_slot_name",
                                      STANDBY_SLOT, NULL };
    g_autoptr(GPtrArray) settings = publisher_settings(rig->exam->settings, following);
    return server_execute(rig->publisher,
                          "select pg_create_physical_replication_slot('" STANDBY_SLOT "', true)",
                          NULL, error) &&
           (rig->standby = create(rig,
                                  (struct server_plan){ "standby", .settings = settings,
                                                        .standby_of = rig->publisher },
                                  error)) &&
           server_start(rig->standby, rig_deadline(), error);
}

static bool start_servers(struct rig *rig, unsigned needs, GError **error)
{
    static unsigned started;
    const struct settings *settings = rig->exam->settings;
    rig->directory = g_strdup_printf("%s/%d-%u", rig->exam->directory, getpid(), ++started);
    g_autoptr(GPtrArray) pairs = publisher_settings(settings, NULL);
    const struct server_plan publisher = { "publisher", .settings = pairs };
    if (!make_passable_directory(rig->directory, error) ||
        !(rig->publisher = create(rig, publisher, error)) ||
        ((needs & RIG_NEAR_BOUNDARY) && !move_near_boundary(rig->publisher, error)) ||
        !server_launch(rig->publisher, error))
        return false;
    if (settings->sink->needs_server &&
        !((rig->sink_server = create(rig, (struct server_plan){ .name = "sink" }, error)) &&
          server_start(rig->sink_server, rig_deadline(), error)))
        return false;
    return server_wait_until_ready(rig->publisher, rig_deadline(), error) &&
           allow_plugin(rig->publisher, settings, error);
}

static void close_sessions(struct rig *rig)
{
    for (size_t i = 0; i < SESSION_COUNT; i++)
        g_clear_pointer(&rig->sessions[i], sql_free);
}

void rig_clear(struct rig *rig)
{
    close_sessions(rig);
    g_clear_pointer(&rig->sink_server, server_free);
    g_clear_pointer(&rig->standby, server_free);
    g_clear_pointer(&rig->publisher, server_free);
    if (rig->directory && !rig->exam->source->workspace->keep)
        remove_tree(rig->directory);
    g_clear_pointer(&rig->directory, g_free);
}

static bool has_dropped_slots(void *server)
{
    return server_execute(server,
                          "select case when active then pg_terminate_backend(active_pid)::text"
                          " else pg_drop_replication_slot(slot_name)::text end" OUR_SLOTS,
                          NULL, NULL) &&
           server_affirms(server, "select count(*) = 0" OUR_SLOTS, NULL, NULL);
}

bool rig_drop_slots(struct server *server, GError **error)
{
    return loop_poll(server->loop, has_dropped_slots, server, rig_deadline()) ||
           no_verdict(error, "a slot on the %s could not be dropped", server->name);
}

/* Whatever the user's schema or the consumer has made. Roles and origins belong to a whole cluster,
 * so they are dropped only where that is ours. */
static bool empty_database(struct server *server, GError **error)
{
    static const char users[] =
        "select format('select pg_terminate_backend(%s)', pid) from pg_stat_activity"
        "  where datname = current_database() and usename = current_user"
        "  and backend_type in ('client backend', 'walsender') and application_name <> 'walfault'"
        " union all " UNDO_PREPARED_AND_SUBSCRIBED;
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
    return server_run_generated(server, users, NULL, error) && rig_drop_slots(server, error) &&
           server_run_generated(server, objects, is_ours, error);
}

bool rig_prepare(struct rig *rig, unsigned needs, GError **error)
{
    close_sessions(rig);
    bool is_reused = rig->directory && !rig->is_spent && !needs &&
                     empty_database(rig->publisher, NULL) &&
                     (!rig->sink_server || empty_database(rig->sink_server, NULL));
    if (!is_reused)
        rig_clear(rig);
    bool is_ready = is_reused || start_servers(rig, needs, error);
    rig->is_spent = needs || !is_ready;
    return is_ready;
}

struct sql *rig_session(struct rig *rig, unsigned number, GError **error)
{
    struct sql **session = &rig->sessions[number];
    if (*session && !sql_is_usable(*session))
        g_clear_pointer(session, sql_free);
    const struct login login = server_login(rig->publisher);
    if (!*session)
        *session = sql_connect(rig->exam->loop, &login, rig_deadline(), error);
    return *session;
}

struct replay_goal {
    struct server *standby;
    const char *lsn;
};

static bool has_replayed(void *context)
{
    const struct replay_goal *goal = context;
    return server_affirms(
        goal->standby,
        "select pg_last_wal_replay_lsn() >= $1"
        " and exists (select from pg_stat_wal_receiver where status = 'streaming')",
        (const char *[]){ goal->lsn, NULL }, NULL);
}

bool rig_sync_slots(struct rig *rig, GError **error)
{
    g_autoptr(PGresult) end =
        server_query(rig->publisher, "select pg_current_wal_flush_lsn()", NULL, error);
    if (!end)
        return false;
    struct replay_goal goal = { rig->standby, PQgetvalue(end, 0, 0) };
    if (!loop_poll(rig->exam->loop, has_replayed, &goal, rig_deadline()))
        return no_verdict(error, "the standby did not catch up with the publisher");
    return rig->standby->major < SLOT_SYNC_MAJOR ||
           server_execute(rig->standby, "select pg_sync_replication_slots()", NULL, error);
}

bool rig_fail_over(struct rig *rig, GError **error)
{
    struct server *old = rig->publisher;
    if (!rig_sync_slots(rig, error) || !server_request_stop(old, SHUTDOWN_IMMEDIATE, error))
        return false;
    loop_wait(rig->exam->loop, server_has_stopped, old, rig_deadline());
    close_sessions(rig);
    rig->publisher = rig->standby;
    rig->standby = old;
    return server_execute(rig->publisher, "select pg_promote()", NULL, error);
}
