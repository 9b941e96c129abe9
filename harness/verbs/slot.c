/* slot: creates a logical replication slot, on a primary or on a standby. */
#include "harness/verbs/support/snapshot.h"

static const struct key keys[] = {
    { "slot", SHAPE_TEXT, .about = "Creates a logical replication slot." },
    AT_KEY,
    { "plugin", SHAPE_TEXT, .about = "Its output plugin. By default, pgoutput." },
    { "two_phase", SHAPE_TEXT, check_boolean, .about = "Decodes transactions at PREPARE." },
    { "failover", SHAPE_TEXT, check_boolean,
      .about = "Standbys may synchronise it. Needs PostgreSQL 17." },
    { 0 },
};

enum { FAILOVER_MAJOR = 17 };

static void send_creation(struct sql *sql, const struct step *step)
{
    const char *plugin = node_get_text(step->map, "plugin");
    const char *parameters[] = { step->value->text, plugin ? plugin : "pgoutput",
                                 get_flag(step->map, "two_phase") ? "true" : "false", NULL };
    sql_send(sql,
             get_flag(step->map, "failover")
                 ? "select pg_create_logical_replication_slot($1, $2, false, $3, true)"
                 : "select pg_create_logical_replication_slot($1, $2, false, $3)",
             parameters);
}

static bool refuse_version(const struct server *server, const char *feature, int major,
                           GError **error)
{
    return fail(error,
                "cannot create the slot: %s needs PostgreSQL %d, and the %s is %d; to skip older "
                "versions, write requires: {postgres: \">=%d\"}",
                feature, major, server->name, server->major, major);
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct server *server = step_server(stage, step);
    if (get_flag(step->map, "failover") && server->major < FAILOVER_MAJOR)
        return refuse_version(server, "\"failover:\"", FAILOVER_MAJOR, error);
    if (server->major < STANDBY_DECODING_MAJOR && server_followed(server))
        return refuse_version(server, "decoding on a standby", STANDBY_DECODING_MAJOR, error);
    struct sql *sql = stage_session(stage, server, "slot", step->deadline_us, error);
    if (!sql)
        return false;
    send_creation(sql, step);
    g_autoptr(PGresult) outcome = await_with_snapshots(stage, server, sql, step->deadline_us);
    if (!outcome)
        return fail(error,
                    "cannot create the slot: no answer within %s; creating one waits for every "
                    "open transaction that has written",
                    WITHIN(step));
    g_autofree char *problem = sql_error_code(outcome) ? sql_error_text(outcome) : NULL;
    return !problem || fail(error, "cannot create the slot: %s", problem);
}

const struct verb verb_slot = { keys, .run = run };
