/* blanker.h: wipes the secrets out of one connection's bytes, in place and as they pass.
 *
 * - Lengths and types are kept, so the result is still PostgreSQL's protocol.
 * - The result does not depend on how the bytes were split.
 * - Authentication and cancel keys become zeros. In a query, whatever follows the word "password"
 *   or a "://" becomes asterisks, and so do the texts of the server's errors from then on. */
#pragma once

#include "decoder/events/event.h"

struct blanker_half {
    uint8_t header[9]; /* type, length, and the code of a first packet or of an authentication */
    size_t offset;     /* in the present message, counting a type byte even where there is none */
    char recent[10];   /* the last bytes of a query's text, in lower case */
    bool in_secret;
    bool starts_stream; /* it is a START_REPLICATION, which has to stay readable */
    bool in_quotes;
    bool may_quote_secret;
    uint8_t field; /* of an error; 0 between two */
};

/* Starts as zeros. */
struct blanker {
    struct blanker_half halves[2];
    bool has_started;     /* the client is past its first packets */
    bool has_had_secret;  /* in a query, which the server may quote */
    unsigned answers_due; /* to requests for encryption: one byte each, and no message */
};

void blanker_apply(struct blanker *blanker, enum side from, uint8_t *bytes, size_t size);
