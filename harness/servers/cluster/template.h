/* template.h: a freshly initialised data folder that servers are copied from, since copying takes a
 * fraction of the time of initdb.
 *
 * - It is cached for each user, each build of the server and each list of initdb options, and made
 *   again if it is damaged.
 * - Without a usable cache it lives in the workspace, for this run only. */
#pragma once

#include "harness/servers/server.h"

/* Returns the password for the superuser of every template. It is random, and kept in the cache,
 * where only its owner can read it. */
char *template_password(void);

/* Returns the folder to copy for `server`, which has its place but no data yet. `options` ends with
 * NULL, or is NULL. */
char *template_obtain(const struct server *server, const char *const *options, GError **error);
