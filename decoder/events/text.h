/* text.h: events as aligned lines for people, with fields spelled as rule filters spell them.
 *
 * Anything that is not one plain word is written as in JSON, so no name or value can steer a
 * terminal or pass for something else. */
#pragma once

#include "decoder/events/event.h"

/* Appends one line, without its end. */
void text_append_event(GString *out, const struct wal_event *event, bool in_colour);
