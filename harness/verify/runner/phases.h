/* phases.h: takes a trial that has been set up through its other phases: start, inject, heal and
 * drain. */
#pragma once

#include "harness/verify/runner/runner.h"

/* Start with the runner and zeros. */
struct phases {
    struct runner *runner;
    guint next_part;  /* the first that has not been written */
    guint next_fault; /* after those in the copy of existing rows */
    struct measures measures;
    int64_t pace_us;  /* see struct arrival */
    bool never_exits; /* though it was taken for a batch job */
};

void run_phases(struct phases *phases);
