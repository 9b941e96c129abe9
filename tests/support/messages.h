/* messages.h: builds wire messages for tests, without the decoder's own tables or encoders. */
#pragma once

#include "decoder/stream.h"

/* Appends values by `layout`, one letter each: 1, 2 and 4 take an unsigned, 8 a uint64_t, s a text
 * to end with NUL, t a text to put after its 32-bit length, and r a text as it is. */
void put_all(GByteArray *out, const char *layout, ...);

/* Returns the bytes that pairs of hex digits spell. Spaces are ignored. */
GByteArray *bytes_from_hex(const char *hex);

/* Returns the body of an XLogData at `lsn`. */
GByteArray *xlog_data(uint64_t lsn, struct span payload);

/* Appends a frame with a type byte, or a first packet for the type 0. */
void pack_frame(GByteArray *out, uint8_t type, struct span body);

/* Returns the event as JSON, valid until the next call. */
const char *json_of(const struct wal_event *event);
