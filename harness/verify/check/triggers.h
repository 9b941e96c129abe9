/* triggers.h: finds the sink's own trigger that explains a finding. */
#pragma once

#include "harness/verify/check/check.h"

/* Returns "NAME on TABLE" for one that fired and writes to the table that is wrong, or NULL. */
const char *trigger_to_blame(const struct state *state, const struct violation *found);
