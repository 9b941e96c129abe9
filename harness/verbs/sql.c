/* sql: runs statements, and checks what the last one returns, or that it fails or blocks. */
#include "harness/verbs/support/statement.h"
#include "harness/yaml/references.h"

static const struct key keys[] = {
    { "sql", SHAPE_TEXTS, .about = "Runs SQL. Each item of a list is sent by itself." },
    { "at", SHAPE_TEXTS, .traits = KEY_NAMES_SERVER,
      .about = "The server, or several. By default, the publisher." },
    { "session", SHAPE_TEXT, .about = "Names a connection, which stays open for later steps." },
    { "database", SHAPE_TEXT, .about = "The database in which a new session is opened." },
    { "returns", SHAPE_ROWS, .about = "A value, a list of values, or rows." },
    FAILS_KEY,
    BLOCKS_KEY,
    { "save", SHAPE_TEXT, check_variable_name, .about = "Keeps the one value as ${NAME}." },
    { 0 },
};

static bool check(const struct step *step, GError **error)
{
    if (node_get(step->map, "database") && !node_get(step->map, "session"))
        return bad_input(error, "\"database:\" needs a \"session:\" to open there");
    return check_one_claim(step, error);
}

static bool run_at(struct stage *stage, const struct step *step, struct server *server,
                   GError **error)
{
    struct statement statement = { stage, step, .server = server };
    if (!statement_connect(&statement, error))
        return false;
    guint last = node_count(step->value) - 1;
    for (guint i = 0; i < last; i++) {
        g_autofree char *expected = g_strdup_printf("success of statement %u", i + 1);
        sql_send(statement.sql, node_item(step->value, i)->text, NULL);
        if (!statement_await_success(&statement, expected, error))
            return false;
    }
    return statement_run(&statement, node_item(step->value, last)->text, error);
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
