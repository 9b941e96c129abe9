/* shrink.h: finds the smallest trial that still gives a finding, and how surely it does so. */
#pragma once

#include "harness/verify/suite/failures.h"
#include "harness/verify/suite/pool.h"

struct shrunk {
    struct failure *failure; /* one of those given, made smaller */
    unsigned reproduced;
    unsigned reruns;
    int64_t timer_us; /* the consumer went on after this long, which is past the patience; or 0 */
};

/* `failures` have one kind of finding. Later ones are tried if the first does not always come
 * again. */
struct shrunk shrink(const struct trial_context *context, struct pool *pool,
                     const GPtrArray *failures);
