/* steps.h: runs the consumer up to one of its steps: a call on its files or, while it recovers from
 * an earlier fault, also a delivery or a query.
 *
 * A survey lets it take all those steps and records them, so that later trials can aim at each. */
#pragma once

#include "harness/verify/runner/runner.h"

static inline bool fault_is_at_step(const struct fault *fault)
{
    return places_include(PLACES_AT_FILE, fault->place) || fault->part == &recovery_part ||
           (fault->kind->traits & FAULT_IS_SURVEY);
}

/* Lets the stream run as far as `stream` says. Returns whether the step came. */
bool run_to_step(struct runner *runner, const struct fault *fault, struct stream_breakpoint stream);
