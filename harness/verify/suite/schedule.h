/* schedule.h: takes the plan's trials through a pool, until they are done or the budget ends. */
#pragma once

#include "harness/verify/report/coverage.h"
#include "harness/verify/suite/budget.h"
#include "harness/verify/suite/shrink.h"

/* The first few of each kind of finding, and the smallest of each kind of advice; else NULL. */
struct failures {
    GPtrArray *of[PROBLEM_COUNT];
};

/* Copies what it keeps. The run's trials are numbered in the order in which they start. */
void failures_add(struct failures *failures, const struct trial *trial, const struct result *result,
                  const struct verification *verification, unsigned number);
void failures_clear(struct failures *failures);

typedef struct failures Failures;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Failures, failures_clear)

struct plan_totals schedule_run(const struct trial_context *context, struct pool *pool,
                                struct verification *verification, struct coverage *coverage,
                                struct failures *failures, const struct budget *budget);
