/* course.h: the facts of a history that matter to a reader, each in a sentence. A story lists some
 * of them, and picture.h draws them all. */
#pragma once

#include "harness/verify/check/state.h"

struct sentence {
    const struct fact *fact;
    const char *subject; /* may be empty */
    char *rest;
    bool is_fault;
};

/* Returns an array of struct sentence. */
GArray *course_tell(const struct state *state);
