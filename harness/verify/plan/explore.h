/* explore.h: seeded random trials of several faults, for --explore. No I/O.
 *
 * A trial whose history shows something new is kept, and later ones build on it. Memory is bounded,
 * however long it goes on. */
#pragma once

#include "harness/verify/plan/plan.h"

/* A bit for each run of three notable events, by its hash. */
struct novelty {
    uint64_t bits[128];
};

struct novelty novelty_of(const struct history *history);

/* It draws its faults from `trials`. Returns NULL if they have none that can be combined. */
struct explorer *explorer_new(const struct plan_input *input, const GPtrArray *trials);
void explorer_free(struct explorer *explorer);

struct trial *explorer_next(struct explorer *explorer);

/* Returns whether the trial showed anything new. */
bool explorer_learn(struct explorer *explorer, const struct trial *trial,
                    const struct novelty *novelty);
