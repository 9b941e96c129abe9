/* Faults of the sink. A refusal needs only its place. */
#include "harness/verify/runner/inject.h"

static void inject_sink_stall(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    source_proxy_request_ack(runner->source);
    WAIT(runner, runner_consumer_is_down, .for_us = LONG_PAUSE_US);
}

static void inject_sink_cut(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    sink_release(runner->sink, false);
}

/* A consumer whose stdout has been closed gets another only with a new start. */
static void inject_sink_error(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    const struct state *state = runner_state(runner);
    if (state->last[FACT_STDOUT_CLOSED] > state->last[FACT_STARTED] &&
        !WAIT(runner, runner_consumer_is_down, .quiet_us = runner_reaction_us(runner)))
        inject_kill(runner, NULL);
}

static bool has_started_over(struct runner *runner, void *since)
{
    const struct state *state = runner_state(runner);
    return MAX(state->last[FACT_STREAM], state->last[FACT_EXITED]) > *(guint *)since;
}

/* The successor gets no change before the commit has landed, so nothing lands out of order. */
static void inject_sink_late(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    kill_consumer(runner);
    guint since = runner_state(runner)->facts;
    consumer_allow_start(runner->consumer, true);
    WAIT(runner, has_started_over, &since,
         .for_us = LATE_COMMIT_US + PATIENCE_STARTS * runner_state(runner)->terms->startup_us);
    sink_release(runner->sink, true);
    runner_wait_idle(runner);
}

static void inject_sink_crash(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    struct server *server = runner->servers->sink_server;
    consumer_allow_start(runner->consumer, false);
    if (server_request_stop(server, SHUTDOWN_IMMEDIATE, runner_error(runner)) &&
        loop_wait(runner->context->loop, server_has_stopped, server, step_deadline()))
        server_start(server, step_deadline(), runner_error(runner));
}

const struct injector sink_faults[] = {
    { "sink-stall", inject_sink_stall },
    { "sink-error", inject_sink_error },
    { "sink-cut", inject_sink_cut },
    { "sink-lost-reply", inject_sink_cut },
    { "sink-late", inject_sink_late },
    { "sink-crash", inject_sink_crash },
    { 0 },
};
