#include "harness/servers/versions.h"

#include "base/terminal.h"

void warn_if_untested(int major)
{
    static guint64 warned;
    if (major <= POSTGRES_MAJOR_TESTED || (warned & 1ULL << major % 64))
        return;
    warned |= 1ULL << major % 64;
    print_note("PostgreSQL %d is newer than any version that walfault was tested with (%d to %d), "
               "so a failure may come from a change in PostgreSQL",
               major, POSTGRES_MAJOR_MIN, POSTGRES_MAJOR_TESTED);
}

/* From 19, the first logical slot raises the effective_wal_level of a server that is at replica. */
bool wal_level_allows_slots(const char *level, int major)
{
    return g_str_equal(level, "logical") || (major >= 19 && g_str_equal(level, "replica"));
}
