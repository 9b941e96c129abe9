/* dump.h: reads --schema, which is often what pg_dump wrote about another server.
 *
 * - What concerns that server's databases and subscriptions is never run.
 * - What may need its roles, its release or its old tables is tried, and may fail. */
#pragma once

#include "harness/verify/model/workload/script.h"

/* Returns a script. For a dump that is not text, the error has the command that makes it so. */
GPtrArray *dump_load(const char *path, GError **error);
