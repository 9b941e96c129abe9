/* verify.h: one run of `verify`. Neither function fails: what goes wrong is in the verification. */
#pragma once

#include "harness/verify/report/verification.h"

/* On each source of servers: a trial without faults, then the plan, then each finding is shrunk and
 * saved. An interrupt leaves it without a verdict. */
struct verification *verify_consumer(struct loop *loop, const struct settings *settings,
                                     const struct source_request *servers);

/* Judges a saved history. */
struct verification *verify_history(const struct settings *settings, const char *path);
