#include "harness/verify/suite/shrink.h"

#include "harness/verify/plan/smaller.h"
#include "harness/verify/report/progress.h"

enum { SHRINK_SECONDS = 30, RERUNS = 3, SEARCH_TRIAL_LENGTHS = 6 };

struct shrinker {
    const struct trial_context *context;
    struct pool *pool;
    enum problem finding;
    int64_t deadline_us;
};

/* Plays them side by side, and returns their results in order. With `wants_first` it ends as soon
 * as it is known which is the first to give the finding, and so leaves some NULL. */
static GPtrArray *play_all(const struct shrinker *shrinker, const GPtrArray *trials,
                           bool wants_first, int64_t deadline_us)
{
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
    g_ptr_array_set_size(results, (gint)trials->len);
    guint next = 0;
    guint end = trials->len; /* what lies from here on is no longer wanted */
    for (guint settled = 0; settled < end && !shrinker->context->loop->interrupted_by &&
                            g_get_monotonic_time() < deadline_us;) {
        if (next < end && pool_has_room(shrinker->pool)) {
            pool_submit(shrinker->pool, trials->pdata[next++]);
            continue;
        }
        const struct trial *trial = NULL;
        struct result *result = pool_collect(shrinker->pool, deadline_us, &trial);
        guint index = 0;
        if (result && g_ptr_array_find((GPtrArray *)trials, trial, &index))
            results->pdata[index] = result;
        if (result && wants_first && result->totals.finding == shrinker->finding)
            end = MIN(end, index + 1);
        while (settled < end && results->pdata[settled])
            settled++;
    }
    pool_abandon(shrinker->pool);
    return results;
}

/* Makes the first of the trials that gave the finding the failure. Returns how many did. */
static unsigned adopt_first(const struct shrinker *shrinker, struct failure *failure,
                            const GPtrArray *trials, GPtrArray *results)
{
    unsigned count = 0;
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        if (!result || result->totals.finding != shrinker->finding || count++)
            continue;
        trial_free(failure->trial);
        result_free(failure->result);
        failure->trial = trial_copy(trials->pdata[i]);
        failure->result = g_steal_pointer(&results->pdata[i]);
    }
    return count;
}

static GPtrArray *copies_of(const struct trial *trial, unsigned count)
{
    GPtrArray *trials = trial_array_new();
    while (trials->len < count)
        g_ptr_array_add(trials, trial_copy(trial));
    return trials;
}

static bool take_step(const struct shrinker *shrinker, struct failure *failure)
{
    g_autoptr(GPtrArray) trials =
        smaller_trials(failure->trial, shrinker->context->workload, failure->result->culprit);
    g_autoptr(GPtrArray) results = play_all(shrinker, trials, true, shrinker->deadline_us);
    return adopt_first(shrinker, failure, trials, results);
}

static struct shrunk shrink_quick(const struct shrinker *shrinker, struct failure *failure)
{
    while (take_step(shrinker, failure))
        continue;
    g_autoptr(GPtrArray) trials = copies_of(failure->trial, RERUNS);
    g_autoptr(GPtrArray) results = play_all(shrinker, trials, false, NEVER);
    return (struct shrunk){ failure, adopt_first(shrinker, failure, trials, results),
                            .reruns = RERUNS };
}

/* A consumer that fails a whole batch leaves out earlier changes too, so the first that is missing
 * does not show the part at fault. Those that are not pass quickly. */
static void search_parts(const struct shrinker *shrinker, struct failure *failure)
{
    const struct workload *workload = shrinker->context->workload;
    const struct trial *whole = failure->trial;
    if (!workload->is_builtin || whole->faults->len || whole->parts->len <= 2)
        return;
    g_autoptr(GPtrArray) trials = copies_of(whole, whole->parts->len);
    for (guint i = 0; i < trials->len; i++) {
        struct trial *pair = trials->pdata[i];
        g_ptr_array_set_size(pair->parts, 1);
        trial_add_part(pair, workload, trial_part(whole, i));
    }
    g_autoptr(GPtrArray) results =
        play_all(shrinker, trials, true,
                 deadline_in(SEARCH_TRIAL_LENGTHS * failure->result->totals.duration_us));
    adopt_first(shrinker, failure, trials, results);
}

/* Each try takes the whole patience, so there is only one round. In it the best guesses run beside
 * the original. */
static struct shrunk shrink_slow(const struct shrinker *shrinker, struct failure *failure)
{
    g_autoptr(GPtrArray) trials =
        smaller_trials(failure->trial, shrinker->context->workload, failure->result->culprit);
    g_ptr_array_set_size(trials,
                         (gint)MIN(trials->len, pool_is_narrow(shrinker->pool) ? 1 : RERUNS));
    /* Without all that it builds on, a user's sentinel may write nothing, and so stall anyone. */
    const struct workload *workload = shrinker->context->workload;
    const GPtrArray *parts = failure->trial->parts;
    for (guint i = 0;
         !workload->is_builtin && shrinker->finding == FINDING_STALLED && i < trials->len; i++)
        trial_add_part(trials->pdata[i], workload, parts->pdata[parts->len - 1]);
    /* A job that fails before its first delivery leaves no verdict. */
    for (guint i = 0; shrinker->context->is_batch && i < trials->len; i++)
        trial_add_part(trials->pdata[i], workload, parts->pdata[0]);
    g_ptr_array_add(trials, trial_copy(failure->trial));
    /* A consumer that stands still quietly may only be waiting for a timer. */
    bool may_wait = failure->result->totals.was_quiet && shrinker->finding >= FINDING_STALLED;
    for (guint i = 0; i < trials->len; i++)
        ((struct trial *)trials->pdata[i])->is_patient = may_wait;
    g_autoptr(GPtrArray) results = play_all(shrinker, trials, true, NEVER);
    const struct result *same = results->pdata[results->len - 1];
    int64_t waited_us = same && !same->totals.finding ? same->totals.longest_wait_us : 0;
    bool is_reproduced = adopt_first(shrinker, failure, trials, results) > 0;
    if (is_reproduced)
        search_parts(shrinker, failure);
    return (struct shrunk){ failure, is_reproduced, 1,
                            waited_us > shrinker->context->settings->patience_us ? waited_us : 0 };
}

struct shrunk shrink(const struct trial_context *context, struct pool *pool,
                     const GPtrArray *failures)
{
    struct failure *first = failures->pdata[0];
    const struct shrinker shrinker = { context, pool, first->result->totals.finding,
                                       deadline_in(MAX(SECONDS(SHRINK_SECONDS),
                                                       2 * first->result->totals.duration_us)) };
    progress_show(1, NEVER, "shrinking: %s", problems[shrinker.finding].name);
    struct shrunk best = { 0 };
    for (guint i = 0; i < failures->len && !context->loop->interrupted_by; i++) {
        struct failure *failure = failures->pdata[i];
        const struct shrunk next =
            (failure->result->totals.took_patience ? shrink_slow : shrink_quick)(&shrinker,
                                                                                 failure);
        if (!best.failure || next.reproduced * best.reruns > best.reproduced * next.reruns)
            best = next;
        if (best.reproduced == best.reruns || best.timer_us ||
            (best.reproduced && g_get_monotonic_time() > shrinker.deadline_us))
            break;
    }
    progress_clear();
    return best.failure ? best : (struct shrunk){ .failure = first };
}
