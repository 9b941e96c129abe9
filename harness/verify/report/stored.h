/* stored.h: the position up to which the sink has every change, as a history goes on.
 *
 * It waits for the tokens that reach the sink at some time and for those that are missing, but not
 * for those that the consumer may leave out. It falls back when the sink loses a missing one. */
#pragma once

#include "harness/verify/report/trail.h"

struct stored *stored_new(const struct state *state, const struct trail *trail);
void stored_free(struct stored *stored);

typedef struct stored Stored;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stored, stored_free)

/* Is shown each fact in order. Returns the position after it, or 0 if there is none yet. */
uint64_t stored_take(struct stored *stored, const struct fact *fact);
