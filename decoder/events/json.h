/* json.h: events as JSON.
 *
 * - The output is valid JSON in valid UTF-8 whatever the input, and loses no byte.
 * - Every control character is escaped, so the output is safe on a terminal.
 * - Nothing is allocated once `out` has grown to fit. */
#pragma once

#include "decoder/events/event.h"

/* Appends a JSON string. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_append_string(GString *out, struct span text);

/* Appends null, a string, or marked hex: {"binary":...} for a type whose text is not known, and
 * {"hex":...} for text that is not UTF-8. */
void json_append_value(GString *out, struct value value);

/* Appends the members of the event's object without the braces, so that a caller can add more. */
void json_append_event_members(GString *out, const struct wal_event *event);

void json_append_event(GString *out, const struct wal_event *event);
