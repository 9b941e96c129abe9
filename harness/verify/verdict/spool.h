/* spool.h: looks for a token where a consumer may keep changes that it has yet to deliver. */
#pragma once

#include "harness/servers/server.h"

/* In any file under the folder. */
bool spool_in_folder(const char *path, const char *token);

/* In any table of the server's database. */
bool spool_in_database(struct server *server, const char *token);
