/* json.h: events and their values as JSON. */
#pragma once

#include "decoder/events/event.h"
#include "decoder/events/json_writer.h"

/* Appends null, a string, or marked hex: {"binary":...} for a type whose text is not known, and
 * {"hex":...} for text that is not UTF-8. */
void json_append_value(GString *out, struct value value);

/* Appends the members of the event's object without the braces, so that a caller can add more. */
void json_append_event_members(GString *out, const struct wal_event *event);

void json_append_event(GString *out, const struct wal_event *event);
