/* freeze_watch.h: notices when this process was not run for seconds, as on a machine that was
 * suspended or swapping. Timers that ran out meanwhile say nothing about the consumer. */
#pragma once

#include "base/loop.h"

struct freeze_watch *freeze_watch_new(struct loop *loop);
void freeze_watch_free(struct freeze_watch *watch);

typedef struct freeze_watch FreezeWatch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FreezeWatch, freeze_watch_free)

/* Returns how much of the gap between two looks was a freeze, if this process used `cpu_us` of it.
 * Computing is no freeze, and neither is the waiting for a processor that comes with it. */
int64_t frozen_part_us(int64_t gap_us, int64_t cpu_us);

/* Returns for how long in all, so far. */
int64_t freeze_watch_us(struct freeze_watch *watch);
