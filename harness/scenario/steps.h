/* steps.h: a scenario's steps: one verb each, with its modifiers. */
#pragma once

#include "harness/verbs/verb.h"

enum { STEPS_MAX = 10000 };

/* The keys that every step takes. */
extern const struct key common_step_keys[];

/* Checks the whole list, as far as it can be without running it. `matrix` may be NULL. Notes in
 * `cast` what the steps need of each server. */
bool steps_check(const struct node *steps, const struct node *matrix, GArray *cast, GError **error);

/* Replaces a step's references, checks what they gave, and runs it. The error starts with the file
 * and the line. */
bool step_run(struct stage *stage, const struct node *step, GError **error);
