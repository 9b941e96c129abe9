/* records.h: recognises a replication stream inside TLS by the sizes of its records.
 *
 * A keepalive, a status update and the answer that starts a stream each have a fixed size and are
 * sent by themselves. The ciphers in use add a fixed size to that. Physical replication looks the
 * same. */
#pragma once

#include "decoder/bytes.h"

enum { RECORD_HEADER_SIZE = 5 };

enum record_kind {
    RECORD_UNKNOWN, /* no stream has been recognised */
    RECORD_STATUS,
    RECORD_KEEPALIVE,
    RECORD_GOODBYE, /* the client's CopyDone or Terminate, which have one size */
    RECORD_OTHER,
    RECORD_COMMAND, /* the client sent what no stream has, so the stream is over */
};

struct record_cutter {
    uint8_t header[RECORD_HEADER_SIZE];
    size_t header_size;
    size_t to_skip;
    bool is_lost;
};

/* Zero it to start. */
struct records {
    struct record_cutter cutters[2]; /* by end */
    uint64_t sizes[2];               /* of all records so far, likewise */
    bool has_refused[2];             /* likewise: its last answer looks like an error */
    unsigned last_end;               /* which sent the last record */
    bool is_stream;
    unsigned client;  /* its end, once `matches` is not 0 */
    size_t overhead;  /* of the cipher, likewise */
    unsigned matches; /* the records that have fitted those two */
    bool is_unlike_sql;
    bool last_was_status;
};

bool looks_like_tls(struct span input);

/* Bytes that `end` sent are missing. Cutting goes on at a segment that starts with a record. */
void records_lose_track(struct records *records, unsigned end);

/* Takes bytes off `*input` up to the end of the next record's header. Returns false if it has none.
 * `is_postgres` says that other signs have shown the connection to be PostgreSQL's. */
bool records_next(struct records *records, unsigned end, struct span *input, bool is_postgres,
                  enum record_kind *kind);
