/* progress.h: lines on stderr while a run goes on. The bar appears only on a terminal. */
#pragma once

#include <glib.h>

void progress_draw(double fraction, const char *format, ...) G_GNUC_PRINTF(2, 3);
void progress_clear(void);

/* Prints a line that stays. */
void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
