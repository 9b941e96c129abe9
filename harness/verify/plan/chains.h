/* chains.h: joins trials of one fault into trials of several, each in a part of its own. No I/O.
 *
 * The faults of a chain share one set-up, and each restart ends one and leads to the next. The
 * runner ends a chain early if a later fault could hide what an earlier one has lost. */
#pragma once

#include "harness/verify/plan/obstacles.h"

/* Keeps every fault and place. A chain stands where its first trial stood. */
void chain_trials(const struct plan_input *input, GPtrArray *trials);

/* Returns a trial for each of a chain's faults that has no bit in `done`. */
GPtrArray *chain_take_apart(const struct plan_input *input, const struct trial *chain,
                            unsigned done);

/* Returns trials for the same faults as chain_take_apart does, but joins those that the chain never
 * came to into shorter chains. */
GPtrArray *chain_remainder(const struct plan_input *input, const struct trial *chain,
                           unsigned done);
