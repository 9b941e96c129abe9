/* strays.h: processes that outlive the program which we started, as a daemon does.
 *
 * They are found in two ways, and only one that escapes both can survive:
 * - The main process adopts every orphan among its descendants, and ends them when it ends.
 * - Everything that we start inherits a mark, by which a later run finds it after a SIGKILL. */
#pragma once

#include "base/loop.h"

#include <sys/types.h>

/* Starts adopting. Returns NULL, and adopts none, if the process has children that are not ours,
 * as after a shell's `exec`: their descendants are not ours to end. */
struct nursery *nursery_new(struct loop *loop);

/* Kills every child that is left, and waits for it. */
void nursery_free(struct nursery *nursery);

/* Says that somebody will wait for this child, so that it must not be reaped as an orphan. */
void claim_child(pid_t pid);
void disclaim_child(pid_t pid);

/* The mark is both a variable and a resource limit: `env -i` clears the one, and a login resets the
 * other. */
void mark_descendants(const char *name, const char *value);

/* Kills the processes that have this mark, and any that they start meanwhile. */
void kill_marked_processes(const char *name, const char *value);

/* Kills the processes that have this variable, and any that they start meanwhile. `since` is as for
 * processes_with_variable. */
void kill_processes_with_variable(const char *name, const char *value, pid_t since);
