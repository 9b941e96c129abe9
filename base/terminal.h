/* terminal.h: what a terminal and its user can take. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether `fd` is a terminal, and neither NO_COLOR nor TERM=dumb says otherwise. */
bool terminal_wants_colour(int fd);

/* Prints one line on stderr, whatever control characters the arguments hold. */
void print_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
