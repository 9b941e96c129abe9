/* password.h: cheap logins to a server of our own. */
#pragma once

#include "harness/servers/server.h"

/* Stores the same password as a SCRAM secret of one round, in place of the 4096 that a server
 * computes at each login with a plain password. Our passwords are random, so they lose nothing by
 * that. It is not for a server that asks for SCRAM: some clients refuse so few rounds. */
bool server_rehash_password(struct server *server, GError **error);
