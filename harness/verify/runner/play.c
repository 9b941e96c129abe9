#include "harness/verify/runner/play.h"

#include "harness/verify/runner/dry_run.h"
#include "harness/verify/runner/measure.h"
#include "harness/verify/runner/phases.h"
#include "harness/verify/system/freeze_watch.h"

enum { LSN_TRIES_MAX = 3, FROZEN_TRIES_MAX = 5 };

/* What one try showed that may call for another. */
struct play {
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

/* How many times as many rows as the fault-free trial it has, rounded up. */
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

/* `learner` is the context, if this trial is to give it its baseline. */
static struct played try_to_play(struct play *play, struct servers *servers,
                                 const struct trial *trial, struct idle_listener listener,
                                 struct trial_context *learner, bool may_be_batch)
{
    struct played played = { .history = history_for(servers->context, trial) };
    struct runner *runner = runner_open(servers, trial, played.history, listener);
    g_autoptr(FreezeWatch) freezes = freeze_watch_new(servers->context->loop);
    struct phases phases = { .runner = runner };
    runner->ends_at_clean_exit = may_be_batch;
    if (!runner_is_over(runner))
        run_phases(&phases);
    *play = (struct play){ .never_exits = phases.never_exits };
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
                                    ? measure_consumer(runner, phases.measures, phases.pace_us)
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

/* A try during which the machine was frozen does not count. */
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
