/* engine.h: talks to Docker through its command, and removes what runs have made there.
 *
 * - A command is never interrupted, since the daemon would carry on without us.
 * - Each container and network has a label that names the process which owns it. */
#pragma once

#include "base/loop.h"
#include "base/status.h"

/* Runs docker with `arguments`, which end with NULL. Returns what it printed, trimmed. */
char *engine_ask(const struct loop *loop, const char *const *arguments, GError **error);

#define ENGINE_ASK(loop, error, ...) engine_ask(loop, (const char *[]){ __VA_ARGS__, NULL }, error)

/* Returns the option that labels something as this process's. */
char *engine_label_option(void);

/* Removes the containers and networks of this process, and of every one that has died. */
bool engine_sweep(const struct loop *loop, GError **error);
