/* shrink.h: finds the smallest trial that still gives a finding, and how surely it does so. */
#pragma once

#include "harness/verify/suite/pool.h"

/* A trial with a finding or with advice. It owns both. */
struct failure {
    struct trial *trial;
    struct result *result;
    int64_t found_us;  /* from the start of the run */
    unsigned found_in; /* the trial's number, in the order of their starts */
};

/* Copies the trial, and takes the result over. */
struct failure *failure_new(const struct trial *trial, struct result *result, int64_t found_us,
                            unsigned found_in);
void failure_free(void *data);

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
