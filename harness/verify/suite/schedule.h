/* schedule.h: takes the plan's trials through a pool, until they are done or the budget ends. */
#pragma once

#include "harness/verify/report/coverage.h"
#include "harness/verify/suite/budget.h"
#include "harness/verify/suite/failures.h"
#include "harness/verify/suite/pool.h"

struct plan_totals schedule_run(const struct trial_context *context, struct pool *pool,
                                struct verification *verification, struct coverage *coverage,
                                struct failures *failures, const struct budget *budget);
