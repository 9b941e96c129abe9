/* slot: creates a logical replication slot on the publisher. */
#include "harness/verbs/verb.h"

static const struct key keys[] = {
    { "slot", SHAPE_TEXT, .about = "Creates a logical replication slot on the publisher." },
    { "plugin", SHAPE_TEXT, .about = "Its output plugin. By default, pgoutput." },
    { "two_phase", SHAPE_TEXT, check_boolean, .about = "Decodes transactions at PREPARE." },
    { 0 },
};

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    const char *plugin = node_get_text(step->map, "plugin");
    const char *parameters[] = { step->value->text, plugin ? plugin : "pgoutput",
                                 get_flag(step->map, "two_phase") ? "true" : "false", NULL };
    struct sql *sql = stage_session(stage, stage->publisher, "slot", step->deadline_us, error);
    if (!sql)
        return false;
    g_autoptr(PGresult) result =
        sql_query(sql, "select pg_create_logical_replication_slot($1, $2, false, $3)", parameters,
                  step->deadline_us, error);
    if (result)
        return true;
    g_prefix_error(error, "cannot create the slot: ");
    if (sql->busy)
        error_append(error, "; creating one waits for every open transaction that has written");
    return false;
}

const struct verb verb_slot = { keys, .run = run };
