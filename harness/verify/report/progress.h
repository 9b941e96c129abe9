/* progress.h: a bar on stderr while a run goes on, if that is a terminal. */
#pragma once

#include <glib.h>

void progress_draw(double fraction, const char *format, ...) G_GNUC_PRINTF(2, 3);
void progress_clear(void);
