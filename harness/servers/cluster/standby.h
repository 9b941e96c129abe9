/* standby.h: a server that is copied from another and then follows it.
 *
 * Containers cannot reach each other, so it is fed through a proxy without rules. */
#pragma once

#include "harness/servers/server.h"

/* Fills the data folder of `standby`, and gives it its feed. */
bool standby_copy(struct server *standby, const struct server *primary, GError **error);

void feed_free(struct feed *feed);
