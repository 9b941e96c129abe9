/* json.h: a change as a line of JSON. */
#pragma once

#include "pgoutput.h"

/* One line, which starts {"position":[COMMIT_LSN,COUNT] and has no newline. The caller frees it. */
char *change_to_json(const struct event *change);
