/* terminal.h: what a terminal and its user can take. */
#pragma once

#include <stdbool.h>

/* Whether `fd` is a terminal, and neither NO_COLOR nor TERM=dumb says otherwise. */
bool terminal_wants_colour(int fd);
