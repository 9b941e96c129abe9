#include "harness/servers/given/scratch.h"

#include "harness/servers/undo.h"
#include "harness/system/processes/process.h"

/* A name is "walfault_", then the run, a random number and the checksum, of eight digits each. */
#define NAME_PATTERN "^walfault_[0-9a-f]{24}$"
enum { CHECKED_SIZE = sizeof "walfault_" - 1 + 16 };

static char *with_checksum(const char *name)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, CHECKED_SIZE);
    return g_strdup_printf("%.*s%.8s", CHECKED_SIZE, name, digest);
}

char *scratch_new_name(const struct host *host)
{
    g_autofree char *start = g_strdup_printf("walfault_%s%08x", host->run, g_random_int());
    return with_checksum(start);
}

/* A connection that interrupts do not affect. */
struct visit {
    struct loop loop;
    struct sql *sql;
    int64_t deadline_us;
};

static void visit_end(struct visit *visit)
{
    g_clear_pointer(&visit->sql, sql_free);
}

typedef struct visit Visit;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_end)

static bool visit_begin(struct visit *visit, const struct loop *loop, const struct host *host,
                        const char *database, GError **error)
{
    *visit = (struct visit){ uninterrupted(loop), NULL, deadline_in(SECONDS(60)) };
    const struct login login = host_login(host, database);
    visit->sql = sql_connect(&visit->loop, &login, visit->deadline_us, error);
    return visit->sql != NULL;
}

static bool visit_run(const struct visit *visit, const char *query, const char *const *parameters,
                      GError **error)
{
    return sql_run_generated(visit->sql, query, parameters, visit->deadline_us, error);
}

bool scratch_create(const struct loop *loop, const struct host *host, const char *name,
                    const GPtrArray *settings, GError **error)
{
    static const char create[] =
        "select format($$create database %I template template0 encoding 'UTF8'"
        "                lc_collate 'C' lc_ctype 'C'$$, $1::text),"
        "       format('revoke all on database %I from public', $1::text)";
    static const char set[] =
        "select format('alter database %I set %I = %L', $1::text, lower($2), $3::text)";
    g_auto(Visit) visit = { 0 };
    bool done = visit_begin(&visit, loop, host, host->database, error) &&
                visit_run(&visit, create, (const char *[]){ name, NULL }, error);
    for (guint i = 0; done && i < settings->len; i += 2) {
        const char *const parameters[] = { name, settings->pdata[i], settings->pdata[i + 1], NULL };
        done = visit_run(&visit, set, parameters, error);
    }
    return done;
}

static bool run_inside(const struct loop *loop, const struct host *host, const char *name,
                       const char *query, GError **error)
{
    g_auto(Visit) visit = { 0 };
    return visit_begin(&visit, loop, host, name, error) && visit_run(&visit, query, NULL, error);
}

bool scratch_hide_others(const struct loop *loop, const struct host *host, const char *name,
                         GError **error)
{
    /* Later views build on earlier ones. With pg_catalog named last, ours are found first. */
    static const char query[] =
        "select 'create schema walfault; set search_path = walfault, pg_catalog'"
        " union all select format('alter database %I set search_path = public, walfault,"
        "                          pg_catalog', current_database())"
        " union all select format('create view %1$I as select * from pg_catalog.%1$I where %2$s',"
        "                         name, filter) from (values"
        "  ('pg_stat_activity', $$datname = current_database()"
        "                         or backend_type = 'logical replication launcher'$$),"
        "  ('pg_stat_replication', 'pid in (select pid from pg_stat_activity)'),"
        "  ('pg_replication_slots', 'database = current_database()'),"
        "  ('pg_stat_replication_slots',"
        "   'slot_name in (select slot_name from pg_replication_slots)'),"
        "  ('pg_prepared_xacts', 'database = current_database()'),"
        "  ('pg_subscription',"
        "   'subdbid = (select oid from pg_database where datname = current_database())'),"
        "  ('pg_stat_subscription', 'subid in (select oid from pg_subscription)'),"
        "  ('pg_stat_subscription_stats', 'subid in (select oid from pg_subscription)'),"
        "  ('pg_replication_origin',"
        "   $$split_part(roname, '_', 2) in (select oid::text from pg_subscription)$$),"
        "  ('pg_replication_origin_status',"
        "   'local_id in (select roident from pg_replication_origin)')"
        " ) views (name, filter) where to_regclass(name) is not null";
    return run_inside(loop, host, name, query, error);
}

struct removal {
    const struct loop *loop;
    const struct host *host;
    const char *name;
    GError *error;
};

/* A session that is being ended may hold a slot or a lock for a moment more, so this is repeated.
 * The slots go first: they are what would harm the server if the rest failed. */
static bool is_removed(void *context)
{
    static const char end_sessions[] =
        "select format('select pg_terminate_backend(%s)', pid) from pg_stat_activity"
        " where datname = $1 and backend_type in ('client backend', 'walsender')";
    static const char drop_slots[] =
        "select format('select pg_drop_replication_slot(%L)', slot_name)"
        " from pg_replication_slots where database = $1";
    static const char drop_database[] =
        "select format('drop database if exists %I with (force)', $1::text)";
    struct removal *removal = context;
    const struct host *host = removal->host;
    const char *const name[] = { removal->name, NULL };
    g_clear_error(&removal->error);
    g_auto(Visit) visit = { 0 };
    if (!visit_begin(&visit, removal->loop, host, host->database, &removal->error))
        return true;
    visit_run(&visit, end_sessions, name, NULL);
    bool slots_are_gone = visit_run(&visit, drop_slots, name, &removal->error);
    run_inside(removal->loop, host, removal->name, UNDO_PREPARED_AND_SUBSCRIBED, NULL);
    return slots_are_gone && visit_run(&visit, drop_database, name, &removal->error);
}

bool scratch_drop(const struct loop *loop, const struct host *host, const char *name,
                  GError **error)
{
    struct loop calm = uninterrupted(loop);
    struct removal removal = { loop, host, name, NULL };
    loop_poll(&calm, is_removed, &removal, deadline_in(SECONDS(30)));
    g_autoptr(GError) cause = removal.error;
    return !cause || no_verdict(error, "%s: cannot drop the database %s, which may have slots: %s",
                                host->flag, name, cause->message);
}

bool scratch_sweep(const struct loop *loop, const struct host *host, GError **error)
{
    static const char query[] =
        "select datname from pg_database, substr(datname, 10, 8) as run"
        " where datname ~ '" NAME_PATTERN "' and pg_has_role(datdba, 'usage') and (run = $1"
        "   or not exists (select from pg_stat_activity"
        "                  where application_name = '" RUN_APPLICATION_PREFIX "' || run))";
    const char *const run[] = { host->run, NULL };
    g_auto(Visit) visit = { 0 };
    g_autoptr(PGresult) names = visit_begin(&visit, loop, host, host->database, error)
                                    ? sql_query(visit.sql, query, run, visit.deadline_us, error)
                                    : NULL;
    if (!names) {
        g_autoptr(GError) cause = error ? g_steal_pointer(error) : NULL;
        return no_verdict(error, "%s: cannot look for scratch databases to drop: %s", host->flag,
                          cause ? cause->message : "");
    }
    bool swept = true;
    for (int i = 0; i < PQntuples(names); i++) {
        const char *name = PQgetvalue(names, i, 0);
        g_autofree char *genuine = with_checksum(name);
        if (g_str_equal(name, genuine) && !scratch_drop(loop, host, name, swept ? error : NULL))
            swept = false;
    }
    return swept;
}
