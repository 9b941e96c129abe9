/* measure.h: what is learnt from the fault-free trial, while its consumer still runs. */
#pragma once

#include "harness/verify/runner/runner.h"

/* Leaves out the built-in parts that this consumer, with its plugin and options, is not sent.
 * Returns whether one of them had been written. */
bool leave_out_unsent_parts(const struct runner *runner, struct workload *workload);

/* For a trial that has passed. Returns NULL if that sets the runner's error. */
struct baseline *measure_consumer(struct runner *runner, struct measures measures, int64_t pace_us);
