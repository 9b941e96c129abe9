#include "harness/verify/runner/drain.h"

#include "harness/verify/runner/batch.h"
#include "harness/verify/runner/sentinel.h"
#include "harness/verify/system/files/consumer_files.h"
#include "harness/verify/system/tables.h"

enum { LOOK_PAUSE_US_MIN = 10000, LOOK_PAUSE_US_MAX = 250000 };

static void record_expectations(const struct runner *runner)
{
    const struct state *state = runner_state(runner);
    for (unsigned token = 0; runner->context->baseline && token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        const struct expectation expected = runner_expects(runner, change);
        if (expected.most)
            RECORD(runner->recorder, FACT_EXPECTED, .flags = expected.flags, .token = token,
                   .count = 1, .value = expected.least, .other = expected.most);
    }
}

static void record_survivors(struct runner *runner)
{
    struct server *publisher = runner->servers->publisher;
    g_autofree char *query =
        tables_query(publisher, runner->servers->publication, runner_error(runner));
    g_autoptr(PGresult) rows = query ? tables_read(publisher, query, runner_error(runner)) : NULL;
    for (int i = 0; rows && i < PQntuples(rows); i++)
        record_tokens(runner->recorder, FACT_SURVIVES,
                      span_of_text(PQgetvalue(rows, i, COLUMN_ROW)));
}

/* If the missing change is still in the consumer's own files or tables, it may yet be delivered. */
static void record_spool(const struct runner *runner, unsigned token)
{
    const struct token_text text = recorder_token(runner->recorder, token);
    struct server *server =
        state_change(runner_state(runner), token)->delivered ? NULL : runner->servers->sink_server;
    RECORD(runner->recorder, FACT_SPOOL, .token = token, .count = 1,
           .value = files_hold_token(consumer_env_get(runner->env, "state_dir"), text.text) ||
                    (server && tables_hold(server, NULL, text.text)));
}

static const struct judgement *look(struct runner *runner)
{
    struct sink *sink = runner->sink;
    runner_wait_idle(runner);
    consumer_output_read(runner->consumer->output);
    int64_t began_us = g_get_monotonic_time();
    bool is_read = sink_read(sink, runner_error(runner)) &&
                   (!sink->kind->compare || sink->kind->compare(sink, runner_error(runner)));
    bool has_problem = runner->recorder->checker->judgement.finding.problem;
    if (!sink->kind->compare &&
        (owes_only_rows(runner_state(runner)) || (sink->kind->may_hold_rows && has_problem)))
        record_survivors(runner);
    if (!runner_is_over(runner))
        RECORD(runner->recorder, FACT_LOOKED, .flags = is_read ? 0 : FLAG_UNREADABLE,
               .value = g_get_monotonic_time() - began_us);
    return checker_update(runner->recorder->checker);
}

/* Asks for an ACK and writes on, until the slot has passed the workload. */
static void move_slot_on(struct runner *runner, const struct violation *found)
{
    const struct bad_change *first = violation_bad(found, 0);
    if (found->problem == FINDING_LOST && first->token != NO_TOKEN)
        record_spool(runner, first->token);
    runner_record_slot(runner);
    const struct state *state = runner_state(runner);
    if (state_last(state, FACT_SLOT)->lsn >= state->workload_end)
        return;
    source_proxy_request_ack(runner->source);
    sentinel_write(runner, 1, 1);
}

void drain(struct runner *runner)
{
    const struct judgement *judgement = checker_update(runner->recorder->checker);
    record_expectations(runner);
    for (int64_t pause_us = LOOK_PAUSE_US_MIN;
         !runner_is_over(runner) && !judgement->decision && !look(runner)->decision;
         pause_us = MIN(2 * pause_us, LOOK_PAUSE_US_MAX)) {
        if (!state_has_sentinel(runner_state(runner)))
            sentinel_send_through(runner, 0);
        else if (judgement->finding.problem)
            move_slot_on(runner, &judgement->finding);
        if (runner->context->is_batch && state_has_sentinel(runner_state(runner)))
            batch_run(runner);
        if (runner->context->is_batch)
            continue;
        int64_t now_us = g_get_monotonic_time();
        /* While nothing is wrong, only a late repeat is waited for. */
        int64_t timer_us = judgement->until_us - now_us;
        bool awaits_repeats = g_strcmp0(judgement->timer, "late-repeats") == 0;
        WAIT(runner, .for_us = MAX(MAX(1, awaits_repeats ? timer_us : MIN(pause_us, timer_us)),
                                   runner->sink->next_read_us - now_us));
    }
    g_autofree char *output =
        runner_is_over(runner) ? NULL : consumer_output_tail(runner->consumer->output);
    RECORD(runner->recorder, FACT_LAST_OUTPUT, .text = output);
    RECORD(runner->recorder, FACT_ENDED, .name = judgement->timer);
}
