/* budget.h: the time in which trials may be started. Time in which the machine was frozen, or a
 * finding was shrunk, does not count. */
#pragma once

#include "harness/verify/system/freeze_watch.h"

struct budget {
    int64_t length_us; /* may be NEVER */
    int64_t started_us;
    struct freeze_watch *freezes;
};

static inline struct budget budget_begin(struct loop *loop, int64_t length_us)
{
    return (struct budget){ length_us, g_get_monotonic_time(), freeze_watch_new(loop) };
}

static inline void budget_clear(struct budget *budget)
{
    freeze_watch_free(budget->freezes);
}

typedef struct budget Budget;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Budget, budget_clear)

static inline int64_t budget_spent_us(const struct budget *budget)
{
    int64_t frozen_us = freeze_watch_us(budget->freezes);
    return g_get_monotonic_time() - budget->started_us - frozen_us;
}

static inline int64_t budget_end_us(const struct budget *budget)
{
    return budget->length_us == NEVER ? NEVER
                                      : deadline_in(budget->length_us - budget_spent_us(budget));
}

/* Gives back all that was spent since `spent_us` was. */
static inline void budget_rewind(struct budget *budget, int64_t spent_us)
{
    budget->started_us += budget_spent_us(budget) - spent_us;
}
