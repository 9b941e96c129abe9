#include "harness/verify/suite/verify.h"

#include "base/terminal.h"
#include "base/units.h"
#include "harness/verify/report/progress.h"
#include "harness/verify/suite/replay.h"
#include "harness/verify/suite/schedule.h"
#include "harness/verify/suite/shrink.h"
#include "harness/verify/system/inputs.h"

static void note_gerror(struct verification *verification, const GError *error)
{
    g_autoptr(Result) result = result_of_error(error);
    verification_note_error(verification, result->totals.status, result->error);
}

/* A replay that cannot be saved does not fail a run that has only advice. */
static void save_and_report(struct verification *verification, const struct trial_context *context,
                            const struct failure *failure, struct reported reported)
{
    enum problem problem = reported.story->problem;
    g_autoptr(GError) error = NULL;
    reported.stem = replay_save(context, failure->trial, failure->result, reported.story,
                                verification_count_of(verification, problem) + 1,
                                is_advice(problem) || reported.reproduced, &error);
    if (error && is_advice(problem))
        verification_note(verification, "The advice was not saved: %s.", error->message);
    else if (error)
        note_gerror(verification, error);
    grid_blame(verification->grid, failure->trial, failure->result, problem);
    verification_report(verification, reported, failure->result);
}

/* Returns the built-in part to blame for a finding without any fault, or NULL. The first part and
 * the typical one are plain rows, without which nothing would be left to check. */
static const struct part *unsupported_part(const struct trial_context *context,
                                           const struct failure *failure)
{
    const struct trial *trial = failure->trial;
    const struct part *part = trial_part(trial, trial->parts->len - 1);
    if (context->baseline || !context->workload->is_builtin)
        return NULL;
    /* Of a pair, the second part may have stopped the consumer, or failed a batch of both. */
    const char *culprit = failure->result->culprit;
    bool is_second =
        failure->result->totals.finding == FINDING_STALLED || g_strcmp0(culprit, WARM_UP_PART) == 0;
    if (culprit && (trial->parts->len > 2 || !is_second))
        part = workload_find(context->workload, culprit, NULL);
    else if (trial->parts->len > 2)
        return NULL;
    return g_str_equal(part->name, WARM_UP_PART) || (part->traits & PART_TYPICAL) ? NULL : part;
}

static void note_slow_timer(struct verification *verification, const struct shrunk *shrunk,
                            const struct story *story)
{
    g_autofree char *message =
        g_strdup_printf("the consumer %s only after %s, which is longer than the patience of %s\n"
                        "It seems to wait for a timer. Shorten that, or raise --patience.\n"
                        "That was in the trial: %s",
                        story->problem == FINDING_STALLED ? "went on" : "acknowledged",
                        duration_text(shrunk->timer_us - shrunk->timer_us % 100000).text,
                        duration_text(verification->settings->patience_us).text, story->title);
    verification_note_error(verification, STATUS_NO_VERDICT, message);
}

static void note_single_stall(struct verification *verification,
                              const struct trial_context *context, const struct failure *failure,
                              const struct story *story)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *stem =
        replay_save(context, failure->trial, failure->result, story,
                    verification_count_of(verification, story->problem) + 1, false, &error);
    g_autofree char *files = stem ? g_strdup_printf("Its history and log: %s.*", stem)
                                  : g_strdup_printf("It was not saved: %s", error->message);
    g_autofree char *message =
        g_strdup_printf("one trial ended as %s, but did not do so again\n%s\n%s%s",
                        problems[story->problem].name, story->summary, story->brief, files);
    verification_note_error(verification, STATUS_NO_VERDICT, message);
}

/* Of a finding that did not come again, a loss or a repeat is still there in the sink. Standing
 * still may have been the machine's doing. Returns whether the run is left without a verdict. */
static bool doubt_finding(struct verification *verification, const struct trial_context *context,
                          const struct shrunk *shrunk, struct story *story)
{
    story_drop_cause(story);
    if (shrunk->timer_us)
        note_slow_timer(verification, shrunk, story);
    else if (story->problem >= FINDING_STALLED)
        note_single_stall(verification, context, shrunk->failure, story);
    else
        return false;
    return true;
}

/* Returns what unsupported_part does. */
static const struct part *report_finding(struct verification *verification,
                                         const struct trial_context *context, struct pool *pool,
                                         const GPtrArray *failures)
{
    const struct failure *first = failures->pdata[0];
    const struct shrunk shrunk = shrink(context, pool, failures);
    const struct result *result = shrunk.failure->result;
    g_autoptr(Story) story = story_tell(result, result->totals.finding);
    if (!shrunk.reproduced && doubt_finding(verification, context, &shrunk, story))
        return NULL;
    const struct part *part = unsupported_part(context, shrunk.failure);
    save_and_report(verification, context, shrunk.failure,
                    (struct reported){ g_steal_pointer(&story), shrunk.reproduced, shrunk.reruns,
                                       first->found_us, first->found_in,
                                       .without = part ? g_strdup(part->name) : NULL });
    return part;
}

static const struct part *report_failures(struct verification *verification,
                                          const struct trial_context *context, struct pool *pool,
                                          const struct failures *failures)
{
    const struct part *unsupported = NULL;
    bool has_finding = false;
    for (enum problem problem = FINDING_LOST;
         problem < PROBLEM_COUNT && !context->loop->interrupted_by; problem++) {
        const struct failure *first =
            failures->of[problem] ? failures->of[problem]->pdata[0] : NULL;
        has_finding |= first && !is_advice(problem);
        if (first && !is_advice(problem))
            unsupported = report_finding(verification, context, pool, failures->of[problem]);
        /* What breaks the promise anyway would break it under those conditions too. */
        else if (first && !verification_count_of(verification, problem) &&
                 (problem < ADVICE_POWER_LOSS || !has_finding))
            save_and_report(verification, context, first,
                            (struct reported){ .story = story_tell(first->result, problem) });
    }
    return unsupported;
}

/* Returns whether it has a finding. */
static bool try_without_faults(struct verification *verification, struct trial_context *context,
                               struct failures *failures, const struct budget *budget)
{
    g_auto(Servers) servers = { .context = context };
    g_autoptr(Trial) trial = trial_of_whole_workload(context->workload);
    trial->is_live = true;
    progress_show(0, budget_end_us(budget), "a trial without faults");
    g_autoptr(Result) result =
        result_of_played(trial_calibrate(context, &servers, trial), context->settings->html);
    progress_clear();
    if (result->error) {
        verification_note_error(verification, result->totals.status, result->error);
        return false;
    }
    verification_count(verification, result);
    failures_add(failures, trial, result, verification, verification->trials);
    if (result->totals.finding)
        print_note("Found without any fault: %s", problems[result->totals.finding].name);
    else
        verification_add_outcome(verification, "no fault", result->totals.duration_us, result);
    return result->totals.finding;
}

/* Leaves out one failing part after another, so that one run lists all that is not supported. */
static void calibrate(struct verification *verification, struct trial_context *context,
                      struct failures *failures, struct budget *budget)
{
    while (try_without_faults(verification, context, failures, budget)) {
        int64_t spent_us = budget_spent_us(budget);
        g_autoptr(Pool) pool = pool_new(context);
        const struct part *part = report_failures(verification, context, pool, failures);
        failures_clear(failures);
        budget_rewind(budget, spent_us);
        if (!part || spent_us >= budget->length_us || context->settings->fail_fast ||
            context->loop->interrupted_by ||
            !workload_leave_out(context->workload, part->name,
                                "left out after a finding without any fault")) {
            verification_note(verification,
                              "No fault was tried, since the consumer fails without one.");
            return;
        }
        print_note("Going on as with --without %s", part->name);
    }
}

static void verify_on_source(struct verification *verification, struct trial_context *context)
{
    const struct settings *settings = context->settings;
    g_auto(Failures) failures = { 0 };
    progress_clear();
    print_note("Verifying %s delivery to the %s sink, on PostgreSQL %s",
               promise_names[settings->promise], context->sink->name, context->source->version);
    g_auto(Budget) budget = budget_begin(context->loop, settings->budget_us);
    calibrate(verification, context, &failures, &budget);
    if (!context->baseline) {
        verification_count_plan(verification, 0, 0, false);
        return;
    }
    g_autoptr(Pool) pool = pool_new(context);
    g_autoptr(Coverage) coverage = coverage_new();
    grid_add_parts(verification->grid, context->workload);
    unsigned faults_before = verification->faults;
    const struct plan_totals plan =
        schedule_run(context, pool, verification, coverage, &failures, &budget);
    report_failures(verification, context, pool, &failures);
    coverage_report(coverage, plan, context, verification);
    if (verification->faults == faults_before &&
        (plan.has_faults ||
         (settings->shard.count == 1 && (!plan.planned || !settings->only[0]))) &&
        !verification->findings->len)
        verification_note_error(
            verification, STATUS_NO_VERDICT,
            "no fault came at its place, so the consumer was not put to the test");
}

static bool verify_everywhere(struct verification *verification, struct loop *loop,
                              const struct source_request *servers, GError **error)
{
    const struct settings *settings = verification->settings;
    g_autoptr(TrialContext) checked = read_inputs(settings, servers->publisher, error);
    g_autoptr(SourceSet) set = checked ? source_set_open(loop, servers, false, error) : NULL;
    for (guint i = 0; set && i < set->sources->len && !loop->interrupted_by; i++) {
        g_autoptr(TrialContext) context =
            checked ? g_steal_pointer(&checked) : read_inputs(settings, servers->publisher, error);
        if (!context)
            return false;
        context_set_source(context, loop, set->sources->pdata[i], set->workspace->path);
        verification_set_postgres(verification, context->source->version, set->sources->len > 1);
        verify_on_source(verification, context);
        if (verification->error || (settings->fail_fast && verification->findings->len))
            break;
    }
    return set && source_set_close(set, error);
}

struct verification *verify_consumer(struct loop *loop, const struct settings *settings,
                                     const struct source_request *servers)
{
    struct verification *verification =
        verification_new(settings, settings->promise, settings->sink);
    g_autoptr(GError) error = NULL;
    progress_begin(loop);
    progress_show(0, NEVER, "making the servers");
    if (!verify_everywhere(verification, loop, servers, &error))
        note_gerror(verification, error);
    progress_end();
    if (loop->interrupted_by)
        verification_note_error(verification, STATUS_NO_VERDICT, "the run was interrupted");
    verification_finish(verification);
    return verification;
}
