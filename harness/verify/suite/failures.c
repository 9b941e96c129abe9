#include "harness/verify/suite/failures.h"

enum { FAILURES_MAX = 3 };

static void failure_free(void *data)
{
    struct failure *failure = data;
    trial_free(failure->trial);
    result_free(failure->result);
    g_free(failure);
}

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
                  const struct verification *verification, unsigned number)
{
    int64_t found_us = g_get_monotonic_time() - verification->started_us;
    for (enum problem problem = FINDING_LOST; problem < PROBLEM_COUNT; problem++) {
        GPtrArray **kept = &failures->of[problem];
        if (!result_has(result, problem))
            continue;
        if (*kept && is_advice(problem) &&
            size_of(trial) < size_of(((struct failure *)(*kept)->pdata[0])->trial))
            g_ptr_array_set_size(*kept, 0);
        *kept = *kept ? *kept : g_ptr_array_new_with_free_func(failure_free);
        if ((*kept)->len >= (is_advice(problem) ? 1 : FAILURES_MAX))
            continue;
        const struct failure failure = { trial_copy(trial), result_copy(result), found_us, number };
        g_ptr_array_add(*kept, g_memdup2(&failure, sizeof failure));
    }
}
