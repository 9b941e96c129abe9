/* follow_up.h: the trials that aim at each distinct step that a survey has shown. No I/O. */
#pragma once

#include "harness/verify/plan/plan.h"

/* `history` is that of `survey`, whose last fault is one. Returns an array of struct trial. */
GPtrArray *follow_up_trials(const struct plan_input *input, const struct trial *survey,
                            const struct history *history);
