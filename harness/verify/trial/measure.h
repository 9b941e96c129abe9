/* measure.h: what is learnt from the fault-free trial, while its consumer still runs. */
#pragma once

#include "harness/verify/trial/scene.h"

/* Leaves out the built-in parts that this consumer, with its plugin and options, is not sent.
 * Returns whether one of them had been written. */
bool mark_unsent_parts(const struct scene *scene, struct workload *workload);

/* For a trial that has passed. Also gives the advice on order. */
void measure_consumer(struct scene *scene, struct baseline *baseline);
