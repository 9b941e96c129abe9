/* obstacles.h: why a kind of fault, or a part, is not tried on this consumer. No I/O. */
#pragma once

#include "harness/verify/check/baseline.h"
#include "harness/verify/model/trial.h"

struct plan_input {
    const struct settings *settings;
    const struct workload *workload;
    const struct baseline *baseline;
    bool is_given_server;
    int64_t budget_us; /* trials that would outlast it are left out; with NEVER, none is */
};

/* Whether trials that wait for slow timers would outlast the budget several times over. */
static inline bool plan_is_hurried(const struct plan_input *input)
{
    return input->budget_us < input->settings->patience_us / 3;
}

/* Each returns the reason, or NULL. The second is for a part that has trials of its own. */
const char *plan_obstacle(const struct plan_input *input, const struct fault_kind *kind);
const char *plan_part_obstacle(const struct plan_input *input, const struct part *part);

/* Whether --only names it, or a fault that it leads to. */
bool plan_is_asked_for(const char *const *only, const struct fault_kind *kind);
