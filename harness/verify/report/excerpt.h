/* excerpt.h: chooses the events of a trial that a story lists, and writes them as lines.
 *
 * - The key events are the faults, what became of the first bad change, and each exit, error and
 *   restart. A long excerpt adds the events around them.
 * - An event that comes again before the next fault is listed once, with its count. */
#pragma once

#include "harness/verify/check/check.h"

enum length { LENGTH_SHORT, LENGTH_LONG };

/* Writes nothing if no event is chosen. `given_up` is the ACK that covers a missing change, or
 * NULL. */
void excerpt_append(GString *out, const struct state *state, const struct violation *found,
                    const struct fact *given_up, enum length length);
