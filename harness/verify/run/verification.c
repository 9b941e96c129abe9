#include "harness/verify/run/verification.h"

#include "base/terminal.h"
#include "base/text.h"
#include "harness/verify/plan/shrink.h"
#include "harness/verify/plan/walk.h"
#include "harness/verify/report/coverage.h"
#include "harness/verify/report/progress.h"
#include "harness/verify/report/summary.h"
#include "harness/verify/run/replay.h"
#include "harness/verify/sinks/sink.h"
#include "harness/verify/trial/play.h"

static void charge_free(struct charge *charge)
{
    result_free(charge->result);
    g_free(charge->title);
    g_free(charge->replay);
    g_free(charge);
}

void verification_free(struct verification *verification)
{
    if (!verification)
        return;
    g_ptr_array_unref(verification->charges);
    g_ptr_array_unref(verification->outcomes);
    for (enum advice advice = 0; advice < ADVICE_COUNT; advice++)
        g_free(verification->advice[advice]);
    g_string_free(verification->coverage, true);
    g_clear_error(&verification->error);
    g_free(verification);
}

enum status verification_status(const struct verification *verification)
{
    bool fails = verification->charges->len;
    for (enum advice advice = 0; advice < ADVICE_COUNT; advice++)
        fails |= verification->settings->strict && verification->advice[advice];
    return fails                 ? STATUS_FAILED
           : verification->error ? error_status(verification->error)
                                 : STATUS_PASSED;
}

void verification_note_error(struct verification *verification, enum status status,
                             const char *message)
{
    if (verification->error && error_status(verification->error) <= status)
        return;
    g_clear_error(&verification->error);
    set_error(&verification->error, status, "%s", message);
}

static void note_gerror(struct verification *verification, const GError *error)
{
    g_autoptr(Result) result = result_of_error(error);
    verification_note_error(verification, result->marks.status, result->summary);
}

void verification_count(struct verification *verification, const struct result *result)
{
    verification->trials++;
    verification->faults += (unsigned)__builtin_popcount(result->marks.fired);
    verification->duplicates += result->marks.duplicates;
    for (enum advice advice = 0; advice < ADVICE_COUNT; advice++) {
        if (!verification->advice[advice])
            verification->advice[advice] = g_strdup(result->advice[advice]);
    }
}

struct outcome *verification_add_outcome(struct verification *verification, const char *name,
                                         const struct source *source)
{
    struct outcome *outcome = g_new0(struct outcome, 1);
    outcome->name = source && source->set->sources->len > 1
                        ? g_strdup_printf("%s on %s", name, source->version)
                        : g_strdup(name);
    outcome->postgres = g_strdup(source ? source->version : "");
    g_ptr_array_add(verification->outcomes, outcome);
    return outcome;
}

static unsigned next_number(const struct verification *verification, enum finding_type finding)
{
    unsigned number = 1;
    for (guint i = 0; i < verification->charges->len; i++)
        number +=
            ((struct charge *)verification->charges->pdata[i])->result->marks.finding == finding;
    return number;
}

static void add_charge(struct verification *verification, const struct exam *exam,
                       struct shrunk shrunk, int64_t found_us)
{
    struct lead *lead = shrunk.lead;
    enum finding_type finding = lead->result->marks.finding;
    g_autoptr(GError) error = NULL;
    char *replay =
        replay_save(exam, lead->trial, lead->result, next_number(verification, finding), &error);
    if (error)
        note_gerror(verification, error);
    struct charge *charge = g_new(struct charge, 1);
    *charge = (struct charge){ g_steal_pointer(&lead->result),
                               trial_title(lead->trial),
                               lead->trial->faults->len,
                               shrunk.reproduced,
                               shrunk.reruns,
                               found_us,
                               replay };
    g_ptr_array_add(verification->charges, charge);

    g_autofree char *name = g_strdup_printf("%s: %s", finding_names[finding], charge->title);
    g_autofree char *details = charge_details(charge);
    struct outcome *outcome = verification_add_outcome(verification, name, exam->source);
    g_autofree char *message =
        g_strconcat(charge->result->summary, "\n", charge->result->cause, NULL);
    outcome_set(outcome, STATUS_FAILED, g_strchomp(message), details);
    outcome->file = g_strdup(replay);
    outcome->duration_us = charge->result->marks.duration_us;
    outcome->timeline = g_steal_pointer(&charge->result->timeline);
}

/* A loss or a repeat is there in the sink. Standing still may have been the machine's doing. */
static void pursue(struct verification *verification, const struct exam *exam, struct pool *pool,
                   const GPtrArray *leads)
{
    int64_t found_us = ((struct lead *)leads->pdata[0])->found_us;
    const struct shrunk shrunk = shrink(exam, pool, leads);
    const struct result *result = shrunk.lead->result;
    if (shrunk.reproduced || result->marks.finding < FINDING_STALLED) {
        add_charge(verification, exam, shrunk, found_us);
        return;
    }
    g_autofree char *message =
        g_strdup_printf("one trial ended as %s, but did not do so again: %s\n%s",
                        finding_names[result->marks.finding], result->summary, result->story);
    verification_note_error(verification, STATUS_NO_VERDICT, g_strchomp(message));
}

static void calibrate(struct verification *verification, struct exam *exam,
                      struct exploration *exploration)
{
    g_auto(Rig) rig = { .exam = exam };
    g_autoptr(Trial) trial = trial_of_whole_workload(exam->workload);
    trial->is_live = true;
    progress_draw(0, "a trial without faults");
    g_autoptr(Result) result = trial_calibrate(exam, &rig, trial);
    progress_clear();
    if (result->marks.status > STATUS_FAILED) {
        verification_note_error(verification, result->marks.status, result->summary);
        return;
    }
    verification_count(verification, result);
    enum finding_type finding = result->marks.finding;
    if (finding) {
        print_note("Found without any fault: %s", finding_names[finding]);
        g_string_append(verification->coverage,
                        "No fault was tried, since it fails without one.\n");
        g_ptr_array_add(exploration->leads[finding],
                        lead_new(trial, g_steal_pointer(&result),
                                 g_get_monotonic_time() - verification->started_us));
        return;
    }
    struct outcome *outcome = verification_add_outcome(verification, "no fault", exam->source);
    outcome->duration_us = result->marks.duration_us;
    outcome->timeline = g_steal_pointer(&result->timeline);
}

static void examine(struct verification *verification, struct exam *exam)
{
    const struct settings *settings = exam->settings;
    g_auto(Exploration) exploration;
    exploration_init(&exploration);
    print_note("Verifying %s delivery to the %s sink, on PostgreSQL %s",
               promise_names[settings->promise], settings->sink->name, exam->source->version);
    calibrate(verification, exam, &exploration);
    g_autoptr(Pool) pool = pool_new(exam);
    unsigned faults_before = verification->faults;
    if (exam->baseline)
        explore(verification, exam, pool, &exploration);
    verification->walk_finished &= exam->baseline && !exploration.left;
    for (enum finding_type finding = FINDING_LOST; finding < FINDING_COUNT; finding++) {
        if (exploration.leads[finding]->len && !exam->loop->interrupted_by)
            pursue(verification, exam, pool, exploration.leads[finding]);
    }
    if (!exam->baseline)
        return;
    coverage_report(verification, exam, &exploration);
    if (verification->faults == faults_before && !words_include(settings->only, BACKLOG_TRIAL) &&
        !verification->charges->len)
        verification_note_error(verification, STATUS_NO_VERDICT,
                                "no fault struck, so the consumer was not put to the test");
}

static bool examine_everywhere(struct verification *verification, struct loop *loop,
                               const struct source_request *servers, GError **error)
{
    const struct settings *settings = verification->settings;
    g_autoptr(Exam) checked = exam_new(settings, servers->publisher, error);
    g_autoptr(SourceSet) set = checked ? source_set_open(loop, servers, false, error) : NULL;
    for (guint i = 0; set && i < set->sources->len && !loop->interrupted_by; i++) {
        g_autoptr(Exam) exam =
            checked ? g_steal_pointer(&checked) : exam_new(settings, servers->publisher, error);
        if (!exam)
            return false;
        exam->loop = loop;
        exam->source = set->sources->pdata[i];
        exam->directory = set->workspace->path;
        exam->draws = settings->html != NULL;
        examine(verification, exam);
        if (verification->error || (settings->fail_fast && verification->charges->len))
            break;
    }
    return set && source_set_close(set, error);
}

static void add_last_outcomes(struct verification *verification)
{
    for (enum advice advice = 0; advice < ADVICE_COUNT; advice++) {
        if (!verification->advice[advice])
            continue;
        g_autofree char *name = g_strconcat("advice: ", advice_names[advice], NULL);
        outcome_set(verification_add_outcome(verification, name, NULL),
                    verification->settings->strict ? STATUS_FAILED : STATUS_PASSED,
                    verification->advice[advice], NULL);
    }
    if (verification->error)
        outcome_set(verification_add_outcome(verification, "verify", NULL),
                    error_status(verification->error), verification->error->message, NULL);
}

struct verification *verification_run(struct loop *loop, const struct settings *settings,
                                      const struct source_request *servers)
{
    struct verification *verification = g_new(struct verification, 1);
    *verification = (struct verification){
        settings,
        g_get_monotonic_time(),
        .charges = g_ptr_array_new_with_free_func((GDestroyNotify)charge_free),
        .outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free),
        .coverage = g_string_new(NULL),
        .walk_finished = true,
    };
    g_autoptr(GError) error = NULL;
    if (!examine_everywhere(verification, loop, servers, &error))
        note_gerror(verification, error);
    if (loop->interrupted_by)
        verification_note_error(verification, STATUS_NO_VERDICT, "the run was interrupted");
    verification->walk_finished &= !verification->error;
    verification->duration_us = g_get_monotonic_time() - verification->started_us;
    add_last_outcomes(verification);
    return verification;
}
