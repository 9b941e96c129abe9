/* sql: runs statements, and checks what the last one returns, or that it fails or blocks. */
#include "harness/scenario/references.h"
#include "harness/verbs/rows.h"

static const struct key keys[] = {
    { "sql", .shape = SHAPE_TEXTS },
    { "at", SHAPE_TEXTS, .check = check_server_name },
    { "session", .shape = SHAPE_TEXT },
    { "returns", .shape = SHAPE_ROWS },
    { "fails", SHAPE_TEXT, .check = check_sqlstate },
    { "blocks", SHAPE_TEXT, .check = check_boolean },
    { "save", SHAPE_TEXT, .check = check_variable_name },
    { 0 },
};

static bool check(const struct step *step, GError **error)
{
    bool has_result = node_get(step->map, "returns") || node_get(step->map, "save");
    int claims =
        has_result + (node_get(step->map, "fails") != NULL) + get_flag(step->map, "blocks");
    return claims <= 1 ||
           bad_input(error, "a statement either has a result, or fails, or blocks; choose one");
}

struct statement {
    struct server *server;
    struct sql *sql;
    PGresult *outcome;
};

/* Returns what the backend is waiting for if that is another session or a standby, or NULL. */
static char *find_obstacle(const struct statement *statement)
{
    g_autofree char *pid = g_strdup_printf("%d", PQbackendPID(statement->sql->pg));
    g_autoptr(PGresult) result = server_query(
        statement->server,
        "select wait_event_type || '/' || wait_event from pg_stat_activity where pid = $1"
        " and (wait_event_type = 'Lock' and pg_blocking_pids(pid) <> '{}'"
        "      or wait_event in ('SyncRep', 'SafeSnapshot'))",
        (const char *[]){ pid, NULL }, NULL);
    return result && PQntuples(result) ? g_strdup(PQgetvalue(result, 0, 0)) : NULL;
}

static PGresult *await_outcome(const struct statement *statement, const struct step *step,
                               const char *expected, GError **error)
{
    PGresult *outcome = sql_await(statement->sql, step->deadline_us);
    if (outcome)
        return outcome;
    g_autofree char *obstacle = find_obstacle(statement);
    g_autofree char *got =
        g_strdup_printf("no answer within %s%s%s", WITHIN(step), obstacle ? "; it waits on " : "",
                        obstacle ? obstacle : "");
    mismatch(error, expected, got);
    return NULL;
}

static bool reject_outcome(const PGresult *outcome, const char *expected, GError **error)
{
    g_autofree char *got = describe_result(outcome);
    return mismatch(error, expected, got);
}

static bool await_success(const struct statement *statement, const struct step *step,
                          const char *expected, GError **error)
{
    g_autoptr(PGresult) outcome = await_outcome(statement, step, expected, error);
    return outcome && (!sql_error_code(outcome) || reject_outcome(outcome, expected, error));
}

static bool has_blocked_or_ended(void *context)
{
    struct statement *statement = context;
    if ((statement->outcome = sql_await(statement->sql, 0)))
        return true;
    g_autofree char *obstacle = find_obstacle(statement);
    return obstacle != NULL;
}

static bool await_block(struct statement *statement, const struct step *step, GError **error)
{
    const char *expected = "the statement to block";
    if (!loop_poll(statement->sql->loop, has_blocked_or_ended, statement, step->deadline_us))
        return mismatch(error, expected, "it is still running, and waits for no other session");
    g_autoptr(PGresult) outcome = statement->outcome;
    return !outcome || reject_outcome(outcome, expected, error);
}

static bool await_claim(struct stage *stage, const struct statement *statement,
                        const struct step *step, GError **error)
{
    const char *code = node_get_text(step->map, "fails");
    const struct node *rows = node_get(step->map, "returns");
    g_autofree char *expected = code   ? g_strconcat("the error ", code, NULL)
                                : rows ? describe_expected_rows(rows)
                                       : g_strdup("success");
    g_autoptr(PGresult) outcome = await_outcome(statement, step, expected, error);
    if (!outcome)
        return false;
    const char *got = sql_error_code(outcome);
    bool holds = code ? got && g_ascii_strcasecmp(got, code) == 0
                      : !got && (!rows || rows_match(outcome, rows));
    return holds ? save_result(stage, step, outcome, error)
                 : reject_outcome(outcome, expected, error);
}

static bool run_at(struct stage *stage, const struct step *step, struct server *server,
                   GError **error)
{
    bool blocks = get_flag(step->map, "blocks");
    const char *name = node_get_text(step->map, "session");
    /* Left in the main session, a blocked statement would hold up every later step. */
    g_autofree char *fallback =
        blocks ? g_strdup_printf("line %u", step->map->line) : g_strdup("main");
    struct statement statement = {
        .server = server,
        .sql = stage_session(stage, server, name ? name : fallback, step->deadline_us, error),
    };
    if (!statement.sql)
        return false;
    if (statement.sql->busy &&
        !await_success(&statement, step, "the session's blocked statement to succeed", error))
        return false;

    guint last = node_count(step->value) - 1;
    for (guint i = 0; i < last; i++) {
        g_autofree char *expected = g_strdup_printf("success of statement %u", i + 1);
        sql_send(statement.sql, node_item(step->value, i)->text, NULL);
        if (!await_success(&statement, step, expected, error))
            return false;
    }
    sql_send(statement.sql, node_item(step->value, last)->text, NULL);
    return blocks ? await_block(&statement, step, error)
                  : await_claim(stage, &statement, step, error);
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    const struct node *servers = node_get(step->map, "at");
    if (!servers)
        return run_at(stage, step, stage->publisher, error);
    for (guint i = 0; i < node_count(servers); i++) {
        struct server *server = stage_server(stage, node_item(servers, i)->text);
        if (!run_at(stage, step, server, error)) {
            g_prefix_error(error, "on the %s, ", server->name);
            return false;
        }
    }
    return true;
}

const struct verb verb_sql = { keys, run, .check = check };
