/* spool.h: looks for a token where a consumer may keep changes that it has yet to deliver. */
#pragma once

#include <stdbool.h>

/* In any file under the folder. */
bool spool_in_folder(const char *path, const char *token);
