/* shrink.h: finds the smallest trial that still gives a finding, and how surely it does so. */
#pragma once

#include "harness/verify/run/explore.h"

struct shrunk {
    struct lead *lead; /* one of those given, made smaller */
    unsigned reproduced;
    unsigned reruns;
};

/* Returns the trials that are smaller than this one by a step, the most promising first. No I/O. */
GPtrArray *smaller_trials(const struct trial *trial, const struct workload *workload,
                          const char *culprit);

/* `leads` have findings of one kind. Later ones are tried if the first does not always come again.
 */
struct shrunk shrink(const struct exam *exam, struct pool *pool, const GPtrArray *leads);
