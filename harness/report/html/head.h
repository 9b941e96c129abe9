/* head.h: the start that every page shares: its title, its styles and its heading. */
#pragma once

#include "base/status.h"

/* `summary` and `command` are markup. Leaves the body open. */
void append_page_head(GString *out, const char *summary, const char *command, enum status status);
