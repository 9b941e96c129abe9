/* Faults in which a transaction stays open across a restart of the consumer, while others commit.
 * Its row then lies before a position that the consumer has already stored. */
#include "harness/verify/runner/batch.h"
#include "harness/verify/runner/inject.h"
#include "harness/verify/runner/sentinel.h"

/* The other transactions are in the first session. */
enum { OPEN_SESSION = 1 };

static bool run_in(struct runner *runner, struct sql *session, const char *text)
{
    g_autoptr(PGresult) result =
        sql_query(session, text, NULL, step_deadline(), runner_error(runner));
    return result != NULL;
}

/* Has the consumer deliver and acknowledge one more transaction. A user's statement may have to
 * wait for the open one, and is then given up. */
static void commit_another(struct runner *runner)
{
    writer_repeat(&runner->writer, runner->context->workload->sentinel, HARNESS_WRITES, 1, NULL);
    if (runner_state(runner)->terms->is_batch)
        return;
    WAIT(runner, .quiet_us = runner_reaction_us(runner), .reads_sink = true);
    source_proxy_request_ack(runner->source);
    runner_wait_idle(runner);
}

/* One that makes a new slot has to wait for the open transaction. */
static bool is_back(struct runner *runner, void *since)
{
    const struct state *state = runner_state(runner);
    return MAX(state->last[FACT_STREAM], state->last[FACT_SLOT_MADE]) > *(guint *)since;
}

static void restart(struct runner *runner, const struct fault *fault)
{
    unsigned traits = fault->kind->traits;
    bool is_batch = runner_state(runner)->terms->is_batch;
    guint since = runner_state(runner)->facts;
    consumer_allow_start(runner->consumer, true);
    if (is_batch && WAIT(runner, is_back, &since, .patiently = true))
        runner_wait_idle(runner);
    if (traits & FAULT_ASKS_TO_STOP)
        inject_term(runner, NULL);
    else if (traits & FAULT_NEEDS_BATCH)
        batch_pause(runner);
    else
        inject_kill(runner, NULL);
    since = runner_state(runner)->facts;
    consumer_allow_start(runner->consumer, !is_batch);
    if (!is_batch && WAIT(runner, is_back, &since, .patiently = true))
        commit_another(runner);
}

static void inject_open(struct runner *runner, const struct fault *fault)
{
    struct writer writer = runner->writer;
    source_proxy_set_breakpoint(runner->source, LET_ALL_PASS);
    RECORD(runner->recorder, FACT_AWAITING);
    if (runner_state(runner)->terms->is_batch && !batch_pause(runner))
        return;
    writer.elsewhere = servers_session(runner->servers, OPEN_SESSION, runner_error(runner));
    if (!writer.elsewhere || !run_in(runner, writer.elsewhere, "begin") ||
        !writer_repeat(&writer, runner->context->workload->sentinel, HARNESS_WRITES, 1,
                       runner_error(runner)))
        return;
    RECORD(runner->recorder, FACT_LEFT_OPEN, .token = runner->recorder->tokens - 1, .count = 1);
    commit_another(runner);
    restart(runner, fault);
    if (run_in(runner, writer.elsewhere, "commit"))
        RECORD(runner->recorder, FACT_OPEN_COMMITTED);
}

const struct injector open_faults[] = {
    { "open-exit", inject_open },
    { "open-term", inject_open },
    { "open-kill", inject_open },
    { 0 },
};
