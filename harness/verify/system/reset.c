#include "harness/verify/system/reset.h"

#include "harness/servers/undo.h"
#include "harness/verify/system/tables.h"

#define OUR_SLOTS " from pg_replication_slots where database = current_database()"
#define USERS(catalog) " union all select xmin from " catalog " where oid >= 16384"

static bool has_dropped_slots(void *server)
{
    return server_execute(server,
                          "select case when active then pg_terminate_backend(active_pid)::text"
                          " else pg_drop_replication_slot(slot_name)::text end" OUR_SLOTS,
                          NULL, NULL) &&
           server_affirms(server, "select count(*) = 0" OUR_SLOTS, NULL, NULL);
}

bool server_drop_slots(struct server *server, GError **error)
{
    return loop_poll(server->loop, has_dropped_slots, server, deadline_in(SECONDS(120))) ||
           no_verdict(error, "a slot on the %s could not be dropped", server->name);
}

static bool end_sessions(struct server *server)
{
    static const char users[] =
        "select format('select pg_terminate_backend(%s)', pid) from pg_stat_activity"
        "  where datname = current_database() and usename = current_user"
        "  and backend_type in ('client backend', 'walsender') and application_name <> 'walfault'"
        " union all " UNDO_PREPARED_AND_SUBSCRIBED;
    return server_run_generated(server, users, NULL, NULL) && server_drop_slots(server, NULL);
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

/* Its first column differs after any change to what a consumer could find there, and also once a
 * table has grown large, since it stays slow to read after it is emptied. */
static PGresult *digest_catalog(struct server *server)
{
    /* clang-format off */
    static const char query[] =
        "select count(*) || ' ' || sum(xmin::text::bigint), (select max(oid) from pg_class) from ("
        " select xmin from pg_namespace where " OWN_SCHEMA
        USERS("pg_class") USERS("pg_type") USERS("pg_proc") USERS("pg_trigger")
        USERS("pg_constraint") USERS("pg_publication") USERS("pg_publication_rel")
        USERS("pg_event_trigger")
        USERS("pg_class") " and relkind = 'r' and pg_relation_size(oid) > 500000"
        " union all select xmin from pg_attribute where attrelid >= 16384"
        " union all select xmin from pg_replication_origin"
        " union all select oid::text::xid from pg_roles) catalog";
    /* clang-format on */
    return server_query(server, query, NULL, NULL);
}

void kept_tables_clear(struct kept_tables *kept)
{
    g_free(kept->catalog);
    g_free(kept->last_oid);
    *kept = (struct kept_tables){ 0 };
}

void kept_tables_note(struct kept_tables *kept, struct server *server)
{
    g_autoptr(PGresult) digest = digest_catalog(server);
    kept_tables_clear(kept);
    if (digest)
        *kept = (struct kept_tables){ .catalog = g_strdup(PQgetvalue(digest, 0, 0)),
                                      .last_oid = g_strdup(PQgetvalue(digest, 0, 1)) };
}

/* Most consumers add a table for their position, and nothing else. */
static bool drop_newer_tables(struct server *server, const char *last_oid)
{
    return server_run_generated(server,
                                "select format('drop table if exists %s cascade', oid::regclass)"
                                " from pg_class where oid > $1 and relkind = 'r'"
                                " and relpersistence <> 't'",
                                (const char *[]){ last_oid, NULL }, NULL);
}

bool server_reset(struct server *server, struct kept_tables *kept)
{
    if (!end_sessions(server))
        return false;
    g_autoptr(PGresult) digest =
        kept->catalog && drop_newer_tables(server, kept->last_oid) ? digest_catalog(server) : NULL;
    kept->are_there = digest && g_str_equal(PQgetvalue(digest, 0, 0), kept->catalog) &&
                      tables_copy(NULL, server, NULL);
    if (kept->are_there)
        return true;
    kept_tables_clear(kept);
    return drop_objects(server);
}
