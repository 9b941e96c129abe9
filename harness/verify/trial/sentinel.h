/* sentinel.h: proves that all that came before has had its chance to reach the sink.
 *
 * A sentinel is a transaction written after the last fault. The server sends it behind whatever it
 * sends again. More are written until one arrives, since a consumer may wait for a batch to fill.
 */
#pragma once

#include "harness/verify/trial/scene.h"

/* Returns how many it wrote, or 0 if none arrived within the consumer's patience. With `pause_us`
 * 0, the time before the second is the usual one for this consumer. */
unsigned sentinel_send_through(struct scene *scene, int64_t pause_us);

/* Writes some, without waiting. */
void sentinel_write(struct scene *scene, unsigned transactions, unsigned rows);

/* Writes one change that is owed, as sentinels are not: the first that is new after a fault. */
void sentinel_write_owed(struct scene *scene);

/* Whether the consumer has answered a gap in its history by exiting again and again. */
bool scene_has_stopped_loudly(const struct scene *scene);
