/* until: repeats a query until it returns the value. */
#include "harness/scenario/references.h"
#include "harness/verbs/support/rows.h"

static const struct key keys[] = {
    { "until", SHAPE_TEXT, .about = "Repeats a query until it returns the value." },
    { "at", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server. By default, the publisher." },
    { "returns", SHAPE_ROWS, .about = "A value, a list of values, or rows. By default, true." },
    { "save", SHAPE_TEXT, check_variable_name, .about = "Keeps the one value as ${NAME}." },
    { 0 },
};

struct attempt {
    struct stage *stage;
    const struct step *step;
    PGresult *last;
    bool holds;
};

/* Most errors can pass, as when a table has yet to be created. A syntax error cannot. */
static bool holds_or_never_will(void *context)
{
    struct attempt *attempt = context;
    const struct step *step = attempt->step;
    struct server *server = step_server(attempt->stage, step);
    /* The last attempt starts at the deadline, and still has to be answered. */
    int64_t deadline_us = MAX(step->deadline_us, deadline_in(SECONDS(1)));
    /* A session of its own, since statistics views stand still inside an open transaction. */
    struct sql *sql = stage_session(attempt->stage, server, "until", deadline_us, NULL);
    if (!sql)
        return false;
    sql_send(sql, step->value->text, NULL);
    PQclear(attempt->last);
    attempt->last = sql_await(sql, deadline_us);
    attempt->holds = attempt->last && rows_match(attempt->last, node_get(step->map, "returns"));
    return attempt->holds || !attempt->last ||
           g_strcmp0(sql_error_code(attempt->last), "42601") == 0;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct attempt attempt = { stage, step, NULL, false };
    bool ended_early = loop_poll(stage->loop, holds_or_never_will, &attempt, step->deadline_us);
    g_autoptr(PGresult) last = attempt.last;
    if (attempt.holds)
        return save_result(stage, step, last, error);
    g_autofree char *rows = describe_expected_rows(node_get(step->map, "returns"));
    g_autofree char *expected = g_strdup_printf("%s, within %s", rows, WITHIN(step));
    g_autofree char *result = last ? describe_result(last) : g_strdup("no answer");
    g_autofree char *got = g_strconcat(result, ended_early ? "" : ", at the last try", NULL);
    return mismatch(error, expected, got);
}

const struct verb verb_until = { keys, .run = run };
