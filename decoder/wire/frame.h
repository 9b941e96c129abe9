/* frame.h: finds the messages of PostgreSQL's frontend/backend protocol in a run of bytes.
 *
 * - A frame is reported once its head has arrived: enough bytes to tell what it is. The rest may
 *   still be on its way, so a long message never has to be held in memory.
 * - The frames found do not depend on how the bytes were split into reads. */
#pragma once

#include "decoder/bytes.h"

enum {
    FRAME_HEADER_SIZE = 5,
    /* CopyData, XLogData, a pgoutput tag, an xid and a table's oid. */
    FRAME_HEAD_SIZE = FRAME_HEADER_SIZE + 25 + 1 + 4 + 4,
    FRAME_LENGTH_MAX = 1 << 30,
    FIRST_PACKET_HEADER_SIZE = 4,
    FIRST_PACKET_LENGTH_MIN = 8,
    FIRST_PACKET_LENGTH_MAX = 10004,
};

/* A letter can mean one thing from the client, and another from the server. */
enum frame_type {
    FRAME_FIRST_PACKET = 0, /* has no type byte */
    FRAME_COPY_DATA = 'd',
    FRAME_COPY_DONE = 'c',

    /* From the client. */
    FRAME_BIND = 'B',
    FRAME_EXECUTE = 'E',
    FRAME_PARSE = 'P',
    FRAME_PASSWORD = 'p', /* and every other answer to FRAME_AUTHENTICATION */
    FRAME_QUERY = 'Q',
    FRAME_SYNC = 'S',
    FRAME_TERMINATE = 'X',

    /* From the server. */
    FRAME_AUTHENTICATION = 'R',
    FRAME_BACKEND_KEY = 'K',
    FRAME_COMMAND_COMPLETE = 'C',
    FRAME_COPY_BOTH = 'W',
    FRAME_COPY_OUT = 'H',
    FRAME_DATA_ROW = 'D',
    FRAME_ERROR = 'E',
    FRAME_NEGOTIATE_VERSION = 'v',
    FRAME_NOTICE = 'N',
    FRAME_PARAMETER = 'S',
    FRAME_READY = 'Z',
};

/* The code of the FRAME_AUTHENTICATION that lists the mechanisms. */
enum { AUTHENTICATION_SASL = 10 };

enum error_field { ERROR_FIELD_CODE = 'C', ERROR_FIELD_MESSAGE = 'M' };

struct frame {
    uint8_t type;
    size_t header_size;
    size_t size;       /* of the whole frame, header included */
    struct span bytes; /* as much of it as has arrived */
};

enum frame_status { FRAME_FOUND, FRAME_INCOMPLETE, FRAME_INVALID };

/* Looks for a frame with a type byte at the start of `input`. */
static inline enum frame_status frame_find(struct span input, struct frame *frame)
{
    if (input.size < FRAME_HEADER_SIZE)
        return FRAME_INCOMPLETE;
    uint32_t length = load_u32(input.at + 1);
    if (length < sizeof length || length > FRAME_LENGTH_MAX || input.at[0] == FRAME_FIRST_PACKET)
        return FRAME_INVALID;
    size_t size = (size_t)length + 1;
    *frame = (struct frame){ input.at[0], FRAME_HEADER_SIZE, size, span_first(input, size) };
    return input.size >= MIN(size, FRAME_HEAD_SIZE) ? FRAME_FOUND : FRAME_INCOMPLETE;
}

/* Looks for a client's first packet, which is only ever reported whole. */
enum frame_status frame_find_first_packet(struct span input, struct frame *frame);

static inline bool frame_is_whole(const struct frame *frame)
{
    return frame->bytes.size == frame->size;
}

static inline struct span frame_body(const struct frame *frame)
{
    return span_skip(frame->bytes, frame->header_size);
}

/* Starts a frame in `out`. Append the body, then pass the result to frame_finish. */
size_t frame_start(GByteArray *out, uint8_t type);
void frame_finish(GByteArray *out, size_t start);

/* Returns a field of an ErrorResponse. One that it lacks is empty. */
struct span frame_error_field(const struct frame *error, enum error_field tag);

/* Appends a FATAL ErrorResponse. */
void frame_put_fatal(GByteArray *out, const char *sqlstate, const char *message);
