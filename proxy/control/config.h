/* config.h: Toxiproxy's configuration file: an array of proxies, here with toxics and rules too. */
#pragma once

#include "proxy/control/fleet.h"

/* Adds the file's proxies, and notes each key that means nothing. Errors name the file. It may wait
 * for a name server, so it is for before the loop runs. */
bool config_load(struct fleet *fleet, const char *path, GError **error);
