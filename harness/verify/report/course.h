/* course.h: the facts of a history that matter to a reader, each in a sentence. A story lists some
 * of them, and the diagram draws them all. */
#pragma once

#include "harness/report/timeline.h"
#include "harness/verify/check/state.h"

struct sentence {
    const struct fact *fact;
    const char *subject; /* a diagram leaves it out, since it shows who acts; may be empty */
    char *rest;
    bool is_fault;
};

/* Returns an array of struct sentence. */
GArray *course_tell(const struct state *state);

void course_draw(const struct state *state, struct timeline *timeline);
