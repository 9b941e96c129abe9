/* judge.h: gives a trial its finding, if it has earned one.
 *
 * - Only the sink convicts of a loss or a repeat.
 * - A change is lost only when a later one has arrived, a grace period has passed, and the consumer
 *   has acknowledged past it or has run out of patience. */
#pragma once

#include "harness/verify/trial/scene.h"

/* `came_through` says whether a sentinel arrived after the last fault. */
void judge_trial(struct scene *scene, bool came_through);

void convict_unacknowledged(struct scene *scene);
