/* json_writer.h: appends JSON strings and members to a GString. The caller writes the brackets.
 *
 * - The output is valid JSON in valid UTF-8 whatever the input, and loses no byte.
 * - Every control character is escaped, so the output is safe on a terminal.
 * - Nothing is allocated once `out` has grown to fit. */
#pragma once

#include "decoder/bytes.h"

/* A byte that is not UTF-8 becomes the four characters \xNN. */
void json_append_string(GString *out, struct span text);

/* Appends a string if `text` is UTF-8, and else {"hex":...}. */
void json_append_bytes(GString *out, struct span text);

/* Appends {"MARK":"HEX"}. */
void json_append_hex(GString *out, const char *mark, struct span bytes);

/* These two start an element and a member, with a comma unless it is the first. They return `out`.
 */
GString *json_next(GString *out);
GString *json_put_key(GString *out, const char *name);

/* Each appends a whole member. A NULL text is left out. */
void json_put_text(GString *out, const char *name, const char *text);
void json_put_count(GString *out, const char *name, uint64_t count);
void json_put_time(GString *out, const char *name, int64_t unix_us);
void json_put_boolean(GString *out, const char *name, bool value);
