/* conversation.h: one TCP connection of a capture, followed for as long as it may be logical
 * replication.
 *
 * - Who is the client is told from what is said, never from the ports.
 * - Where the start is missing, or after a hole, reading goes on at the next landmark.
 * - Each kind of remark is made once for a connection. */
#pragma once

#include "decoder/capture/reassembly.h"
#include "decoder/capture/records.h"
#include "decoder/capture/signs.h"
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
    /* The rest may be NULL. */

    /* The conversation's signs have taken in a packet, whose data is yet to be read. */
    void (*packet)(void *context, const struct conversation *conversation);
    /* A record of what looks like a stream inside TLS. Without this, TLS is a flaw. */
    void (*record)(void *context, const struct conversation *conversation, enum side from,
                   enum record_kind kind);
    /* A connection of any kind is over, or the capture is. */
    void (*close)(void *context, const struct conversation *conversation);
    void *context;
    /* Rows may come as session_peek gives them, and are then neither parsed nor held. */
    bool takes_heads;
};

/* What the conversations of one capture share. */
struct audience {
    struct capture_sink sink;
    const char *plugin; /* overrules what would be recognised; may be NULL */
    unsigned connections;
    unsigned streams;
    unsigned flaws;
    int64_t now_us; /* of the last packet of any kind */
    /* The first packets that were unreadable, on connections that may be anything. 0 if none. */
    uint64_t first_encrypted;
    uint64_t first_cut_off;
};

enum conversation_state {
    CONVERSATION_UNKNOWN,
    CONVERSATION_NEGOTIATING, /* the client has asked for encryption */
    CONVERSATION_FOLLOWED,
    CONVERSATION_ENCRYPTED, /* only the sizes of its records are followed */
    CONVERSATION_IGNORED,
};

struct speaker {
    struct tcp_end end;
    bool is_lost;   /* it is not known where its next message begins */
    uint8_t ending; /* SEGMENT_FIN or SEGMENT_RST, once it has closed */
    GByteArray *unread;
    size_t to_skip; /* the rest of a message whose head was enough */
    struct tcp_signs signs;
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
    bool is_waiting;      /* later bytes are held back until earlier ones come */
    struct place place;   /* of what is being read */
    struct session session;
    struct records records;
    unsigned remarks_made;
};

struct conversation *conversation_new(struct audience *audience, const struct tcp_end ends[2]);

/* Takes in a segment's header as it is captured. Its data is heard when its turn has come. */
void conversation_see(struct conversation *conversation, unsigned end,
                      const struct segment *segment);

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

static inline struct tcp_end_text conversation_address(const struct conversation *conversation,
                                                       enum side side)
{
    return tcp_end_text(&conversation_speaker(conversation, side)->end);
}
