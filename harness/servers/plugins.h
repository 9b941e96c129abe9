/* plugins.h: lets a server use an output plugin. */
#pragma once

#include "harness/servers/server.h"

/* Returns whether the plugin is installed, and the server now accepts it. */
bool server_allow_plugin(struct server *server, const char *name);
