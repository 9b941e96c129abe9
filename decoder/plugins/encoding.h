/* encoding.h: converts between a database's encoding and UTF-8.
 *
 * The server converts pgoutput's text for its client. Other plugins write it as it is stored.
 * Text that cannot be converted is left as it is, and so is a logical message's content, which may
 * be bytes. */
#pragma once

#include "decoder/events/event.h"
#include "decoder/plugins/scratch.h"

/* Returns iconv's name for a server_encoding, or NULL if there is nothing to convert. */
const char *charset_of_server_encoding(const char *name);

/* For an event whose relations and rows are in `scratch`, as named.h builds them. */
void event_convert_to_utf8(struct wal_event *event, const char *charset, struct scratch *scratch);

/* Gives the event new rows, in which the values that a rule has set are in `charset`. */
void event_convert_edits(struct wal_event *event, const char *charset, struct scratch *scratch);
