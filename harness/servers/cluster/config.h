/* config.h: the configuration files of a throw-away server. */
#pragma once

#include "harness/servers/server.h"

/* `settings` holds names and values in turn, and may be NULL. */
bool config_write(const struct server *server, const GPtrArray *settings, GError **error);
