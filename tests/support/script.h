/* script.h: replication traffic written as short words, built and read back without the decoder.
 *
 *   B C    begin, commit          R Ru   describes table t (id, v), or table u
 *   b P    begin_prepare, prepare Y      describes a type
 *   S E    stream_start, stop     I7 Iu7 inserts id 7 into t, or into u
 *   k k!   keepalive, with reply  U7 D7  updates, deletes id 7 of t
 *   a7     an ACK of position 7   N Z    a notice, ReadyForQuery
 *
 * Digits after B, b and S are the xid, and after C and k the position. An error reads as !CODE. */
#pragma once

#include "decoder/bytes.h"

GByteArray *script_bytes(const char *script);

/* Appends the word for one whole frame. */
void script_append_word(GString *out, struct span frame);

void script_put_frame(GByteArray *out, uint8_t type, struct span body);

/* An insert into t whose column v is `value`. */
void script_put_insert(GByteArray *out, unsigned id, struct span value);

/* `replication` may be NULL. The user is "ann", the database "shop" and the application "cdc". */
void script_put_startup(GByteArray *out, const char *replication);

void script_put_query(GByteArray *out, const char *text);

#define SCRIPT_START_REPLICATION                                                                   \
    "START_REPLICATION SLOT s LOGICAL 0/0 (proto_version '3', publication_names 'p')"
