/* sentinel.h: shows that all that came before has had its chance to reach the sink.
 *
 * A sentinel is a transaction written after the last fault. The server sends it behind whatever it
 * sends again. More are written until one arrives, since a consumer may wait for a full batch. */
#pragma once

#include "harness/verify/runner/runner.h"

struct arrival {
    unsigned sentinels; /* how many it took, or 0 if none arrived within the patience */
    int64_t pace_us;    /* how far apart the consumer's deliveries may lie, if it is slow */
};

/* With `pause_us` 0, the time before the second is the usual one for this consumer. */
struct arrival sentinel_send_through(struct runner *runner, int64_t pause_us);

/* Writes some, without waiting. */
void sentinel_write(struct runner *runner, unsigned transactions, unsigned rows);

/* Writes one change that is owed, as sentinels are not: the first that is new after a fault. */
void sentinel_write_owed(struct runner *runner);
