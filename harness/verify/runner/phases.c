#include "harness/verify/runner/phases.h"

#include "base/linux.h"
#include "harness/verify/runner/batch.h"
#include "harness/verify/runner/drain.h"
#include "harness/verify/runner/inject.h"
#include "harness/verify/runner/sentinel.h"

static bool await_first_stream(struct runner *runner)
{
    bool has_stream = runner_await_stream(runner, 0);
    if (!has_stream && !runner_state(runner)->counts[FACT_FAULT])
        runner_give_up_on_consumer(runner);
    if (runner->trial->faults->len &&
        g_str_equal(trial_fault(runner->trial, 0)->kind->name, "memory"))
        runner_record_memory(runner);
    return has_stream;
}

/* Writes the parts before the one with that index, unless they have been written. */
static void write_parts(struct phases *phases, guint end)
{
    struct runner *runner = phases->runner;
    const struct trial *trial = runner->trial;
    if (!phases->next_part && runner_sends_older_rows(runner))
        writer_prepare_parts(&runner->writer, trial->parts, runner_error(runner));
    for (; phases->next_part < end && !runner_is_over(runner); phases->next_part++) {
        const struct part *part = trial_part(trial, phases->next_part);
        if (trial_fault_traits_in(trial, part) & FAULT_CROSSES_BOUNDARY)
            server_execute(runner->servers->publisher, "select pg_switch_wal()", NULL,
                           runner_error(runner));
        if (runner->context->baseline ||
            !(part->traits & PART_LIVE & ~runner->source->asked_traits))
            writer_run_part(&runner->writer, part, runner_error(runner));
    }
    RECORD(runner->recorder, FACT_AWAITING);
}

static bool start_live(struct phases *phases)
{
    struct runner *runner = phases->runner;
    const struct workload *workload = runner->context->workload;
    bool copies = runner->settings->copies_rows;
    int64_t started_us = g_get_monotonic_time();
    RECORD(runner->recorder, FACT_AWAITING);
    source_proxy_let_reply_go(runner->source, copies);
    phases->next_fault = inject_faults(runner, 0, true);
    if (runner->context->is_batch ? !batch_pause(runner) || !batch_run(runner)
                                  : !await_first_stream(runner))
        return false;
    phases->measures.startup_us = g_get_monotonic_time() - started_us;
    if (!runner->context->baseline)
        phases->measures.startup_cpu_us = group_cpu_us(runner->consumer->group);
    /* A sentinel would take ids from under a user's workload. */
    bool opens =
        copies ? workload->handover->len : !runner->context->baseline && workload->is_builtin;
    if (opens && !sentinel_send_through(runner, 0).sentinels)
        return false;
    source_proxy_let_reply_go(runner->source, false);
    if (copies)
        runner_await_deliveries(runner);
    if (phases->next_fault < runner->trial->faults->len)
        source_proxy_set_breakpoint(runner->source, HOLD_ALL);
    source_proxy_hold_polls(runner->source, true);
    write_parts(phases, runner->trial->parts->len);
    return true;
}

/* A poller or a batch job takes a whole backlog at once. So it first gets the warm-up alone, which
 * gives it a position to resume from, and shows that a job which fails later does work. */
static bool start_in_steps(struct phases *phases)
{
    struct runner *runner = phases->runner;
    const struct trial *trial = runner->trial;
    if ((trial->faults->len || (runner->context->is_batch && trial->parts->len > 1)) &&
        !trial_has_fault_in(trial, trial_part(trial, 0))) {
        write_parts(phases, 1);
        if (runner->context->is_batch ? !batch_run(runner) : !await_first_stream(runner))
            return false;
        if (!runner->context->is_batch)
            WAIT(runner, .quiet_us = runner_reaction_us(runner), .reads_sink = true);
    }
    consumer_allow_start(runner->consumer, !runner->context->is_batch);
    source_proxy_hold_polls(runner->source, true);
    write_parts(phases, trial->parts->len);
    return true;
}

static bool start_on_backlog(struct phases *phases)
{
    struct runner *runner = phases->runner;
    write_parts(phases, runner->trial->parts->len);
    source_proxy_set_breakpoint(runner->source, HOLD_ALL);
    return await_first_stream(runner);
}

/* Starts the consumer and writes the workload, in the order that suits both. Returns false if the
 * consumer is stuck before any fault. */
static bool start(struct phases *phases)
{
    const struct trial *trial = phases->runner->trial;
    const struct trial_context *context = phases->runner->context;
    bool is_live = trial->is_live || (trial_part_traits(trial) & (PART_LIVE | PART_AFTER_START));
    if (context->settings->own_slot || (is_live && !context->is_batch))
        return start_live(phases);
    if (context->is_batch || (context->baseline && context->baseline->only_polls))
        return start_in_steps(phases);
    return start_on_backlog(phases);
}

static bool has_polled_past_workload(struct runner *runner, void *data G_GNUC_UNUSED)
{
    const struct state *state = runner_state(runner);
    return state_change(state, state->sentinels_arrived - 1)->sent ||
           state->acknowledged >= state->workload_end;
}

/* A poller may also read the tables, and so deliver a sentinel before it has polled the workload.
 * But only its polls show what it owes. */
static void await_polls(struct runner *runner)
{
    const struct state *state = runner_state(runner);
    if (!runner->context->is_batch && !state->has_streamed && state_has_sentinel(state))
        WAIT(runner, has_polled_past_workload, .patiently = true);
}

/* A daemon too may exit after each transaction. Only a job does so with nothing to do. */
static void run_until_idle(struct runner *runner)
{
    unsigned deliveries = 0;
    do
        deliveries = runner_state(runner)->first_deliveries;
    while (batch_run(runner) && runner_state(runner)->first_deliveries > deliveries);
}

void run_phases(struct phases *phases)
{
    struct runner *runner = phases->runner;
    const struct trial_context *context = runner->context;
    bool goes_on = start(phases);
    int64_t written_us = g_get_monotonic_time();
    if (goes_on)
        inject_faults(runner, phases->next_fault, false);
    if (goes_on && !runner_is_over(runner) &&
        !checker_update(runner->recorder->checker)->decision) {
        if (runner_state(runner)->counts[FACT_FAULT])
            sentinel_write_owed(runner);
        phases->pace_us = sentinel_send_through(runner, 0).pace_us;
    }
    if (context->is_batch && !runner->settings->batch && !context->baseline &&
        state_has_sentinel(runner_state(runner)))
        run_until_idle(runner);
    int64_t through_us = g_get_monotonic_time();
    const struct state *state = runner_state(runner);
    phases->never_exits = !runner_is_over(runner) && runner_run_never_ends(runner) &&
                          (!state->run_us || !runner->settings->batch);
    if (!context->baseline &&
        (phases->never_exits || (!state_has_sentinel(state) && !state->first_deliveries)))
        runner_give_up_on_consumer(runner);
    if (!context->baseline)
        await_polls(runner);
    drain(runner);
    phases->measures.workload_us = through_us - written_us;
    phases->measures.lag_us = MAX(0, runner_state(runner)->progress_us - through_us);
}
