/* fitness.h: whether a plan can be carried out on a server that is not ours. */
#pragma once

#include "harness/servers/given/host.h"
#include "harness/servers/server.h"

/* Appends the plan's settings that can be made for one database to `to_set`, names and values in
 * turn. If the plan needs more than that, or could touch what is not ours, the error is a skip. */
bool fitness_check(struct loop *loop, const struct host *host, const struct server_plan *plan,
                   GPtrArray *to_set, GError **error);
