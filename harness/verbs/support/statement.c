#include "harness/verbs/support/statement.h"

#include "harness/verbs/support/rows.h"
#include "harness/verbs/support/snapshot.h"

bool check_one_claim(const struct step *step, GError **error)
{
    bool has_result = node_get(step->map, "returns") || node_get(step->map, "save");
    int claims =
        has_result + (node_get(step->map, "fails") != NULL) + get_flag(step->map, "blocks");
    return claims <= 1 ||
           bad_input(error, "a statement either has a result, or fails, or blocks; choose one");
}

/* Returns what a backend is waiting for if that is another session or a standby, or NULL. It is
 * found by its pid or as the walsender of an application; the other is empty. */
static char *find_obstacle_on(struct server *server, const char *pid, const char *application)
{
    g_autoptr(PGresult) result = server_query(
        server,
        "select wait_event_type || '/' || wait_event from pg_stat_activity"
        " where (pid::text = $1"
        "        or backend_type = 'walsender' and application_name = nullif($2, '')::name)"
        " and (wait_event_type = 'Lock' and pg_blocking_pids(pid) <> '{}'"
        "      or wait_event in ('SyncRep', 'SafeSnapshot'))",
        (const char *[]){ pid, application, NULL }, NULL);
    return result && PQntuples(result) ? g_strdup(PQgetvalue(result, 0, 0)) : NULL;
}

static char *find_obstacle(const struct statement *statement)
{
    g_autofree char *pid = g_strdup_printf("%d", PQbackendPID(statement->sql->pg));
    char *obstacle = find_obstacle_on(statement->server, pid, "");
    return obstacle || !statement->peer
               ? obstacle
               : find_obstacle_on(statement->peer, "", statement->step->value->text);
}

static PGresult *await_outcome(const struct statement *statement, const char *expected,
                               GError **error)
{
    int64_t deadline_us = statement->step->deadline_us;
    PGresult *outcome = statement->peer ? await_with_snapshots(statement->stage, statement->peer,
                                                               statement->sql, deadline_us)
                                        : sql_await(statement->sql, deadline_us);
    if (outcome)
        return outcome;
    g_autofree char *obstacle = find_obstacle(statement);
    g_autofree char *got =
        g_strdup_printf("no answer within %s%s%s", WITHIN(statement->step),
                        obstacle ? "; it waits on " : "", obstacle ? obstacle : "");
    mismatch(error, expected, got);
    return NULL;
}

static bool reject_outcome(const PGresult *outcome, const char *expected, GError **error)
{
    g_autofree char *got = describe_result(outcome);
    return mismatch(error, expected, got);
}

bool statement_await_success(const struct statement *statement, const char *expected,
                             GError **error)
{
    g_autoptr(PGresult) outcome = await_outcome(statement, expected, error);
    return outcome && (!sql_error_code(outcome) || reject_outcome(outcome, expected, error));
}

bool statement_connect(struct statement *statement, GError **error)
{
    const struct step *step = statement->step;
    const char *name = node_get_text(step->map, "session");
    /* Left in the main session, a blocked statement would hold up every later step. And the main
     * session may be in a transaction, where a subscription cannot be created. */
    g_autofree char *fallback = get_flag(step->map, "blocks")
                                    ? g_strdup_printf("line %u", step->map->line)
                                    : g_strdup(statement->peer ? "subscribe" : "main");
    statement->sql =
        stage_session_in(statement->stage, statement->server, node_get_text(step->map, "database"),
                         name ? name : fallback, step->deadline_us, error);
    return statement->sql && (!statement->sql->busy ||
                              statement_await_success(
                                  statement, "the session's blocked statement to succeed", error));
}

static bool has_blocked_or_ended(void *context)
{
    struct statement *statement = context;
    if ((statement->outcome = sql_await(statement->sql, 0)))
        return true;
    g_autofree char *obstacle = find_obstacle(statement);
    return obstacle != NULL;
}

static bool await_block(struct statement *statement, GError **error)
{
    const char *expected = "the statement to block";
    if (!loop_poll(statement->stage->loop, has_blocked_or_ended, statement,
                   statement->step->deadline_us))
        return mismatch(error, expected, "it is still running, and waits for no other session");
    g_autoptr(PGresult) outcome = g_steal_pointer(&statement->outcome);
    return !outcome || reject_outcome(outcome, expected, error);
}

static bool await_claim(const struct statement *statement, GError **error)
{
    const char *refusal = node_get_text(statement->step->map, "fails");
    const struct node *rows = node_get(statement->step->map, "returns");
    g_autofree char *expected = refusal ? describe_refusal(refusal)
                                : rows  ? describe_expected_rows(rows)
                                        : g_strdup("success");
    g_autoptr(PGresult) outcome = await_outcome(statement, expected, error);
    if (!outcome)
        return false;
    g_autofree char *problem = sql_error_code(outcome) ? sql_error_text(outcome) : NULL;
    bool holds = refusal ? problem && refusal_matches(refusal, problem)
                         : !problem && (!rows || rows_match(outcome, rows));
    return holds ? save_result(statement->stage, statement->step, outcome, error)
                 : reject_outcome(outcome, expected, error);
}

bool statement_run(struct statement *statement, const char *text, GError **error)
{
    sql_send(statement->sql, text, NULL);
    return get_flag(statement->step->map, "blocks") ? await_block(statement, error)
                                                    : await_claim(statement, error);
}
