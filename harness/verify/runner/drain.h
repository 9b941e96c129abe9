/* drain.h: the last phase of a trial. It records all that the checker needs to know of the sink and
 * the publisher, again and again, for as long as the judgement is pending. */
#pragma once

#include "harness/verify/runner/runner.h"

void drain(struct runner *runner);
