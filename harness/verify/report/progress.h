/* progress.h: says on stderr how far a run has come: in a bar on a terminal, and elsewhere in a
 * line now and then. It keeps the time that is left up to date by itself. */
#pragma once

#include "base/loop.h"

/* The others do nothing before the first of these, or after the second. */
void progress_begin(struct loop *loop);
void progress_end(void);

/* `end_us` is when the time for this stage is up, or NEVER. */
void progress_show(double fraction, int64_t end_us, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes the bar away, before something else is printed. */
void progress_clear(void);
