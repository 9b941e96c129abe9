/* session.h: follows both directions of one PostgreSQL connection, and turns frames into events.
 *
 * - CopyData is replication traffic only after a CopyBothResponse that answers a LOGICAL command.
 *   Physical WAL, base backups and ordinary COPY are EVENT_OTHER, whatever their first byte.
 * - Every frame for which session_must_read holds has to go through session_read, whole and in
 *   order. Any other may be peeked at, or skipped. */
#pragma once

#include "decoder/stream.h"
#include "decoder/wire/frame.h"
#include "decoder/wire/prepared.h"
#include "decoder/wire/startup.h"

enum session_phase {
    PHASE_OPENING,    /* the client's first packets */
    PHASE_COMMANDS,   /* anything that is not one of the next two */
    PHASE_TABLE_SYNC, /* COPY TO STDOUT on a logical replication connection */
    PHASE_STREAMING,  /* logical replication */
};

struct session {
    enum session_phase phase;
    enum connection_kind kind;
    char *application;       /* NULL if the client gave none */
    char *slot;              /* the last one that a command named, or NULL */
    uint32_t backend_pid;    /* 0 until the server has said */
    struct command *command; /* the last one sent on a replication connection */
    struct command *created; /* the last that made a logical slot, or NULL */
    char *time_zone;         /* NULL until the server has said */
    const char *charset;     /* of the database: see encoding.h */
    struct stream *stream;   /* set in PHASE_STREAMING */
    struct prepared prepared;
};

void session_init(struct session *session);
void session_clear(struct session *session);

/* Takes up a logical replication connection whose earlier messages were missed. */
void session_join(struct session *session, enum session_phase phase);

enum event_type session_classify(const struct session *session, enum side from,
                                 const struct frame *frame);

bool session_must_read(const struct session *session, enum side from, const struct frame *frame);

/* Whether a frame that session_must_read holds for may be peeked at after all, because it is long,
 * of a plugin whose long messages leave no state, and none of the types in `wanted`, whatever it
 * is. It then shows as a raw event or a begin. */
bool session_may_pass(const struct session *session, const struct frame *frame, event_types wanted);

/* Returns the size of the run of whole frames at the start of `input` that need not be read and
 * whose types are not in `wanted`. */
size_t session_skip(const struct session *session, enum side from, struct span input,
                    event_types wanted);

/* If `frame`, which has just been read, began a stream that will give no events although the
 * connection is for logical replication, returns why. */
const char *session_missed_stream(const struct session *session, const struct frame *frame);

/* Fills in the FIELD_IN_HEAD fields for a frame that need not be read. */
void session_peek(const struct session *session, enum side from, const struct frame *frame,
                  struct wal_event *event);

/* Takes note of a frame that was peeked at, and will not be read. */
void session_pass(struct session *session, enum side from, const struct frame *frame);

void session_read(struct session *session, enum side from, const struct frame *frame,
                  struct wal_event *event);

/* Appends the frame of an event that was read from a frame of `frame_type`. Connects and
 * EVENT_OTHER cannot be encoded. */
void session_encode(const struct session *session, const struct wal_event *event,
                    uint8_t frame_type, GByteArray *out);
