/* difference.h: how an event differs from the one that an `expect` item asks for. */
#pragma once

#include "harness/clients/reader.h"
#include "harness/verbs/support/expectation.h"

enum { ANOTHER_TYPE = 1 << 30 };

/* Returns how far off the event is: 0 if it fits, and at most ANOTHER_TYPE. Appends a line to `out`
 * for each thing that differs, such as `differs:  new.v=z, but it is "a"`. */
unsigned describe_difference(GString *out, const struct expectation *expectation,
                             const struct reader *reader, const struct wal_event *event);
