/* connect.h: gets from a request to a running stream. Whatever stands in the way is an error that
 * says what to do about it. */
#pragma once

#include "decoder/stream.h"
#include "harness/clients/sql.h"
#include "harness/decode/live/request.h"

struct slot_stream {
    struct sql *sql;
    struct stream *stream;
    uint64_t end_of_wal; /* as the stream started */
    int64_t sender_timeout_us;
    bool is_silent; /* set by the reader, so that closing does not wait for an answer */
};

bool slot_stream_open(struct slot_stream *opened, struct loop *loop,
                      const struct slot_request *request, GError **error);

/* Leaves, and waits a little for the server to take the last ACK and let go of the slot. */
void slot_stream_close(struct slot_stream *opened);

/* An ordinary connection to the same database. */
struct sql *connect_beside(struct loop *loop, const struct slot_request *request, GError **error);

/* Returns an error's text, with advice where its cause is a usual one. */
char *explain_server_error(const PGresult *result);

static inline int64_t request_deadline(const struct slot_request *request)
{
    return request->timeout_us ? deadline_in(request->timeout_us) : NEVER;
}
