/* stream.h: the CopyData of a logical replication stream as events, and back.
 *
 * - Reading never fails. WAL data that cannot be parsed is a raw event with `error` set, and any
 *   other CopyData that is not understood is EVENT_OTHER.
 * - Encoding an event that was read, and not changed, gives back the same bytes.
 * - Every message of a type in STREAM_STATEFUL must be read, in order. Others may be skipped. */
#pragma once

#include "decoder/plugins/plugin.h"

enum {
    TAG_XLOG_DATA = 'w',
    TAG_KEEPALIVE = 'k',
    TAG_STATUS_UPDATE = 'r',
    XLOG_HEADER_SIZE = 25,
    KEEPALIVE_SIZE = 18,
    STATUS_UPDATE_SIZE = 34,
};

/* The types that can be long, and so can be told from their head alone by stream_peek. */
#define STREAM_PEEKABLE (EVENTS_ROW | EVENTS(MESSAGE) | EVENTS(RAW))
#define STREAM_STATEFUL (EVENTS_DATA & ~STREAM_PEEKABLE)

struct stream {
    const struct plugin *plugin; /* NULL if it is not known */
    uint8_t type_of_tag[UINT8_MAX + 1];
    struct context context;
};

struct stream *stream_new(const struct plugin *plugin);

/* Returns a stream that reads on from where `parent` stands without changing it. `parent` must not
 * read anything while this one is in use. */
struct stream *stream_new_ahead_of(const struct stream *parent);

void stream_free(struct stream *stream);

typedef struct stream Stream;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_free)

/* Tells the type that a message claims to be from the start of its body. */
static inline enum event_type stream_classify(const struct stream *stream, enum side from,
                                              struct span head)
{
    uint8_t tag = head.size ? head.at[0] : 0;
    if (from == SIDE_CLIENT)
        return tag == TAG_STATUS_UPDATE && head.size >= STATUS_UPDATE_SIZE ? EVENT_ACK
                                                                           : EVENT_OTHER;
    if (tag == TAG_XLOG_DATA && head.size > XLOG_HEADER_SIZE)
        return stream->type_of_tag[head.at[XLOG_HEADER_SIZE]];
    if (tag == TAG_XLOG_DATA && head.size == XLOG_HEADER_SIZE)
        return EVENT_RAW;
    return tag == TAG_KEEPALIVE && head.size >= KEEPALIVE_SIZE ? EVENT_KEEPALIVE : EVENT_OTHER;
}

/* Fills in the FIELD_IN_HEAD fields of a server's message whose type is in STREAM_PEEKABLE. */
void stream_peek(const struct stream *stream, struct span head, struct wal_event *event);

/* Reads the whole body of one CopyData. */
void stream_read(struct stream *stream, enum side from, struct span body, struct wal_event *event);

/* Appends the body of the CopyData for an event whose type is in EVENTS_STREAM. `stream` may be
 * NULL for a keepalive or an ACK. */
void stream_encode(const struct stream *stream, const struct wal_event *event, GByteArray *out);
