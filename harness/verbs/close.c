/* close: disconnects a named session, as a client does that goes away. */
#include "harness/verbs/verb.h"

static const struct key keys[] = {
    { "close", SHAPE_TEXT,
      .about = "Disconnects a session, and waits until the server has let go of what it held." },
    AT_KEY,
    { 0 },
};

struct departure {
    struct server *server;
    char pid[16];
};

/* Temporary slots can outlast the process's entry in pg_stat_activity. */
static bool has_left(void *context)
{
    const struct departure *departure = context;
    return server_affirms(
        departure->server,
        "select not exists (select from pg_stat_activity where pid = $1)"
        " and not exists (select from pg_replication_slots where active_pid = $1)",
        (const char *[]){ departure->pid, NULL }, NULL);
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct departure departure = { .server = step_server(stage, step) };
    struct sql *sql = stage_take_session(stage, departure.server, step->value->text);
    if (!sql)
        return bad_input(error, "the session \"%s\" is not open on the %s", step->value->text,
                         departure.server->name);
    g_snprintf(departure.pid, sizeof departure.pid, "%d", PQbackendPID(sql->pg));
    /* A server process that waits for a lock does not notice that its client has gone. */
    g_autoptr(PGresult) outcome = sql->busy ? sql_await(sql, 0) : NULL;
    bool is_blocked = sql->busy && !outcome;
    sql_free(sql);
    return is_blocked || loop_poll(stage->loop, has_left, &departure, step->deadline_us) ||
           fail(error, "the session's process %s is still there after %s", departure.pid,
                WITHIN(step));
}

const struct verb verb_close = { keys, run, .traits = VERB_NAMES_SESSION };
