/* relay.h: one proxied connection without its sockets: bytes and the time go in, bytes come out.
 *
 * - Without rules each direction's output is its input, however that was split into reads. The one
 *   exception is a request for TLS or GSS encryption, which the relay answers itself.
 * - Rules are judged when a message arrives. Their effects happen in order as the outbox drains.
 * - A message is held whole only if a rule or the log needs more than its head.
 * - A flow stops taking input while its outbox is full, which pushes back on the sender.
 *
 * flow.c walks the input, message.c and txn.c choose rules, and effects.c carries them out. */
#pragma once

#include "decoder/session.h"
#include "proxy/diagnosis/diagnoser.h"
#include "proxy/journal.h"
#include "proxy/relay/outbox.h"
#include "proxy/relay/tap.h"
#include "proxy/rules/rule_set.h"

/* The most that a rule may keep of a transaction, or while it waits for a partner to swap. */
enum { HOLD_SIZE_MAX = 256 << 20 };

/* A message or a transaction on its way through, with the rules that chose it. */
struct passage {
    bool is_txn;
    bool active;
    bool dropped;
    bool edited;
    GPtrArray *rules;
    GString *label;
    struct pace pace;
    int64_t delay_us;
    GByteArray *copy; /* what was forwarded, if it is to be sent again */
};

struct swap {
    struct rule *rule; /* NULL if there is no swap */
    struct passage *first;
    struct passage *partner;
    bool has_begun; /* some of the partner has been forwarded */
    GString *label;
};

/* The messages from one side to the other. */
struct flow {
    struct relay *relay;
    enum side from;
    struct outbox outbox;

    GByteArray *pending; /* input that has not been walked, from pending_start on */
    size_t pending_start;
    bool starved;      /* the walk stopped for lack of input */
    bool opaque;       /* not understood, so passed on as it is */
    bool halted;       /* a rule has closed the connection here */
    bool ended;        /* the sender has closed */
    bool tapped;       /* the tap holds the next message back */
    size_t sent_early; /* how much of that message the tap has let through */

    struct passage message;
    size_t message_size;
    size_t message_left;
    enum fate message_fate;
    bool message_in_txn;
    bool message_is_txn;          /* it is a bundle: see fit.h */
    GPtrArray *counted_in_bundle; /* the rules that count the message, not its events */
    uint64_t message_position;    /* what the client may acknowledge once it has the message */
    GPtrArray *deferred;          /* rules that add a message as soon as the present one ends */

    struct passage txn;
    struct lookahead *lookahead;
    GHashTable *owed_types; /* descriptions that went with a dropped or held transaction, by oid */
    GHashTable *owed_relations;
    bool owes_descriptions;
    struct swap swap;
};

/* What is said once for each connection. */
enum notice {
    NOTICE_UNPARSED = 1 << 0,
    NOTICE_STREAMED_TXN = 1 << 1,
    NOTICE_HOLD_LIMIT = 1 << 2,
    NOTICE_UNSETTABLE = 1 << 3,
    NOTICE_BINARY = 1 << 4,
    NOTICE_BUNDLE = 1 << 5,
};

struct ack {
    uint64_t write;
    uint64_t flush;
    uint64_t apply;
    int64_t sent_at;
};

struct relay {
    unsigned id;
    const char *client_name;
    struct rule_set *rules;
    struct journal *journal;
    struct watch *watch;       /* set by the owner if the connection is audited */
    struct observer *observer; /* likewise, if it is diagnosed */
    struct session session;
    struct flow flows[2]; /* by the side that sends */
    int64_t now_us;
    bool frozen; /* set by the owner: input is kept, and nothing is sent */
    unsigned notices;
    unsigned refused_requests; /* a bit for each kind of first packet that was answered "N" */

    uint64_t first_position;  /* of the first message that had one */
    uint64_t server_position; /* the server has sent everything up to here */
    uint64_t client_position; /* the last such position that was forwarded */
    uint64_t acks_seen;
    uint64_t acks_forwarded;
    struct ack last_ack; /* as forwarded */
};

/* The relay borrows everything here. `writer_contexts` is indexed by the side that is written to.
 */
struct relay_setup {
    unsigned id;
    const char *client_name;
    struct rule_set *rules;
    struct journal *journal;
    outbox_writer write;
    void *writer_contexts[2];
};

void relay_init(struct relay *relay, const struct relay_setup *setup);
void relay_clear(struct relay *relay);

/* Takes `input`, which may be empty, and sends whatever has become possible. */
void flow_feed(struct flow *flow, struct span input, int64_t now_us);

/* Moves a few pending bytes to the front of the next read, so that the read can be walked in place.
 * Returns their number. They have to be fed again. */
size_t flow_take_pending(struct flow *flow, uint8_t *buffer, size_t size_max);

bool flow_wants_input(const struct flow *flow);

/* Whether the sender has closed, and everything it sent has been passed on. */
bool flow_is_done(const struct flow *flow);

/* Takes the stop that the outbox has reached. Returns whether the owner is to carry out `*rule`.
 * It is not if that rule answers a client's message with an error, which is queued now. */
bool flow_take_stop(struct flow *flow, const struct rule **rule);

/* Queues a FATAL error for the client, and a close. */
void relay_refuse(struct relay *relay, const char *sqlstate, const char *message);

/* Queues a status update that repeats the last forwarded positions, and that no rule sees. Returns
 * false if the stream is in no state to take one. */
bool relay_probe(struct relay *relay, int64_t timestamp, bool wants_reply);

void relay_notice(struct relay *relay, enum notice notice, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

static inline struct origin relay_origin(const struct relay *relay)
{
    return (struct origin){ relay->session.slot, relay->session.application };
}
