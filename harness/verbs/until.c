/* until and stays: repeat a query until it returns the value, or for as long as it has to. */
#include "harness/verbs/support/rows.h"
#include "harness/yaml/references.h"

#define RETURNS_KEY                                                                                \
    {                                                                                              \
        "returns", SHAPE_ROWS, .about = "A value, a list of values, or rows. By default, true."    \
    }

static const struct key until_keys[] = {
    { "until", SHAPE_TEXT, .about = "Repeats a query until it returns the value." },
    AT_KEY,
    RETURNS_KEY,
    { "save", SHAPE_TEXT, check_variable_name, .about = "Keeps the one value as ${NAME}." },
    { 0 },
};

static const struct key stays_keys[] = {
    { "stays", SHAPE_TEXT, .about = "Repeats a query, which has to return the value every time." },
    { "for", SHAPE_TEXT, check_duration, KEY_REQUIRED, .about = "How long it is repeated." },
    AT_KEY,
    RETURNS_KEY,
    { 0 },
};

struct attempt {
    struct stage *stage;
    const struct step *step;
    PGresult *last;
    bool holds;
    uint64_t tries;
    GError *error; /* why `stays` could not connect */
};

static bool try_query(struct attempt *attempt, int64_t deadline_us, GError **error)
{
    const struct step *step = attempt->step;
    struct server *server = step_server(attempt->stage, step);
    /* A session of its own, since statistics views stand still inside an open transaction. */
    struct sql *sql = stage_session(attempt->stage, server, "until", deadline_us, error);
    attempt->holds = false;
    if (!sql)
        return false;
    sql_send(sql, step->value->text, NULL);
    PQclear(attempt->last);
    attempt->last = sql_await(sql, deadline_us);
    attempt->holds = attempt->last && rows_match(attempt->last, node_get(step->map, "returns"));
    return true;
}

/* Most errors can pass, as when a table has yet to be created. A syntax error cannot. */
static bool holds_or_never_will(void *context)
{
    struct attempt *attempt = context;
    /* The last attempt starts at the deadline, and still has to be answered. */
    return try_query(attempt, MAX(attempt->step->deadline_us, deadline_in(SECONDS(1))), NULL) &&
           (attempt->holds || !attempt->last ||
            g_strcmp0(sql_error_code(attempt->last), "42601") == 0);
}

static bool report_result(const struct attempt *attempt, const char *period, const char *moment,
                          GError **error)
{
    g_autofree char *rows = describe_expected_rows(node_get(attempt->step->map, "returns"));
    g_autofree char *expected = g_strconcat(rows, ", ", period, NULL);
    g_autofree char *result =
        attempt->last ? describe_result(attempt->last) : g_strdup("no answer");
    g_autofree char *got = g_strconcat(result, moment, NULL);
    return mismatch(error, expected, got);
}

static bool run_until(struct stage *stage, const struct step *step, GError **error)
{
    struct attempt attempt = { .stage = stage, .step = step };
    bool ended_early = loop_poll(stage->loop, holds_or_never_will, &attempt, step->deadline_us);
    g_autoptr(PGresult) last = attempt.last;
    if (attempt.holds)
        return save_result(stage, step, last, error);
    g_autofree char *period = g_strconcat("within ", WITHIN(step), NULL);
    return report_result(&attempt, period, ended_early ? "" : ", at the last try", error);
}

static bool no_longer_holds(void *context)
{
    struct attempt *attempt = context;
    attempt->tries++;
    try_query(attempt, deadline_in(attempt->step->within_us), &attempt->error);
    return !attempt->holds;
}

/* The time counts from the first answer, so that a slow connection does not shorten it. */
static bool run_stays(struct stage *stage, const struct step *step, GError **error)
{
    struct attempt attempt = { .stage = stage, .step = step };
    int64_t for_us = get_duration(step->map, "for", 0);
    bool broke = no_longer_holds(&attempt);
    int64_t start_us = g_get_monotonic_time();
    broke = broke || loop_poll(stage->loop, no_longer_holds, &attempt, start_us + for_us);
    g_autoptr(PGresult) last G_GNUC_UNUSED = attempt.last;
    if (attempt.error) {
        g_propagate_error(error, attempt.error);
        return false;
    }
    if (!broke)
        return !stage->loop->interrupted_by || no_verdict(error, "interrupted");
    int64_t held_us = (g_get_monotonic_time() - start_us) / 1000 * 1000;
    g_autofree char *period = g_strconcat("for ", duration_text(for_us).text, NULL);
    g_autofree char *moment = attempt.tries == 1
                                  ? g_strdup(", at the first try")
                                  : g_strconcat(", after ", duration_text(held_us).text, NULL);
    return report_result(&attempt, period, moment, error);
}

const struct verb verb_until = { until_keys, .run = run_until };
const struct verb verb_stays = { stays_keys, .run = run_stays };
