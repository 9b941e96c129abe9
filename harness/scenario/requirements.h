/* requirements.h: what a scenario needs in order to mean anything. Without it, it is skipped. */
#pragma once

#include "harness/scenario/stage/stage.h"
#include "harness/yaml/schema.h"

/* The keys of `requires:`. */
extern const struct key requirement_keys[];

/* A text check, for conditions on the major version such as ">=15, <18". */
bool check_versions(const char *text, GError **error);

/* NULL includes every version. */
bool versions_include(const char *conditions, int major);

/* Checks what only an open stage can tell, and lets its publisher use the required plugins. The
 * error is a skip. */
bool requirements_meet(const struct node *requirements, struct stage *stage, GError **error);
