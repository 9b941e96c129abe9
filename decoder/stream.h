/* stream.h: the CopyData of a logical replication stream as events, and back.
 *
 * - Reading never fails. WAL data that cannot be parsed is a raw event with `error` set, and any
 *   other CopyData that is not understood is EVENT_OTHER.
 * - Encoding an event that was read, and not changed, gives back the same bytes.
 * - Every message of a type in STREAM_STATEFUL must be read, in order. Others may be skipped.
 * - Only pgoutput's messages can be told by their head. Those of other plugins are classified as
 *   EVENT_RAW, or as a begin, and show what they are when they are read.
 * - A message of wal2json's format 1 can hold a whole transaction: see stream_read_next. */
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

enum recognition {
    RECOGNITION_DONE,
    RECOGNITION_AT_FIRST, /* the first WAL message tells the plugin, or that it is unknown */
    RECOGNITION_AT_ANY,   /* the stream was joined half way; each is tried until one tells */
};

struct stream {
    const struct plugin *plugin; /* NULL if it is not known */
    enum recognition recognition;
    struct span bundle; /* the body of the last WAL message */
    uint8_t type_of_tag[UINT8_MAX + 1];
    struct context context;
};

/* With NULL, the plugin is recognised by the first WAL message. */
struct stream *stream_new(const struct plugin *plugin);

/* The messages of a plugin that the decoder does not know are raw, whatever they look like. */
struct stream *stream_new_named(const char *plugin);

/* For a stream whose start was missed. */
struct stream *stream_new_joined(void);

/* Settles the plugin by its name, in place of recognising it. */
void stream_choose_plugin(struct stream *stream, const char *plugin);

/* Messages were missed, so the transaction or block that was open may no longer be. */
void stream_lose_track(struct stream *stream);

/* Returns a stream for reading the messages of `model` again, from the first. */
struct stream *stream_new_like(const struct stream *model);

/* Returns a stream that reads on from where `parent` stands without changing it. `parent` must not
 * read anything while this one is in use. */
struct stream *stream_new_ahead_of(const struct stream *parent);

void stream_free(struct stream *stream);

typedef struct stream Stream;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_free)

/* The types of WAL data that it can hold, as far as is known yet. */
static inline event_types stream_sends(const struct stream *stream)
{
    if (stream->plugin)
        return stream->plugin->sends & ~stream->context.unsent;
    return stream->recognition == RECOGNITION_DONE ? EVENTS(RAW) : EVENTS_DATA;
}

/* Whether its WAL messages have to be read to be told apart. */
static inline bool stream_is_untagged(const struct stream *stream)
{
    return stream->plugin ? !stream->plugin->classify : stream->recognition != RECOGNITION_DONE;
}

enum event_type stream_classify_untagged(const struct stream *stream, struct span payload);

/* Tells the type that a message claims to be from the start of its body. */
static inline enum event_type stream_classify(const struct stream *stream, enum side from,
                                              struct span head)
{
    uint8_t tag = head.size ? head.at[0] : 0;
    if (from == SIDE_CLIENT)
        return tag == TAG_STATUS_UPDATE && head.size >= STATUS_UPDATE_SIZE ? EVENT_ACK
                                                                           : EVENT_OTHER;
    if (tag == TAG_XLOG_DATA && head.size > XLOG_HEADER_SIZE) {
        enum event_type type = stream->type_of_tag[head.at[XLOG_HEADER_SIZE]];
        return type == EVENT_RAW
                   ? stream_classify_untagged(stream, span_skip(head, XLOG_HEADER_SIZE))
                   : type;
    }
    if (tag == TAG_XLOG_DATA && head.size == XLOG_HEADER_SIZE)
        return EVENT_RAW;
    return tag == TAG_KEEPALIVE && head.size >= KEEPALIVE_SIZE ? EVENT_KEEPALIVE : EVENT_OTHER;
}

/* Fills in the FIELD_IN_HEAD fields of a server's message whose type is in STREAM_PEEKABLE. */
void stream_peek(const struct stream *stream, struct span head, struct wal_event *event);

/* Reads the whole body of one CopyData. */
void stream_read(struct stream *stream, enum side from, struct span body, struct wal_event *event);

/* Reads the next event of the last WAL message, whose body must still be there. Returns false, and
 * leaves `event` alone, if it has no more. Events that are not asked for are passed over. */
bool stream_read_next(struct stream *stream, struct wal_event *event);

/* Appends the body of the CopyData for an event whose type is in EVENTS_STREAM. `stream` may be
 * NULL for a keepalive or an ACK. A bundled event gives its whole message. */
void stream_encode(const struct stream *stream, const struct wal_event *event, GByteArray *out);
