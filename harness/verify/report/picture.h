/* picture.h: turns a trial's history into a timeline: its course, with the trail of the bad changes
 * as remarks and with the sink's position for the plot. */
#pragma once

#include "harness/report/timeline.h"
#include "harness/verify/report/story.h"

/* Adds the result's history to the timeline, and returns that. It does nothing if either is NULL.
 * With a story, it follows that story's changes, and ends with its summary as the failure. */
struct timeline *picture_draw(const struct result *result, const struct story *story,
                              struct timeline *timeline);
