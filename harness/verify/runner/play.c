#include "harness/verify/runner/play.h"

#include "base/linux.h"
#include "harness/verify/runner/batch.h"
#include "harness/verify/runner/drain.h"
#include "harness/verify/runner/dry_run.h"
#include "harness/verify/runner/inject.h"
#include "harness/verify/runner/measure.h"
#include "harness/verify/runner/sentinel.h"
#include "harness/verify/system/freeze_watch.h"

enum { LSN_TRIES_MAX = 3, FROZEN_TRIES_MAX = 5 };

/* One trial on its way through the phases. */
struct play {
    struct runner *runner;
    guint next_fault;
    struct measures measures;
    int64_t pace_us;
    guint next_part;
    bool was_frozen;
    bool wants_another_try;
    bool has_exited;  /* with 0, though it was not taken for a batch job */
    bool never_exits; /* though it was */
    bool exits_early; /* always with 0, but without having caught up */
};

void played_clear(struct played *played)
{
    history_free(played->history);
    g_free(played->log);
    g_clear_error(&played->error);
}

/* Than the fault-free trial had, rounded up. */
static int64_t times_as_many_rows(const struct trial_context *context, const struct trial *trial)
{
    bool is_larger = trial_part_traits(trial) & PART_PAST_BATCH;
    return 1 + (is_larger ? (int64_t)(PAST_BATCH_ROWS / context->settings->large_rows) : 0);
}

static struct history *history_for(const struct trial_context *context, const struct trial *trial)
{
    const struct baseline *baseline =
        context->baseline ? context->baseline : &(struct baseline){ 0 };
    g_autofree char *title = trial_title(trial);
    g_autofree char *nonce = nonce_new();
    return history_new((struct terms){
        .title = title,
        .nonce = nonce,
        .sink = context->sink->name,
        .postgres = context->source->version,
        .promise = context->settings->promise,
        .advice = trial_advised_part(trial) ? trial_advised_part(trial)->advice : NO_PROBLEM,
        .patience_us = context->settings->patience_us * (trial->is_patient ? SECOND_PATIENCES : 1),
        .grace_us = context->settings->grace_us,
        .is_builtin = context->workload->is_builtin,
        .copies_rows = context->settings->copies_rows,
        .compares_rows = context->sink->compare,
        .keeps_order = context->sink->keeps_order,
        .is_brief = trial->is_brief,
        .is_batch = context->is_batch,
        .holds_rows = context->settings->holds_rows,
        .has_baseline = context->baseline,
        .exits_by_itself = baseline->exits_by_itself,
        .sentinel_unit = baseline->sentinel_unit,
        .greatest_unit = baseline->greatest_unit,
        .delay_us =
            context->is_batch ? 0 : baseline->measures.latency_us + baseline->measures.lag_us,
        .startup_us = baseline->measures.startup_us,
        .workload_us = baseline->measures.workload_us * times_as_many_rows(context, trial),
    });
}

static bool await_first_stream(struct runner *runner)
{
    bool has_stream = runner_await_stream(runner, 0);
    if (!has_stream && !runner_state(runner)->counts[FACT_FAULT])
        runner_give_up_on_consumer(runner);
    if (runner->trial->faults->len &&
        g_str_equal(trial_fault(runner->trial, 0)->kind->name, "memory"))
        RECORD(runner->recorder, FACT_MEMORY,
               .value = (int64_t)group_peak_bytes(runner->consumer->group));
    return has_stream;
}

/* Writes the parts before the one with that index, unless they have been written. */
static void write_parts(struct play *play, guint end)
{
    struct runner *runner = play->runner;
    const struct trial *trial = runner->trial;
    if (!play->next_part && runner_sends_older_rows(runner))
        writer_prepare_parts(&runner->writer, trial->parts, runner_error(runner));
    for (; play->next_part < end && !runner_is_over(runner); play->next_part++) {
        const struct part *part = trial_part(trial, play->next_part);
        if (trial_fault_traits_in(trial, part) & FAULT_CROSSES_BOUNDARY)
            server_execute(runner->servers->publisher, "select pg_switch_wal()", NULL,
                           runner_error(runner));
        if (runner->context->baseline ||
            !(part->traits & PART_LIVE & ~runner->source->asked_traits))
            writer_run_part(&runner->writer, part, runner_error(runner));
    }
    RECORD(runner->recorder, FACT_AWAITING);
}

/* Returns false if the consumer is stuck before the workload has begun. */
static bool start_live(struct play *play)
{
    struct runner *runner = play->runner;
    const struct workload *workload = runner->context->workload;
    bool copies = runner->settings->copies_rows;
    int64_t started_us = g_get_monotonic_time();
    RECORD(runner->recorder, FACT_AWAITING);
    source_proxy_let_reply_go(runner->source, copies);
    play->next_fault = inject_faults(runner, 0, true);
    if (runner->context->is_batch ? !batch_pause(runner) || !batch_run(runner)
                                  : !await_first_stream(runner))
        return false;
    play->measures.startup_us = g_get_monotonic_time() - started_us;
    if (!runner->context->baseline)
        play->measures.startup_cpu_us = group_cpu_us(runner->consumer->group);
    /* A sentinel would take ids from under a user's workload. */
    bool opens =
        copies ? workload->handover->len : !runner->context->baseline && workload->is_builtin;
    if (opens && !sentinel_send_through(runner, 0).sentinels)
        return false;
    source_proxy_let_reply_go(runner->source, false);
    if (copies)
        runner_await_deliveries(runner);
    if (play->next_fault < runner->trial->faults->len)
        source_proxy_set_breakpoint(runner->source, HOLD_ALL);
    source_proxy_hold_polls(runner->source, true);
    write_parts(play, runner->trial->parts->len);
    return true;
}

/* A poller or a batch job takes a whole backlog at once. So it first gets the warm-up alone, which
 * gives it a position to resume from, and shows that a job which fails later does work. */
static bool start_in_steps(struct play *play)
{
    struct runner *runner = play->runner;
    const struct trial *trial = runner->trial;
    if ((trial->faults->len || (runner->context->is_batch && trial->parts->len > 1)) &&
        !trial_has_fault_in(trial, trial_part(trial, 0))) {
        write_parts(play, 1);
        if (runner->context->is_batch ? !batch_run(runner) : !await_first_stream(runner))
            return false;
        if (!runner->context->is_batch)
            WAIT(runner, .quiet_us = runner_reaction_us(runner), .reads_sink = true);
    }
    consumer_allow_start(runner->consumer, !runner->context->is_batch);
    source_proxy_hold_polls(runner->source, true);
    write_parts(play, trial->parts->len);
    return true;
}

static bool start_on_backlog(struct play *play)
{
    struct runner *runner = play->runner;
    write_parts(play, runner->trial->parts->len);
    source_proxy_set_breakpoint(runner->source, HOLD_ALL);
    return await_first_stream(runner);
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

static void run_phases(struct play *play)
{
    struct runner *runner = play->runner;
    const struct trial *trial = runner->trial;
    const struct trial_context *context = runner->context;
    bool is_live =
        runner->settings->own_slot ||
        (!context->is_batch &&
         (trial->is_live || (trial_part_traits(trial) & (PART_LIVE | PART_AFTER_START))));
    bool is_in_steps = context->is_batch || (context->baseline && context->baseline->only_polls);
    bool goes_on = (is_live ? start_live : is_in_steps ? start_in_steps : start_on_backlog)(play);
    int64_t written_us = g_get_monotonic_time();
    if (goes_on)
        inject_faults(runner, play->next_fault, false);
    if (goes_on && !runner_is_over(runner) &&
        !checker_update(runner->recorder->checker)->decision) {
        if (runner_state(runner)->counts[FACT_FAULT])
            sentinel_write_owed(runner);
        play->pace_us = sentinel_send_through(runner, 0).pace_us;
    }
    if (context->is_batch && !runner->settings->batch && !context->baseline &&
        state_has_sentinel(runner_state(runner)))
        run_until_idle(runner);
    int64_t through_us = g_get_monotonic_time();
    const struct state *state = runner_state(runner);
    play->never_exits = !runner_is_over(runner) && runner_run_never_ends(runner) &&
                        (!state->run_us || !runner->settings->batch);
    if (!context->baseline &&
        (play->never_exits || (!state_has_sentinel(state) && !state->first_deliveries)))
        runner_give_up_on_consumer(runner);
    if (!context->baseline)
        await_polls(runner);
    drain(runner);
    play->measures.workload_us = through_us - written_us;
    play->measures.lag_us = MAX(0, runner_state(runner)->progress_us - through_us);
}

/* `learner` is the context, if this trial is to give it its baseline. */
static struct played try_to_play(struct play *play, struct servers *servers,
                                 const struct trial *trial, struct idle_listener listener,
                                 struct trial_context *learner, bool may_be_batch)
{
    struct played played = { .history = history_for(servers->context, trial) };
    struct runner *runner = runner_open(servers, trial, played.history, listener);
    g_autoptr(FreezeWatch) freezes = freeze_watch_new(servers->context->loop);
    *play = (struct play){ .runner = runner };
    runner->ends_at_clean_exit = may_be_batch;
    if (!runner_is_over(runner))
        run_phases(play);
    enum decision decision = runner_is_over(runner) || freeze_watch_us(freezes)
                                 ? DECISION_UNKNOWN
                                 : checker_update(runner->recorder->checker)->decision;
    unsigned unseen = trial_part_traits(trial) & (PART_SHARES_LSN | PART_ADJACENT) &
                      ~part_traits_seen(runner_state(runner));
    /* A finding may come from a part that the consumer is not sent. And a record of the server's
     * own can fall between two commits that should be adjacent. */
    if (learner && decision != DECISION_UNKNOWN)
        play->wants_another_try =
            leave_out_unsent_parts(runner, learner->workload) && decision == DECISION_FAIL;
    else
        play->wants_another_try = decision == DECISION_PASS && unseen && runner->source->is_tagged;
    struct baseline *baseline = learner && decision == DECISION_PASS
                                    ? measure_consumer(runner, play->measures, play->pace_us)
                                    : NULL;
    const struct fact *exit = state_last(runner_state(runner), FACT_EXITED);
    play->exits_early = decision == DECISION_FAIL && !runner_state(runner)->crashes &&
                        !state_has_sentinel(runner_state(runner));
    play->has_exited = may_be_batch && exit && !exit->value;
    played.never_started = runner->never_started;
    play->was_frozen = freeze_watch_us(freezes) && !servers->context->loop->interrupted_by;
    played.log = runner_close(runner, &played.error);
    if (baseline && !played.error && !play->was_frozen)
        context_set_baseline(learner, g_steal_pointer(&baseline));
    baseline_free(baseline);
    return played;
}

static struct played play_once(struct play *play, struct servers *servers,
                               const struct trial *trial, struct idle_listener listener,
                               struct trial_context *learner, bool may_be_batch)
{
    for (int tries = 0; tries < FROZEN_TRIES_MAX; tries++) {
        struct played played = try_to_play(play, servers, trial, listener, learner, may_be_batch);
        if (!play->was_frozen)
            return played;
        played_clear(&played);
    }
    struct played played = { 0 };
    set_error(&played.error, STATUS_NO_VERDICT,
              "the machine stood still for seconds in each of %d tries", FROZEN_TRIES_MAX);
    return played;
}

struct played trial_play(struct servers *servers, const struct trial *trial,
                         struct idle_listener listener)
{
    struct play play;
    struct played played = play_once(&play, servers, trial, listener, NULL, false);
    for (int tries = 1; tries < LSN_TRIES_MAX && play.wants_another_try && !played.error; tries++) {
        played_clear(&played);
        played = play_once(&play, servers, trial, listener, NULL, false);
    }
    return played;
}

/* What exits with 0 by itself is a batch job, unless it then never does so again, or never catches
 * up: a daemon may exit with 0 after an error. */
static struct played play_and_learn(struct play *play, struct trial_context *context,
                                    struct servers *servers, const struct trial *trial)
{
    const struct idle_listener nobody = { 0 };
    context_set_batch(context, context->settings->batch);
    struct played played = play_once(play, servers, trial, nobody, context, !context->is_batch);
    if (!play->has_exited || context->baseline)
        return played;
    played_clear(&played);
    context_set_batch(context, true);
    played = play_once(play, servers, trial, nobody, context, false);
    if (!play->never_exits && !play->exits_early)
        return played;
    played_clear(&played);
    context_set_batch(context, false);
    return play_once(play, servers, trial, nobody, context, false);
}

struct played trial_calibrate(struct trial_context *context, struct servers *servers,
                              struct trial *trial)
{
    struct played played = { 0 };
    struct play play = { .wants_another_try = true };
    if (!context->workload->sentinel->len)
        dry_run(servers, context->workload, &played.error);
    for (int tries = 0; tries < 2 && play.wants_another_try && !played.error; tries++) {
        played_clear(&played);
        played = play_and_learn(&play, context, servers, trial);
        trial_drop_parts_left_out(trial);
    }
    return played;
}
