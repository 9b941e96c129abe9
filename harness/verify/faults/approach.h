/* approach.h: brings the consumer to each fault's place, and has the fault strike there. */
#pragma once

#include "harness/verify/faults/kinds.h"
#include "harness/verify/trial/scene.h"

/* Runs the trial's faults from `first` on, or only those that lie in the copy of existing rows.
 * Returns the index of the next, and leaves the gate open. */
guint faults_run(struct scene *scene, guint first, bool only_in_copy);

/* What the sink has to be able to do for it, as enum sink_ability. */
unsigned fault_sink_needs(const struct fault *fault);
