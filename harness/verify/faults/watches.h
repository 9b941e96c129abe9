/* watches.h: what strikes and probes wait for on the wire. Each function that returns bool is a
 * condition, and takes the struct above it. */
#pragma once

#include "harness/verify/wire/wire.h"

struct watched_link {
    const struct wire *wire;
    unsigned id;
};

bool link_has_closed(void *context);

/* Does nothing if it has closed. */
void watched_link_close(struct watched_link watched);

/* Of one of the wire's counts. */
struct watched_count {
    const struct wire *wire;
    const unsigned *count;
    unsigned from;
};

struct watched_count watch_count(const struct wire *wire, const unsigned *count);

bool count_has_risen(void *context);
bool count_has_risen_or_stream_ended(void *context);
