/* conversation.h: one TCP connection of a capture, followed for as long as it may be logical
 * replication.
 *
 * - Who is the client is told from what is said, never from the ports.
 * - Where the start is missing, or after a hole, reading goes on at the next landmark.
 * - Each kind of remark is made once for a connection. */
#pragma once

#include "decoder/capture/reassembly.h"
#include "decoder/session.h"

struct conversation;

struct capture_sink {
    /* Every message of a logical replication connection, of any type. A message that holds several
     * events comes once for each. */
    void (*event)(void *context, const struct conversation *conversation, const struct frame *frame,
                  const struct wal_event *event);
    /* One line that starts with the place. A flaw means that events may be missing or wrong. The
     * text can hold any byte. */
    void (*remark)(void *context, const char *text, bool is_flaw);
    /* A connection that gave events is over, or the capture is. May be NULL. */
    void (*close)(void *context, const struct conversation *conversation);
    void *context;
};

/* What the conversations of one capture share. */
struct audience {
    struct capture_sink sink;
    const char *plugin; /* overrules what would be recognised; may be NULL */
    unsigned connections;
    unsigned streams;
    unsigned flaws;
    /* The first packets that were unreadable, on connections that may be anything. 0 if none. */
    uint64_t first_encrypted;
    uint64_t first_cut_off;
};

enum conversation_state {
    CONVERSATION_UNKNOWN,
    CONVERSATION_NEGOTIATING, /* the client has asked for encryption */
    CONVERSATION_FOLLOWED,
    CONVERSATION_IGNORED,
};

struct speaker {
    struct tcp_end end;
    bool is_lost;   /* it is not known where its next message begins */
    uint8_t ending; /* SEGMENT_FIN or SEGMENT_RST, once it has closed */
    GByteArray *unread;
};

struct conversation {
    struct audience *audience;
    enum conversation_state state;
    unsigned number; /* among the PostgreSQL connections, from 1; 0 if it may not be one */
    struct speaker speakers[2];
    unsigned client;      /* its index in `speakers` */
    enum side closed_by;  /* the first to close, if either has */
    int64_t closed_at_us; /* when it did */
    bool is_partial;      /* messages were missed, at the start or since */
    struct place place;   /* of what is being read */
    struct session session;
    unsigned remarks_made;
};

struct conversation *conversation_new(struct audience *audience, const struct tcp_end ends[2]);

void conversation_hear(struct conversation *conversation, const struct delivery *delivery);

/* Whether nothing more can come of it. */
bool conversation_is_over(const struct conversation *conversation);

/* Remarks on a message that was left unfinished, tells the sink, and frees. */
void conversation_close(struct conversation *conversation);

static inline const struct speaker *conversation_speaker(const struct conversation *conversation,
                                                         enum side side)
{
    return &conversation->speakers[conversation->client ^ (side == SIDE_SERVER)];
}
