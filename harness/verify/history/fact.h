/* fact.h: the typed events of which a history is made. They are called facts here, since "event" is
 * taken by libevent and by the decoder.
 *
 * A fact says what happened, never what it means, and holds no sentence of ours. */
#pragma once

#include "harness/verify/model/faults.h"

/* Each kind: its name in a saved history, who acts, and what `value` and `other` hold. "Tokens" are
 * `count` tokens from `token` on. */
#define FACT_KINDS(X)                                                                              \
    /* The workload. */                                                                            \
    X(WRITTEN, "written", "harness", "line", "statement") /* tokens, for `part` */                 \
    X(NOT_WRITTEN, "not-written", "harness", NULL, NULL)  /* tokens whose statement failed */      \
    X(SET_UP, "set-up", "harness", NULL, NULL)            /* earlier tokens predate the slot */    \
    X(PART_BEGAN, "part-began", "harness", NULL, NULL)    /* at `lsn` */                           \
    X(WORKLOAD_END, "workload-end", "harness", "transactions",                                     \
      NULL)                                             /* of `part`, if it is named */            \
    X(EXPECTED, "expected", "harness", "least", "most") /* deliveries, as without faults */        \
    X(SURVIVES, "survives", "harness", NULL, NULL)      /* tokens that are in the tables */        \
    /* The consumer's process. */                                                                  \
    X(STARTED, "started", "consumer", NULL, NULL)                                                  \
    X(EXITED, "exited", "consumer", "status", NULL) /* of its own accord */                        \
    X(PRINTED, "printed", "consumer", NULL, NULL)   /* a line unlike all before */                 \
    X(LAST_OUTPUT, "last-output", "consumer", NULL, NULL)                                          \
    X(SPOOL, "spool", "consumer", "found", NULL) /* a token, in its own store */                   \
    X(STEP, "step", "consumer", "emptied",                                                         \
      NULL) /* at `place`, on the file `name` if it has one */                                     \
    X(UNSYNCED, "unsynced", "consumer", NULL, NULL) /* the file `name` lost something */           \
    /* Between it and the publisher. */                                                            \
    X(CONNECTED, "connected", "consumer", NULL, NULL)                                              \
    X(COMMAND, "command", "consumer", NULL, NULL) /* on a replication connection */                \
    X(SLOT_MADE, "slot-made", "consumer", NULL, NULL)                                              \
    X(STREAM, "stream", "consumer", NULL, NULL) /* it streams, from `lsn` */                       \
    X(STREAM_ENDED, "stream-ended", "consumer", NULL, NULL)                                        \
    X(ACK, "ack", "consumer", NULL, NULL)             /* `lsn` is the flush position */            \
    X(SENT, "sent", "publisher", "messages", "row")   /* of type `op`, on table `name` */          \
    X(TABLE, "table", "publisher", "columns", NULL)   /* a relation message */                     \
    X(COMMIT, "commit", "publisher", "changes", NULL) /* or a prepare, `lsn` to `end_lsn` */       \
    X(ABORT, "abort", "publisher", NULL, NULL)                                                     \
    X(COPIED, "copied", "publisher", NULL, NULL) /* tokens in a query's rows */                    \
    X(KEEPALIVE, "keepalive", "publisher", NULL, NULL)                                             \
    X(ERROR, "error", "publisher", NULL, NULL)         /* `name` is the SQLSTATE */                \
    X(TIMED_OUT, "timed-out", "publisher", NULL, NULL) /* by wal_sender_timeout */                 \
    X(SLOT, "slot", "publisher", NULL, NULL)           /* its confirmed position */                \
    X(SHUT_DOWN, "shut-down", "publisher", NULL, NULL)                                             \
    /* The sink. */                                                                                \
    X(WRITING, "writing", "consumer", NULL, NULL) /* tokens on their way to it */                  \
    X(SINK_COMMIT, "sink-commit", "sink", "tokens", NULL)                                          \
    X(DELIVERED, "delivered", "sink", NULL, NULL)    /* tokens, in their order */                  \
    X(REMOVED, "removed", "sink", NULL, NULL)        /* tokens; the last, if in order */           \
    X(DISCARDED, "discarded", "sink", NULL, NULL)    /* tokens under a key seen before */          \
    X(WRONG_FORM, "wrong-form", "sink", NULL, NULL)  /* `text`, of the value `name` */             \
    X(COMPARED, "compared", "sink", "written", NULL) /* see check/rows.c */                        \
    X(ROW, "row", "sink", "in_sink", "on_publisher") /* `text`, with its newest token */           \
    X(TRIGGER, "trigger", "sink", "always", NULL)    /* `text` changes rows of table `name` */     \
    X(TRIGGERS_OFF, "triggers-off", "consumer", NULL, NULL) /* but for those that always fire */   \
    /* What the harness did. */                                                                    \
    X(AWAITING, "awaiting", "harness", NULL, NULL)                 /* the patience starts anew */  \
    X(SENTINEL_AWAITED, "sentinel-awaited", "harness", NULL, NULL) /* any written from now on */   \
    X(SINK_SET, "sink-set", "harness", "nth", NULL)                /* for the fault `name` */      \
    X(FILE_LIMIT, "file-limit", "harness", NULL, NULL)             /* writes to files fail */      \
    X(STDOUT_CLOSED, "stdout-closed", "harness", NULL, NULL)                                       \
    X(WRITE_CUT, "write-cut", "harness", NULL, NULL) /* we may have cut one short */               \
    X(FAULT, "fault", "harness", "nth", "index")     /* of the kind `name` */                      \
    X(GAP, "gap", "harness", NULL, NULL)             /* in the slot's history */                   \
    X(LEFT_OPEN, "left-open", "harness", NULL, NULL) /* the transaction of a token */              \
    X(OPEN_COMMITTED, "open-committed", "harness", NULL, NULL)                                     \
    X(PROBE, "probe", "harness", "limit_us", NULL) /* `lsn` is its goal, if it has one */          \
    X(PROBE_ENDED, "probe-ended", "harness", NULL, NULL)                                           \
    X(MEMORY, "memory", "harness", "bytes", NULL)   /* the consumer's peak so far */               \
    X(LOOKED, "looked", "harness", "took_us", NULL) /* the sink was read to its end */             \
    X(ENDED, "ended", "harness", NULL, NULL)        /* by the timer `name`, if by any */

enum fact_kind {
#define X(kind, name, actor, value, other) FACT_##kind,
    FACT_KINDS(X)
#undef X
        FACT_KIND_COUNT
};

/* A set of kinds. */
#define FACTS(kind) (UINT64_C(1) << FACT_##kind)
G_STATIC_ASSERT(FACT_KIND_COUNT <= 64);

/* A saved history has them under the names in history_json.c, in this order. */
enum fact_flag {
    FLAG_MAYBE_UNPUBLISHED = 1 << 0, /* written: not the first token of a repeated statement */
    FLAG_OVERWRITTEN = 1 << 1,       /* written: a later change replaces it */
    FLAG_COMMITTED = 1 << 2, /* expected: what became of it without faults; written: it is owed */
    FLAG_ABORTED = 1 << 3,
    FLAG_COPIED = 1 << 4,
    FLAG_SHARES_LSN = 1 << 5,    /* sent: with the insert before it */
    FLAG_UNCHANGED = 1 << 6,     /* sent: with a large value left out */
    FLAG_STREAMED = 1 << 7,      /* sent: before its commit */
    FLAG_OURS = 1 << 8,          /* a keepalive of ours; a fault that is not one of the trial's */
    FLAG_PATIENT = 1 << 9,       /* of a fault */
    FLAG_MISSED_PLACE = 1 << 10, /* a fault that was injected though its place did not come */
    FLAG_KEYLESS = 1 << 11,      /* a row's table */
    FLAG_STAGED = 1 << 12,       /* compared: the newest sentinel may have come only to an inbox */
    FLAG_UNREADABLE = 1 << 13,   /* looked */
    FLAG_POLLED = 1 << 14,       /* stream: a result of SQL; ack: by pg_logical_slot_get_changes */
    FLAG_NEXT = 1 << 15
};

/* Members that a kind does not use are zero. */
struct fact {
    enum fact_kind kind;
    unsigned flags;
    int64_t at_us;
    const char *part;
    const char *name;
    const char *text; /* the server's, the consumer's or a row's */
    uint64_t lsn;
    uint64_t end_lsn;
    uint32_t xid;
    uint32_t subxid;
    unsigned token;
    unsigned count;
    enum event_type op;
    enum place place;
    int64_t value;
    int64_t other;
};

static inline bool fact_is(const struct fact *fact, uint64_t kinds)
{
    return (kinds >> fact->kind) & 1;
}

static inline bool fact_has_token(const struct fact *fact, unsigned token)
{
    return token - fact->token < fact->count;
}
