/* poll_row.h: a row of a poll's result, as the WAL message that a stream would have sent. No I/O.
 *
 * A consumer may select any of the function's columns, in any order, as text or in binary, and need
 * not ask what they are. So each is known by its looks. */
#pragma once

#include "decoder/wire/frame.h"

struct poll_row {
    uint64_t lsn;     /* 0 if the row has no such column */
    GByteArray *body; /* XLogData; NULL if the row holds no message, as a count does not */
    struct span text; /* where its tokens can be read */
};

/* For any frame of the server's. The result borrows from it. */
struct poll_row poll_row_read(const struct frame *frame);
void poll_row_clear(struct poll_row *row);

typedef struct poll_row PollRow;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PollRow, poll_row_clear)
