/* Faults of the consumer and its connection. */
#include "harness/verify/runner/inject.h"
#include "harness/verify/system/links.h"

#include <signal.h>

static bool has_closed(struct runner *runner, void *id)
{
    return !links_find(runner->source->proxy, *(unsigned *)id);
}

/* A hook may fail where there is nobody to signal. Returns whether the consumer has gone. */
static bool end_consumer(struct runner *runner, int signal_number, int64_t wait_us)
{
    unsigned id = source_proxy_target(runner->source);
    consumer_allow_start(runner->consumer, false);
    /* A sink that stops its writer has to go on resuming one that is shutting down. */
    if (signal_number == SIGKILL)
        sink_set_group(runner->sink, 0);
    consumer_signal(runner->consumer, signal_number, id ? runner_error(runner) : NULL);
    if (signal_number == SIGTERM) {
        runner_wait_idle(runner);
        sink_release(runner->sink, true);
    }
    bool has_gone = WAIT(runner, runner->settings->kill ? has_closed : runner_consumer_is_down, &id,
                         .for_us = wait_us);
    if (has_gone && !WAIT(runner, has_closed, &id, .for_us = SECONDS(1)))
        source_proxy_close(runner->source, id);
    return has_gone;
}

void kill_consumer(struct runner *runner)
{
    if (!end_consumer(runner, SIGKILL, runner->settings->patience_us) && !runner_is_over(runner))
        settings_set_error(runner->settings, "kill", runner_error(runner),
                           "the consumer was still connected after its SIGKILL");
}

void inject_kill(struct runner *runner, const struct fault *fault)
{
    if (!fault)
        RECORD(runner->recorder, FACT_FAULT, .flags = FLAG_OURS, .name = "kill");
    kill_consumer(runner);
    sink_release(runner->sink, false);
}

void inject_term(struct runner *runner, const struct fault *fault)
{
    if (!fault)
        RECORD(runner->recorder, FACT_FAULT, .flags = FLAG_OURS, .name = "term");
    if (!end_consumer(runner, SIGTERM, TERM_GRACE_US + runner_reaction_us(runner)))
        inject_kill(runner, NULL);
}

static void inject_disconnect(struct runner *runner, const struct fault *fault)
{
    unsigned id = source_proxy_target(runner->source);
    source_proxy_end(runner->source,
                     g_str_equal(fault->kind->name, "reset") ? CLOSURE_RESET : CLOSURE_CUT,
                     g_str_equal(fault->kind->name, "error") ? "57P01" : NULL,
                     "terminating connection due to administrator command");
    /* A consumer that has stopped reading never takes what comes before the end. */
    if (!WAIT(runner, has_closed, &id, .quiet_us = runner_reaction_us(runner)))
        source_proxy_close(runner->source, id);
}

static bool has_connected(struct runner *runner, void *since)
{
    return runner_state(runner)->last[FACT_CONNECTED] > *(guint *)since;
}

static bool is_refused(struct runner *runner, void *count)
{
    return runner->source->busy_refusals >= *(unsigned *)count;
}

static void inject_held_slot(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    unsigned id = source_proxy_target(runner->source);
    unsigned refusals = runner->source->busy_refusals;
    guint since = runner_state(runner)->facts;
    source_proxy_end(runner->source, CLOSURE_CLIENT_ONLY, NULL, NULL);
    RECORD(runner->recorder, FACT_AWAITING);
    /* One that asks whether the slot is active, and waits, is never refused. */
    if (WAIT(runner, has_connected, &since, .patiently = true) &&
        WAIT(runner, is_refused, &(unsigned){ refusals + 1 },
             .for_us = SECONDS(1) + runner_state(runner)->terms->startup_us))
        WAIT(runner, is_refused, &(unsigned){ refusals + 2 }, .quiet_us = 2 * SPLIT_PAUSE_US);
    source_proxy_close(runner->source, id);
}

/* The pause itself is the fault. */
static void inject_split(struct runner *runner, const struct fault *fault)
{
    WAIT(runner, .for_us = fault->is_patient ? LONG_PAUSE_US : SPLIT_PAUSE_US);
    runner_wait_idle(runner);
}

const struct injector consumer_faults[] = {
    { "kill", inject_kill },
    { "lost-acks-kill", inject_kill },
    { "term", inject_term },
    { "cut", inject_disconnect },
    { "reset", inject_disconnect },
    { "error", inject_disconnect },
    { "lost-acks", inject_disconnect },
    { "held-slot", inject_held_slot },
    { "split", inject_split },
    { 0 },
};
