/* Probes watch for a habit. Each ends as soon as the consumer has shown the good one. */
#include "harness/verify/runner/batch.h"
#include "harness/verify/runner/inject.h"
#include "harness/verify/runner/sentinel.h"

void probe_begin(struct runner *runner, const struct fault *fault, int64_t limit_us, uint64_t goal)
{
    RECORD(runner->recorder, FACT_PROBE, .name = fault->kind->name, .value = limit_us, .lsn = goal);
}

void probe_end(struct runner *runner)
{
    runner_record_slot(runner);
    if (!runner_is_over(runner))
        RECORD(runner->recorder, FACT_PROBE_ENDED);
}

static bool is_answered(struct runner *runner, void *data G_GNUC_UNUSED)
{
    return probe_is_answered(runner_state(runner));
}

static bool catch_up(struct runner *runner)
{
    source_proxy_set_breakpoint(runner->source, LET_ALL_PASS);
    return sentinel_send_through(runner, 0).sentinels;
}

static void write_and_ask(struct runner *runner, unsigned round)
{
    bool keeps_up =
        runner_state(runner)->sentinels_arrived + NUDGE_COMMITS_MAX >= runner->recorder->tokens;
    source_proxy_request_ack(runner->source);
    sentinel_write(runner, keeps_up ? MIN(round * round, NUDGE_COMMITS_MAX) : 1, 1);
}

static void write_unpublished(struct runner *runner, unsigned round G_GNUC_UNUSED)
{
    writer_pass_time(&runner->writer, &(uint64_t){ 0 }, runner_error(runner));
}

/* Gives the slot the patience to come to `goal`, by whatever means. */
static void watch_slot(struct runner *runner, const struct fault *fault, uint64_t goal,
                       void (*nudge)(struct runner *, unsigned round))
{
    int64_t patience_us = runner_state(runner)->terms->patience_us;
    int64_t deadline_us = deadline_in(patience_us);
    probe_begin(runner, fault, patience_us, goal);
    for (unsigned round = 1;
         !runner_is_over(runner) && g_get_monotonic_time() < deadline_us &&
         !WAIT(runner, is_answered, .for_us = MIN(round * NUDGE_PAUSE_US_MIN, NUDGE_PAUSE_US_MAX),
                                    .reads_sink = true);
         round++)
        nudge(runner, round);
    probe_end(runner);
}

/* A batch job's ACK is in time if it comes in a later run. */
static void watch_runs(struct runner *runner, const struct fault *fault, uint64_t goal)
{
    int64_t patience_us = runner_state(runner)->terms->patience_us;
    int64_t deadline_us = deadline_in(patience_us);
    probe_begin(runner, fault, patience_us, goal);
    for (unsigned runs = 0;
         !is_answered(runner, NULL) && (runs <= IDLE_RUNS || g_get_monotonic_time() < deadline_us);
         runs++) {
        sentinel_write(runner, 1, 1);
        RECORD(runner->recorder, FACT_AWAITING);
        if (!batch_run(runner))
            break;
    }
    probe_end(runner);
}

static void probe_acks(struct runner *runner, const struct fault *fault)
{
    if (!catch_up(runner))
        return;
    if (runner->context->is_batch)
        watch_runs(runner, fault, runner_state(runner)->workload_end);
    else
        watch_slot(runner, fault, runner_state(runner)->workload_end, write_and_ask);
}

static void probe_idle_slot(struct runner *runner, const struct fault *fault)
{
    uint64_t lsn = 0;
    if (catch_up(runner) && writer_pass_time(&runner->writer, &lsn, runner_error(runner)))
        watch_slot(runner, fault, lsn, write_unpublished);
}

static void probe_half_open(struct runner *runner, const struct fault *fault)
{
    unsigned id = source_proxy_target(runner->source);
    probe_begin(runner, fault, runner->settings->patience_us, 0);
    source_proxy_end(runner->source, CLOSURE_SILENCE, NULL, NULL);
    WAIT(runner, is_answered, .for_us = runner->settings->patience_us);
    probe_end(runner);
    source_proxy_close(runner->source, id);
}

static void probe_busy(struct runner *runner, const struct fault *fault)
{
    int64_t wait_us = runner->settings->patience_us / SLOW_TIMER_DIVISOR;
    probe_begin(runner, fault, wait_us, 0);
    source_proxy_request_ack(runner->source);
    WAIT(runner, is_answered, .for_us = wait_us);
    probe_end(runner);
}

static void probe_memory(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    runner_record_memory(runner);
    if (catch_up(runner))
        runner_record_memory(runner);
}

const struct injector probes[] = {
    { "acks", probe_acks }, { "idle-slot", probe_idle_slot }, { "half-open", probe_half_open },
    { "busy", probe_busy }, { "memory", probe_memory },       { 0 },
};
