/* smaller.h: the trials to try when a finding is being shrunk. No I/O. */
#pragma once

#include "harness/verify/model/trial.h"

/* Returns those that are smaller by a step, the most promising first. `culprit` names the part in
 * which the finding lies, or is NULL. */
GPtrArray *smaller_trials(const struct trial *trial, const struct workload *workload,
                          const char *culprit);
