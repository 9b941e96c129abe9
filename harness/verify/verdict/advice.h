/* advice.h: habits that lose nothing, but cause trouble in production. */
#pragma once

#include "harness/verify/trial/scene.h"

/* `amount` is how long the consumer was given, or for memory how many bytes it grew by. */
void advise(struct scene *scene, enum advice advice, int64_t amount);
