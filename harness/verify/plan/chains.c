#include "harness/verify/plan/chains.h"

/* The first trials, and the first of each kind, stay alone unless a start costs too much. A poller
 * or a batch job takes all its parts at once, so it has no place between two of them. */
static bool can_be_chained(const struct plan_input *input, const struct trial *trial)
{
    const struct baseline *baseline = input->baseline;
    return (trial->is_brief || baseline_starts_slowly(baseline)) && !baseline->is_batch &&
           !baseline->only_polls && trial->faults->len == 1 &&
           fault_can_be_combined(trial_fault(trial, 0)) &&
           /* These are sent once on a connection, so an earlier part may have had them. */
           !types_include(EVENTS_SCHEMA, trial_fault(trial, 0)->message) &&
           !(trial_fault_traits(trial) & FAULT_REFUSES);
}

/* Returns the part itself or a copy of it, whichever has no fault of the chain yet; or NULL. */
static const struct part *free_part(const struct workload *workload, const struct trial *chain,
                                    const struct part *wanted)
{
    for (guint i = 0; i < workload->parts->len; i++) {
        const struct part *part = workload->parts->pdata[i];
        if ((part == wanted || part->original == wanted) && !trial_has_fault_in(chain, part))
            return part;
    }
    return NULL;
}

static int compare_by_part(const void *a, const void *b, void *trial)
{
    return (int)trial_part_index(trial, ((const struct fault *)a)->part) -
           (int)trial_part_index(trial, ((const struct fault *)b)->part);
}

/* A cut may cost the consumer a back-off, so cuts are chained only with one another. */
static bool try_to_join(const struct plan_input *input, struct trial *chain,
                        const struct trial *link)
{
    if (!can_be_chained(input, link) ||
        ((trial_fault_traits(link) ^ trial_fault_traits(chain)) & FAULT_DISCONNECTS))
        return false;
    struct fault fault = *trial_fault(link, 0);
    if (!(fault.part = free_part(input->workload, chain, fault.part)))
        return false;
    g_array_append_val(chain->faults, fault);
    trial_add_parts_for(chain, input->workload, &fault);
    chain->is_chain = true;
    chain->is_brief &= link->is_brief;
    return true;
}

static void join_up_to(const struct plan_input *input, GPtrArray *trials, unsigned size_max)
{
    for (guint i = 0; i < trials->len; i++) {
        struct trial *chain = trials->pdata[i];
        if (!can_be_chained(input, chain))
            continue;
        for (guint j = i + 1; j < trials->len && chain->faults->len < size_max; j++) {
            if (try_to_join(input, chain, trials->pdata[j]))
                g_ptr_array_remove_index(trials, j--);
        }
        g_array_sort_with_data(chain->faults, compare_by_part, chain);
    }
}

/* A run waits for its longest trial, which for a slow starter is a chain. */
void chain_trials(const struct plan_input *input, GPtrArray *trials)
{
    join_up_to(input, trials,
               baseline_starts_slowly(input->baseline) ? CHAIN_SIZE_MAX / 2 : CHAIN_SIZE_MAX);
}

GPtrArray *chain_take_apart(const struct plan_input *input, const struct trial *chain,
                            unsigned done)
{
    GPtrArray *trials = trial_array_new();
    for (guint i = 0; i < chain->faults->len; i++) {
        if ((done >> i) & 1)
            continue;
        struct fault fault = *trial_fault(chain, i);
        struct trial *trial = trial_new();
        fault.part = fault.part->original ? fault.part->original : fault.part;
        g_array_append_val(trial->faults, fault);
        trial_add_parts_for(trial, input->workload, &fault);
        trial->is_brief = chain->is_brief;
        g_ptr_array_add(trials, trial);
    }
    return trials;
}

GPtrArray *chain_remainder(const struct plan_input *input, const struct trial *chain, unsigned done)
{
    if (!done)
        return chain_take_apart(input, chain, 0);
    /* The fault after the last one that was done may be what ended the chain, so it stays alone. */
    unsigned tried_count = g_bit_storage(done) + 1;
    unsigned tried = (1U << tried_count) - 1;
    GPtrArray *trials = chain_take_apart(input, chain, done | ~tried);
    GPtrArray *rest = chain_take_apart(input, chain, tried);
    join_up_to(input, rest, (rest->len + 1) / 2);
    g_ptr_array_extend_and_steal(trials, rest);
    return trials;
}
