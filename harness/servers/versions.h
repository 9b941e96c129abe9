/* versions.h: the major versions of PostgreSQL that walfault knows, and what differs by them. */
#pragma once

#include <stdbool.h>

enum { POSTGRES_MAJOR_MIN = 14, POSTGRES_MAJOR_TESTED = 18 };

/* Prints a note if `major` is newer than any that was tested, once for each version. */
void warn_if_untested(int major);

/* Whether a server with this wal_level can make a logical slot. */
bool wal_level_allows_slots(const char *level, int major);
