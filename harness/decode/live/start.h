/* start.h: the START_REPLICATION command for a request: the user's options, and for those that are
 * left out, what the plugin needs or does best with. */
#pragma once

#include "decoder/wire/command.h"
#include "harness/decode/live/request.h"

/* `existing` holds the names of the database's publications. */
struct command *start_command_new(const struct slot_request *request, const char *plugin,
                                  const GPtrArray *existing, GError **error);
