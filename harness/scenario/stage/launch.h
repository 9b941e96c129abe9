/* launch.h: starts the servers of a cast, each with the settings that its role gives it.
 *
 * A standby is copied from its running primary, and streams from it before the first step. */
#pragma once

#include "harness/scenario/stage/cast.h"

/* Adds the servers that are used to the stage. `script` is the scenario's text. */
bool launch_cast(const GArray *cast, const char *script, struct stage *stage, GError **error);
