/* inputs.h: reads and checks the user's options and files. It needs no server. */
#pragma once

#include "harness/verify/system/context.h"

/* Returns a context that has neither a loop nor a source yet. */
struct trial_context *read_inputs(const struct settings *settings, bool is_given_server,
                                  GError **error);
