#include "harness/verify/plan/smaller.h"

enum { PREFIXES_MAX = 8 };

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
        g_string_append_printf(key, "%s,", trial_part(candidate, i)->name);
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
    const struct offers offers = { trial, trial_array_new(), seen };
    const struct part *part = culprit ? workload_find(workload, culprit, NULL) : NULL;
    const struct part *last = trial->parts->pdata[trial->parts->len - 1];
    for (guint i = 0; part && trial->faults->len > 1 && i < trial->faults->len; i++) {
        if (trial_fault(trial, i)->part == part)
            offer(&offers, reduced(trial, workload, 1U << i, part));
    }
    /* What lies in no part may come with any, and then no later part must get the blame. */
    if (!part && !trial->faults->len && workload->is_builtin)
        offer(&offers, reduced(trial, workload, 0, trial_part(trial, 0)));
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
