/* misfit.h: why a pattern can never match in a stream, because of what its plugin leaves out. */
#pragma once

#include "decoder/stream.h"
#include "proxy/rules/patterns/pattern.h"

/* Returns the reason, or NULL. Which fields are sent depends on a plugin's options, so that is
 * judged from `event`, which is one of the stream's. */
char *pattern_misfit(const struct pattern *pattern, const struct stream *stream,
                     const struct wal_event *event);
