/* wire.h: the proxy between the consumer and the publisher, in one trial. It reads every message,
 * holds some back, and never drops, reorders or changes one on a connection that lives on.
 *
 * wire_tap.c follows the messages, inside the relay. wire.c acts, from outside it. */
#pragma once

#include "harness/servers/server.h"
#include "harness/verify/trial/exam.h"
#include "harness/verify/wire/gate.h"

enum closure { CLOSURE_CUT, CLOSURE_RESET, CLOSURE_CLIENT_ONLY, CLOSURE_SILENCE, CLOSURE_COUNT };

/* What the stream that is open has carried. */
struct passed {
    struct stream_place position;
    bool in_transaction;
    bool is_placed;   /* the open transaction's part is known */
    bool is_new;      /* the frame that is passing has yielded no event yet */
    unsigned changes; /* of the open transaction */
    bool has_sentinel;
    uint64_t lsn;   /* the last commit's end or keepalive: all that a keepalive of ours may claim */
    uint64_t flush; /* of the last ACK that was forwarded */
};

struct wire {
    const struct exam *exam;
    struct ledger *ledger;
    GArray *trace;
    struct tap tap;
    struct rule_set *rules;
    struct rule *closures[CLOSURE_COUNT];
    struct client_tls *tls;
    struct proxy *proxy;
    uint16_t port;

    /* What to hold back. */
    struct gate gate;
    unsigned held_id;          /* of the connection that reached the gate */
    uint64_t acks_lost_beyond; /* the first ACK past this goes no further, nor does what follows */
    int64_t ack_pause_us;      /* between two ACKs */
    int64_t next_ack_us;
    uint32_t stale_pid;     /* a walsender that may still hold the slot; queries wait for it */
    bool pauses_at_replies; /* before the stream, each reply waits for wire_let_reply_go */
    bool reply_may_go;
    bool is_awaited; /* a query waits for stale_pid */
    bool reply_waits;
    bool pokes_commits;
    bool poke_is_due;
    void (*on_ack)(void *context); /* see `ack_caught`; may be NULL */
    void *context;

    /* What has been seen. */
    const char *given_slot; /* borrowed */
    char *slot;             /* differs if the consumer makes its own, by another name */
    char *other_slot;       /* one that the consumer streamed instead */
    struct relay *stream;   /* of our slot; NULL while there is none */
    struct passed passed;
    struct stream_place copy;   /* through the queries and rows before the stream */
    int64_t handover_us;        /* when the gate was last set, or an existing row copied */
    int64_t streaming_since_us; /* on any slot */
    unsigned connections;
    unsigned attempts; /* to start a stream */
    unsigned streams;
    unsigned busy_refusals;
    unsigned acks;
    unsigned asked_traits; /* PART_STREAMED and PART_TWO_PHASE, if the consumer asks for them */
    unsigned seen_traits;  /* PART_SHARES_LSN and PART_ADJACENT, if they came about */
    bool is_tagged;
    bool ack_caught;     /* one covers the commit at which the gate was reached */
    bool copied_again;   /* rows were read after the workload began */
    uint64_t commit_lsn; /* of the last commit */
    uint64_t commit_end;
    uint64_t row_lsn;
    uint64_t acknowledged; /* the highest flush position that was forwarded */
    uint64_t workload_end; /* 0 until it is written */
    char *refusal;         /* the server's last error */
};

struct wire *wire_new(const struct exam *exam, struct ledger *ledger, GArray *trace,
                      const char *slot);
void wire_free(struct wire *wire);

/* Asks for TLS from now on, and writes the root certificate. */
bool wire_demand_tls(struct wire *wire, const char *root_path, GError **error);

/* Relays to `publisher`. A second call closes every connection, and keeps the port. */
bool wire_listen(struct wire *wire, const struct server *publisher, GError **error);

/* Does what the tap could not do from inside the relay. */
void wire_tend(struct wire *wire, struct server *publisher);

/* Zeroed, a gate is open. */
void wire_set_gate(struct wire *wire, struct gate gate);

void wire_let_reply_go(struct wire *wire);

/* Whether the consumer has copied nothing for a while: a short one if it has a lasting stream. Its
 * queries and restarts do not count, since it may go on with those for good. */
bool wire_handover_is_over(const struct wire *wire);

/* Asks the consumer for an ACK, if the stream is between transactions. */
void wire_poke(struct wire *wire);

/* Asks the server for a keepalive. */
void wire_probe(struct wire *wire);

/* Each ends wire_struck_link, and returns its id or 0. */
unsigned wire_end(struct wire *wire, enum closure closure);
unsigned wire_fail(struct wire *wire, const char *sqlstate, const char *message);

/* Returns NULL if it is closed. */
struct link *wire_link(const struct wire *wire, unsigned id);

/* Returns the connection at the gate, or else the stream, or else NULL. */
struct link *wire_struck_link(const struct wire *wire);

/* For wire.c. */
struct tap wire_tap(struct wire *wire);
void wire_forget_stream(struct wire *wire);
