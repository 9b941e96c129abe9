/* plan.h: which trials to run: each kind of fault at each distinct kind of place that the
 * fault-free trial showed, the most revealing first. No I/O. */
#pragma once

#include "harness/verify/check/baseline.h"
#include "harness/verify/model/trial.h"

struct plan_input {
    const struct settings *settings;
    const struct workload *workload;
    const struct baseline *baseline;
    bool is_given_server;
    bool is_hurried; /* trials that wait for slow timers are left out */
};

/* Whether such trials would outlast the budget several times over. */
static inline bool budget_is_short(const struct settings *settings)
{
    return settings->budget_us < settings->patience_us / 3;
}

/* Returns an array of struct trial. */
GPtrArray *plan_trials(struct plan_input input);

/* Adds what a trial with that fault needs to be written. */
void plan_add_parts_for(struct trial *trial, const struct workload *workload,
                        const struct fault *fault);

/* Returns why a part that has trials of its own is not tried, or NULL. */
const char *plan_part_obstacle(const struct plan_input *input, const struct part *part);

/* Returns why a kind of fault is not tried at all, or NULL. */
const char *plan_obstacle(const struct plan_input *input, const struct fault_kind *kind);
