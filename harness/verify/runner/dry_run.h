/* dry_run.h: runs a user's schema and workload once without the consumer, so that their mistakes
 * show at once, and finds a change that can serve as the sentinel. */
#pragma once

#include "harness/verify/system/servers.h"

/* Sets the workload's sentinel, and its hand-over statement if that can be run before it. */
bool dry_run(struct servers *servers, struct workload *workload, GError **error);
