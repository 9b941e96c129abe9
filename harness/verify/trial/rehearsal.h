/* rehearsal.h: runs a user's schema and workload once without the consumer, so that their mistakes
 * show at once, and finds a change that can serve as the sentinel. */
#pragma once

#include "harness/verify/stage/rig.h"

/* Sets the workload's sentinel, and its hand-over statement if that can be run before it. */
bool rehearse_workload(struct rig *rig, struct workload *workload, GError **error);
