/* config.h: the configuration files of a throw-away server. */
#pragma once

#include "harness/servers/server.h"

bool config_write(const struct server *server, const struct server_plan *plan, GError **error);
