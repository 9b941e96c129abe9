#include "harness/verify/suite/schedule.h"

#include "base/terminal.h"
#include "base/units.h"
#include "harness/verify/report/progress.h"

enum { TRIALS_MIN = 4, FAILURES_MAX = 3, IDLING_PER_KIND_MAX = 7, REDRAW_US = 100000 };

struct schedule {
    struct verification *verification;
    struct coverage *coverage;
    struct failures *failures;
    struct pool *pool;
    struct plan_totals totals;
    GQueue waiting;
    GHashTable *retried;
    unsigned ended;
    unsigned findings;
    bool has_to_stop;
};

void failures_clear(struct failures *failures)
{
    for (enum problem problem = NO_PROBLEM; problem < PROBLEM_COUNT; problem++)
        g_clear_pointer(&failures->of[problem], g_ptr_array_unref);
}

static unsigned size_of(const struct trial *trial)
{
    return trial->parts->len + trial->faults->len;
}

void failures_add(struct failures *failures, const struct trial *trial, const struct result *result,
                  int64_t found_us)
{
    for (enum problem problem = FINDING_LOST; problem < PROBLEM_COUNT; problem++) {
        GPtrArray **kept = &failures->of[problem];
        if (!result_has(result, problem))
            continue;
        if (*kept && is_advice(problem) &&
            size_of(trial) < size_of(((struct failure *)(*kept)->pdata[0])->trial))
            g_ptr_array_set_size(*kept, 0);
        *kept = *kept ? *kept : g_ptr_array_new_with_free_func(failure_free);
        if ((*kept)->len < (is_advice(problem) ? 1 : FAILURES_MAX))
            g_ptr_array_add(*kept, failure_new(trial, result_copy(result), found_us));
    }
}

/* The probe of ACKs can give a finding, so it never waits its turn. */
static bool is_slow_and_optional(const struct fault *fault)
{
    return fault->is_patient ||
           (fault->kind->traits & (FAULT_IS_PROBE | FAULT_GIVES_FINDING)) == FAULT_IS_PROBE;
}

/* Trials that wait must not take up every worker, and with few workers they go last. */
static const struct trial *take_next(struct schedule *schedule)
{
    GList *deferred = NULL;
    GList *node = schedule->waiting.head;
    for (; node; node = node->next) {
        const struct trial *trial = node->data;
        const struct fault *fault = trial->faults->len ? trial_fault(trial, 0) : NULL;
        if (fault && pool_is_narrow(schedule->pool) && is_slow_and_optional(fault))
            deferred = deferred ? deferred : node;
        else if (!fault || pool_idling(schedule->pool, fault->kind) < IDLING_PER_KIND_MAX)
            break;
    }
    const struct trial *trial = node ? node->data : deferred ? deferred->data : NULL;
    g_queue_remove(&schedule->waiting, trial);
    return trial;
}

/* Each would take the whole patience, to say what is known. */
static void drop_trials_that_stall(struct schedule *schedule, const struct fault_kind *kind)
{
    for (GList *node = schedule->waiting.head, *next; node; node = next) {
        const struct trial *trial = node->data;
        next = node->next;
        if (trial->faults->len && trial_fault(trial, 0)->kind == kind) {
            g_queue_delete_link(&schedule->waiting, node);
            schedule->totals.left++;
        }
    }
}

static void note_error(struct schedule *schedule, const struct trial *trial,
                       const struct result *result)
{
    if (result->totals.never_started && pool_make_serial(schedule->pool))
        schedule->totals.was_serialised = true;
    if (result->totals.status == STATUS_NO_VERDICT &&
        g_hash_table_add(schedule->retried, (void *)trial)) {
        g_queue_push_head(&schedule->waiting, (void *)trial);
        return;
    }
    g_autofree char *title = trial_title(trial);
    g_autofree char *message =
        g_strdup_printf("%s\nThat was in the trial: %s", result->error, title);
    verification_note_error(schedule->verification, result->totals.status, message);
    schedule->has_to_stop = true;
}

static void take_result(struct schedule *schedule, const struct trial *trial,
                        const struct result *result)
{
    struct verification *verification = schedule->verification;
    enum problem finding = result->totals.finding;
    if (result->error && !result->totals.is_void) {
        note_error(schedule, trial, result);
        return;
    }
    schedule->ended++;
    verification_count(verification, result);
    coverage_count(schedule->coverage, trial, result);
    if (finding == FINDING_STALLED && trial->faults->len == 1 && result_injected(result, 0))
        drop_trials_that_stall(schedule, trial_fault(trial, 0)->kind);
    int64_t found_us = g_get_monotonic_time() - verification->started_us;
    if (finding && !schedule->failures->of[finding]) {
        progress_clear();
        print_note("Found after %s: %s", duration_text(found_us - found_us % 100000).text,
                   problems[finding].name);
        schedule->findings++;
    }
    schedule->has_to_stop |= finding && verification->settings->fail_fast;
    failures_add(schedule->failures, trial, result, found_us);
}

struct plan_totals schedule_run(const struct trial_context *context, struct pool *pool,
                                struct verification *verification, struct coverage *coverage,
                                struct failures *failures)
{
    g_autoptr(GPtrArray) trials = plan_trials(context_plan_input(context));
    g_autoptr(GHashTable) retried = g_hash_table_new(NULL, NULL);
    struct schedule schedule = { verification, coverage, failures, pool, .retried = retried };
    for (guint i = 0; i < trials->len; i++)
        g_queue_push_tail(&schedule.waiting, trials->pdata[i]);
    schedule.totals.planned = trials->len;
    int64_t started_us = g_get_monotonic_time();
    while (!context->loop->interrupted_by && !schedule.has_to_stop) {
        int64_t elapsed_us = g_get_monotonic_time() - started_us;
        /* Even the smallest budget buys the first few, and what has been begun is seen through. */
        const struct trial *first = g_queue_peek_head(&schedule.waiting);
        bool may_start = elapsed_us < context->settings->budget_us ||
                         g_hash_table_contains(retried, first) ||
                         schedule.ended + pool_running(pool) < TRIALS_MIN;
        const struct trial *trial = may_start && pool_has_room(pool) ? take_next(&schedule) : NULL;
        if (trial) {
            pool_submit(pool, trial);
            continue;
        }
        if (!pool_running(pool))
            break;
        progress_draw(MAX((double)schedule.ended / trials->len,
                          (double)elapsed_us / (double)MAX(1, context->settings->budget_us)),
                      "%u of %u trials, %u running, %u found", schedule.ended, trials->len,
                      pool_running(pool), schedule.findings);
        g_autoptr(Result) result = pool_collect(pool, deadline_in(REDRAW_US), &trial);
        if (result)
            take_result(&schedule, trial, result);
    }
    schedule.totals.budget_ended = schedule.waiting.length && !schedule.has_to_stop;
    schedule.totals.left += schedule.waiting.length + pool_running(pool);
    pool_abandon(pool);
    g_queue_clear(&schedule.waiting);
    progress_clear();
    return schedule.totals;
}
