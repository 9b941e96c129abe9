/* hook.h: the user's shell commands around a trial: setup, teardown, kill and sink-read. */
#pragma once

#include "harness/verify/system/consumer_env.h"

/* Runs the command of an option such as "setup", if there is one, and returns its stdout. A failure
 * is the user's mistake. Only a second signal ends the wait if `regardless`. */
GBytes *hook_run(struct consumer_env *env, const char *option, bool regardless, GError **error);
