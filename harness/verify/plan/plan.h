/* plan.h: which trials to run: each kind of fault at each distinct kind of place that the
 * fault-free trial showed, the most revealing first. No I/O.
 *
 * Which faults it has does not depend on the speed of the machine. How they are grouped may. */
#pragma once

#include "harness/verify/plan/obstacles.h"

/* Returns an array of struct trial. */
GPtrArray *plan_trials(struct plan_input input);
