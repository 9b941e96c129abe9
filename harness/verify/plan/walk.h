/* walk.h: plans the trials: each kind of fault at each distinct kind of point that the fault-free
 * trial showed, the most revealing first. No I/O. */
#pragma once

#include "harness/verify/trial/exam.h"
#include "harness/verify/trial/trial.h"

/* Every part that the consumer is to be sent. */
struct trial *trial_of_whole_workload(const struct workload *workload);

/* Returns an array of struct trial. */
GPtrArray *walk_plan(const struct exam *exam);

/* Returns why a kind of fault is not tried at all, or NULL. */
const char *walk_obstacle(const struct exam *exam, const struct fault_kind *kind);

/* Whether trials that wait for slow timers are left out, since they would outlast the budget
 * several times over. */
bool walk_is_hurried(const struct settings *settings);
