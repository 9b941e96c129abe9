/* batch.h: runs a batch job as cron would, one run at a time.
 *
 * While a run goes on, the harness writes nothing, asks for no ACK and does not read the sink. So
 * the job can reach its idle exit, and may keep its store locked. */
#pragma once

#include "harness/verify/runner/runner.h"

/* Lets the present run end, and starts no other. Returns false if the patience ends first. */
bool batch_pause(struct runner *runner);

/* Lets one more run begin and end. Returns likewise. */
bool batch_run(struct runner *runner);
