#include "harness/verify/plan/shrink.h"

#include "harness/verify/report/progress.h"

enum { SHRINK_SECONDS = 30, RERUNS = 3, PREFIXES_MAX = 8 };

static bool is_smaller(const struct trial *candidate, const struct trial *trial)
{
    return candidate->parts->len &&
           candidate->parts->len + candidate->faults->len < trial->parts->len + trial->faults->len;
}

/* Keeps the faults in `kept`, a bit for each, and of the parts only theirs and `part`. A fault's
 * trial keeps its warm-up too, which gives the consumer a position to resume from. */
static struct trial *reduced(const struct trial *trial, const struct workload *workload,
                             unsigned kept, const struct part *part)
{
    struct trial *smaller = trial_new();
    smaller->is_live = trial->is_live;
    for (guint i = 0; i < trial->faults->len; i++) {
        if (!((kept >> i) & 1))
            continue;
        g_array_append_val(smaller->faults, *trial_fault(trial, i));
        trial_add_part(smaller, workload, trial->parts->pdata[0]);
        if (trial_fault(trial, i)->part)
            trial_add_part(smaller, workload, trial_fault(trial, i)->part);
    }
    if (part)
        trial_add_part(smaller, workload, part);
    return smaller;
}

struct offers {
    const struct trial *trial;
    GPtrArray *trials;
    GHashTable *seen;
};

static void offer(const struct offers *offers, struct trial *candidate)
{
    GString *key = g_string_new(NULL);
    for (guint i = 0; i < candidate->parts->len; i++)
        g_string_append_printf(key, "%s,", ((struct part *)candidate->parts->pdata[i])->name);
    for (guint i = 0; i < candidate->faults->len; i++)
        fault_append(key, trial_fault(candidate, i));
    if (g_hash_table_add(offers->seen, g_string_free(key, false)) &&
        is_smaller(candidate, offers->trial))
        g_ptr_array_add(offers->trials, candidate);
    else
        trial_free(candidate);
}

static void offer_fewer_parts(const struct offers *offers, const struct workload *workload)
{
    const struct trial *trial = offers->trial;
    guint count = trial->parts->len;
    guint step = workload->is_builtin ? 1 : MAX(1, count / PREFIXES_MAX);
    for (guint i = 0; i < count; i += step)
        offer(offers, reduced(trial, workload, UINT_MAX, trial->parts->pdata[i]));
    /* It takes several parts together: leave out a quarter, and when they are few, one. */
    guint size = count > 4 ? (count + 3) / 4 : 1;
    for (guint start = 0; workload->is_builtin && start < count; start += size) {
        struct trial *rest = reduced(trial, workload, UINT_MAX, NULL);
        for (guint i = 0; i < count; i++) {
            if (i < start || i >= start + size)
                trial_add_part(rest, workload, trial->parts->pdata[i]);
        }
        offer(offers, rest);
    }
}

GPtrArray *smaller_trials(const struct trial *trial, const struct workload *workload,
                          const char *culprit)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct offers offers = { trial,
                                   g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
                                   seen };
    const struct part *part = culprit ? workload_find(workload, culprit, NULL) : NULL;
    const struct part *last = trial->parts->pdata[trial->parts->len - 1];
    for (guint i = 0; part && trial->faults->len > 1 && i < trial->faults->len; i++) {
        if (trial_fault(trial, i)->part == part)
            offer(&offers, reduced(trial, workload, 1U << i, part));
    }
    offer(&offers, reduced(trial, workload, 0, part ? part : last));
    for (guint i = 0; i < trial->faults->len; i++)
        offer(&offers, reduced(trial, workload, 1U << i, part));
    if (part && !trial->faults->len) {
        struct trial *warmed = reduced(trial, workload, 0, part);
        trial_add_part(warmed, workload, trial->parts->pdata[0]);
        offer(&offers, warmed);
    }
    offer(&offers, reduced(trial, workload, UINT_MAX, part));
    for (guint i = 0; i < trial->faults->len; i++)
        offer(&offers, reduced(trial, workload, ~(1U << i), part));
    offer_fewer_parts(&offers, workload);
    return offers.trials;
}

struct shrinker {
    const struct exam *exam;
    struct pool *pool;
    enum finding_type finding;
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
    for (guint settled = 0; settled < end && !shrinker->exam->loop->interrupted_by &&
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
        if (result && wants_first && result->marks.finding == shrinker->finding)
            end = MIN(end, index + 1);
        while (settled < end && results->pdata[settled])
            settled++;
    }
    pool_abandon(shrinker->pool);
    return results;
}

/* Makes the first of the trials that gave the finding the lead. Returns how many did. */
static unsigned adopt_first(const struct shrinker *shrinker, struct lead *lead,
                            const GPtrArray *trials, GPtrArray *results)
{
    unsigned count = 0;
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        if (!result || result->marks.finding != shrinker->finding || count++)
            continue;
        trial_free(lead->trial);
        result_free(lead->result);
        lead->trial = trial_copy(trials->pdata[i]);
        lead->result = g_steal_pointer(&results->pdata[i]);
    }
    return count;
}

static GPtrArray *copies_of(const struct trial *trial, unsigned count)
{
    GPtrArray *trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    while (trials->len < count)
        g_ptr_array_add(trials, trial_copy(trial));
    return trials;
}

static bool take_step(const struct shrinker *shrinker, struct lead *lead)
{
    g_autoptr(GPtrArray) trials =
        smaller_trials(lead->trial, shrinker->exam->workload, lead->result->culprit);
    g_autoptr(GPtrArray) results = play_all(shrinker, trials, true, shrinker->deadline_us);
    return adopt_first(shrinker, lead, trials, results);
}

static struct shrunk shrink_quick(const struct shrinker *shrinker, struct lead *lead)
{
    while (take_step(shrinker, lead))
        continue;
    g_autoptr(GPtrArray) trials = copies_of(lead->trial, RERUNS);
    g_autoptr(GPtrArray) results = play_all(shrinker, trials, false, NEVER);
    return (struct shrunk){ lead, adopt_first(shrinker, lead, trials, results), RERUNS };
}

/* Each try takes the whole patience, so there is one round: the best guesses beside the original.
 */
static struct shrunk shrink_slow(const struct shrinker *shrinker, struct lead *lead)
{
    g_autoptr(GPtrArray) trials =
        smaller_trials(lead->trial, shrinker->exam->workload, lead->result->culprit);
    g_ptr_array_set_size(trials,
                         (gint)MIN(trials->len, pool_is_narrow(shrinker->pool) ? 1 : RERUNS));
    /* Without all that it builds on, a user's sentinel may write nothing, and so stall anyone. */
    const struct workload *workload = shrinker->exam->workload;
    const GPtrArray *parts = lead->trial->parts;
    for (guint i = 0;
         !workload->is_builtin && shrinker->finding == FINDING_STALLED && i < trials->len; i++)
        trial_add_part(trials->pdata[i], workload, parts->pdata[parts->len - 1]);
    g_ptr_array_add(trials, trial_copy(lead->trial));
    g_autoptr(GPtrArray) results = play_all(shrinker, trials, true, NEVER);
    return (struct shrunk){ lead, adopt_first(shrinker, lead, trials, results) > 0, 1 };
}

struct shrunk shrink(const struct exam *exam, struct pool *pool, const GPtrArray *leads)
{
    struct lead *first = leads->pdata[0];
    const struct shrinker shrinker = { exam, pool, first->result->marks.finding,
                                       deadline_in(MAX(SECONDS(SHRINK_SECONDS),
                                                       2 * first->result->marks.duration_us)) };
    progress_draw(1, "shrinking: %s", finding_names[shrinker.finding]);
    struct shrunk best = { 0 };
    for (guint i = 0; i < leads->len && !exam->loop->interrupted_by; i++) {
        struct lead *lead = leads->pdata[i];
        const struct shrunk next =
            (lead->result->marks.took_patience ? shrink_slow : shrink_quick)(&shrinker, lead);
        if (!best.lead || next.reproduced * best.reruns > best.reproduced * next.reruns)
            best = next;
        if (best.reproduced == best.reruns ||
            (best.reproduced && g_get_monotonic_time() > shrinker.deadline_us))
            break;
    }
    progress_clear();
    return best.lead ? best : (struct shrunk){ .lead = first };
}
