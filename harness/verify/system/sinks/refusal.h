/* refusal.h: has a postgres sink refuse rows with a chosen error, until it relents.
 *
 * A trigger raises the error, so the tables stay as they are. A real missing column could be added
 * back by the consumer, and could then not be restored. */
#pragma once

#include "harness/verify/system/sinks/sink.h"

/* It holds the trigger's function, and is no part of the user's schema. */
#define REFUSAL_SCHEMA "walfault_refusal"

/* Refuses the row with a token at which the sink's breakpoint is hit, and all later ones. */
void refusal_begin(const struct sink *sink);
bool refusal_has_happened(const struct sink *sink);
void refusal_end(const struct sink *sink);
