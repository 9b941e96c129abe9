/* sequence.h: checks that each step has what it needs from those before it: saved names, a reader,
 * a consumer. */
#pragma once

#include "harness/yaml/node.h"

enum { STEPS_MAX = 10000 };

/* Checks the whole list, as far as it can be without running it. `matrix` may be NULL. Notes in
 * `cast` what the steps need of each server. */
bool sequence_check(const struct node *steps, const struct node *matrix, GArray *cast,
                    GError **error);
