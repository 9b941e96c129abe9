/* steps.h: a scenario's steps: one verb each, with its modifiers. */
#pragma once

#include "harness/verbs/verb.h"

/* The keys that every step takes. */
extern const struct key common_step_keys[];

/* Returns a new reference. A verb that needs no value may stand alone, as in "- clear". */
struct node *step_as_map(const struct node *step, GError **error);

/* Whether the verb of any of these checked steps has the trait. */
bool steps_have_trait(const struct node *steps, enum verb_trait trait);

/* Finds the verb and checks its keys. `step` borrows `map`. */
bool step_check(const struct node *map, struct step *step, GError **error);

/* Replaces a step's references, checks what they gave, and runs it. The error starts with the file
 * and the line. */
bool step_run(struct stage *stage, const struct node *step, GError **error);
