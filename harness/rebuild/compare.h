/* compare.h: holds a rebuilt table against the publisher's, whose text is the server's own.
 *
 * The only differences allowed are those in compare.c's table of what each plugin loses. */
#pragma once

#include "harness/clients/sql.h"
#include "harness/rebuild/tables.h"

struct comparison {
    const char *plugin;
    bool is_binary;
    struct sql *sql; /* with the workload's schema on its search path */
    int64_t deadline_us;
};

/* `rebuilt` holds a replica's rows. A difference is a failed check that shows both sides. */
bool compare_table(const struct comparison *comparison, const struct table *table,
                   const GPtrArray *rebuilt, GError **error);
