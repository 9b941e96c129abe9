#include "harness/verify/suite/schedule.h"

#include "base/terminal.h"
#include "base/units.h"
#include "harness/verify/plan/chains.h"
#include "harness/verify/plan/follow_up.h"
#include "harness/verify/report/progress.h"

enum { TRIALS_MIN = 4, IDLING_PER_KIND_MAX = 7, REDRAW_US = 100000 };

struct schedule {
    const struct trial_context *context;
    struct plan_input input;
    GPtrArray *trials;         /* all of the plan, and those of --explore while they run */
    struct explorer *explorer; /* NULL until the plan has ended */
    struct verification *verification;
    struct coverage *coverage;
    struct failures *failures;
    struct pool *pool;
    struct plan_totals totals;
    GQueue waiting;
    GHashTable *retried; /* trials that had no verdict, and so got their one more try */
    GHashTable *numbers; /* by running trial: its number, in the order of the starts */
    unsigned ended;
    unsigned findings;
    bool has_to_stop;
};

static bool is_slow_and_optional(const struct fault *fault)
{
    return fault->is_patient || is_optional_probe(fault->kind);
}

/* One kind of trial that waits must not keep the others from the workers, and with few workers the
 * optional ones go last. */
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
    const struct trial *trial = node       ? node->data
                                : deferred ? deferred->data
                                           : g_queue_peek_head(&schedule->waiting);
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

/* Takes them over. */
static void add_trials(struct schedule *schedule, GPtrArray *trials, bool go_last)
{
    for (guint i = 0; i < trials->len; i++)
        g_queue_push_nth(&schedule->waiting, trials->pdata[i], go_last ? -1 : (gint)i);
    schedule->totals.planned += trials->len;
    g_ptr_array_extend_and_steal(schedule->trials, trials);
}

/* They go first, but for those of a later survey, which are less likely to find anything. */
static void add_follow_ups(struct schedule *schedule, const struct trial *survey,
                           const struct result *result)
{
    g_autoptr(History) history = history_parse("history", span_of_text(result->history), NULL);
    GPtrArray *trials = follow_up_trials(&schedule->input, survey, history);
    bool is_late = survey->faults->len > 1 && trial_fault(survey, 0)->place != PLACE_DELIVERY;
    add_trials(schedule, trials, is_late);
}

/* A consumer may refuse to start on such tables, and one that needs sudo cannot under a filter. */
static bool may_not_start(const struct trial *trial)
{
    return trial_advised_part(trial) ||
           (trial_fault_traits(trial) & (FAULT_WATCHES_FILES | FAULT_IS_SURVEY));
}

static void take_result(struct schedule *schedule, const struct trial *trial,
                        const struct result *result)
{
    struct verification *verification = schedule->verification;
    enum problem finding = result->totals.finding;
    if (result->error && !result->totals.is_void &&
        !(result->totals.never_started && may_not_start(trial))) {
        note_error(schedule, trial, result);
        return;
    }
    schedule->ended++;
    verification_count(verification, result);
    coverage_count(schedule->coverage, trial, result);
    grid_count(verification->grid, trial, result);
    if (!result->error && !finding && (trial_fault_traits(trial) & FAULT_IS_SURVEY))
        add_follow_ups(schedule, trial, result);
    if (trial->is_chain && !finding)
        add_trials(schedule, chain_remainder(&schedule->input, trial, result->totals.reached),
                   false);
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
    failures_add(schedule->failures, trial, result, verification,
                 GPOINTER_TO_UINT(g_hash_table_lookup(schedule->numbers, trial)));
    g_hash_table_remove(schedule->numbers, trial);
    if (schedule->explorer) {
        schedule->totals.explored++;
        schedule->totals.novel +=
            explorer_learn(schedule->explorer, trial, &result->totals.novelty);
        g_hash_table_remove(schedule->retried, trial);
        g_ptr_array_remove_fast(schedule->trials, (void *)trial);
    }
}

/* Even the smallest budget buys the first few, and what has been begun is seen through. */
static const struct trial *choose(struct schedule *schedule, bool is_in_time)
{
    const struct trial *first = g_queue_peek_head(&schedule->waiting);
    if (!pool_has_room(schedule->pool) ||
        !(is_in_time || g_hash_table_contains(schedule->retried, first) ||
          schedule->ended + pool_running(schedule->pool) < TRIALS_MIN))
        return NULL;
    if (g_hash_table_contains(schedule->retried, first))
        return g_queue_pop_head(&schedule->waiting);
    if (first || !schedule->explorer)
        return take_next(schedule);
    struct trial *trial = explorer_next(schedule->explorer);
    g_ptr_array_add(schedule->trials, trial);
    return trial;
}

static void run_for(struct schedule *schedule, const struct budget *budget)
{
    struct pool *pool = schedule->pool;
    int64_t length_us = budget->length_us;
    while (!schedule->context->loop->interrupted_by && !schedule->has_to_stop) {
        int64_t elapsed_us = budget_spent_us(budget);
        const struct trial *trial = choose(schedule, elapsed_us < length_us);
        if (trial) {
            unsigned number = schedule->verification->trials + pool_running(pool) + 1;
            g_hash_table_insert(schedule->numbers, (void *)trial, GUINT_TO_POINTER(number));
            pool_submit(pool, trial);
            continue;
        }
        if (!pool_running(pool))
            break;
        double spent = (double)elapsed_us / (double)MAX(1, length_us);
        if (schedule->explorer)
            progress_show(spent, budget_end_us(budget), "%u random trials, %u found",
                          schedule->totals.explored, schedule->findings);
        else
            progress_show(MAX((double)schedule->ended / schedule->totals.planned, spent),
                          budget_end_us(budget), "%u of %u trials, %u running, %u found",
                          schedule->ended, schedule->totals.planned, pool_running(pool),
                          schedule->findings);
        g_autoptr(Result) result = pool_collect(pool, deadline_in(REDRAW_US), &trial);
        if (result)
            take_result(schedule, trial, result);
    }
}

struct plan_totals schedule_run(const struct trial_context *context, struct pool *pool,
                                struct verification *verification, struct coverage *coverage,
                                struct failures *failures, const struct budget *budget)
{
    const struct plan_input input = context_plan_input(context);
    g_autoptr(GPtrArray) trials = plan_trials(input);
    g_autoptr(GHashTable) retried = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    struct schedule schedule = {
        .context = context,
        .input = input,
        .trials = trials,
        .verification = verification,
        .coverage = coverage,
        .failures = failures,
        .pool = pool,
        .retried = retried,
        .numbers = numbers,
    };
    for (guint i = 0; i < trials->len; i++) {
        g_queue_push_tail(&schedule.waiting, trials->pdata[i]);
        schedule.totals.has_faults |= ((struct trial *)trials->pdata[i])->faults->len > 0;
    }
    schedule.totals.planned = trials->len;
    run_for(&schedule, budget);
    schedule.totals.budget_ended = schedule.waiting.length && !schedule.has_to_stop;
    schedule.totals.left += schedule.waiting.length + pool_running(pool);
    g_queue_clear(&schedule.waiting);
    g_auto(Budget) exploring = budget_begin(context->loop, context->settings->explore_us);
    if (context->settings->explore_us && (schedule.explorer = explorer_new(&input, trials)))
        run_for(&schedule, &exploring);
    pool_abandon(pool);
    explorer_free(schedule.explorer);
    g_queue_clear(&schedule.waiting);
    progress_clear();
    return schedule.totals;
}
