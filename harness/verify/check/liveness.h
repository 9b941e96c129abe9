/* liveness.h: whether the consumer keeps going, and how long it is given to. The runner waits by
 * the same answers that the checker judges by. */
#pragma once

#include "harness/verify/check/state.h"

/* When the consumer will have made no progress for the whole patience. */
int64_t patience_end_us(const struct state *state);

/* How long after later changes a missing one may still arrive. */
int64_t grace_us(const struct state *state);

/* After a gap in the slot's history, a consumer may refuse to go on if it says so. What counts is
 * only what it does once it has connected again, and has not done at its earlier starts. */
struct refusal {
    unsigned exits;
    unsigned lines;
};

struct refusal refusal_after_gap(const struct state *state);

/* Whether the consumer has shown the good habit that the last probe watches for. */
bool probe_is_answered(const struct state *state);
