/* source_state.h: all that the source's proxy keeps. Only the files of this folder write to it. */
#pragma once

#include "harness/verify/system/consumer_env.h"
#include "harness/verify/system/servers.h"
#include "harness/verify/system/source/poll_queries.h"
#include "harness/verify/system/source/sent.h"
#include "harness/verify/system/source/stream_breakpoint.h"

enum closure { CLOSURE_CUT, CLOSURE_RESET, CLOSURE_CLIENT_ONLY, CLOSURE_SILENCE, CLOSURE_COUNT };

/* What the stream that is open, or the result of a poll, has carried. */
struct passed {
    struct stream_place position;
    struct sent sent;
    bool is_placed;   /* the open transaction's part is known */
    bool is_unplaced; /* a row of a result that has neither a position nor a token */
    bool is_new;      /* the frame that is passing has yielded no event yet */
    uint64_t lsn;   /* the last commit's end or keepalive: all that a keepalive of ours may claim */
    uint64_t flush; /* of the last ACK that was forwarded */
};

/* For a consumer that reads its slot by SQL. */
struct polls {
    struct poll_queries *queries;
    struct stream *decoder;
    unsigned id;      /* of the connection that got the last result; 0 if there was none */
    bool has_rows;    /* that result is passing */
    bool is_held;     /* no new query goes on */
    unsigned moved;   /* the POLL_MOVES of the queries since the slot was last read */
    int64_t ended_us; /* when the last result ended */
    int64_t pause_us; /* the longest between a result and the next poll */
};

struct source_proxy {
    const struct trial_context *context;
    const struct consumer_env *env;
    struct recorder *recorder;
    struct tap tap;
    struct rule_set *rules;
    struct rule *closures[CLOSURE_COUNT];
    struct client_tls *tls;
    struct proxy *proxy;
    uint16_t port;

    /* What to hold back. */
    struct stream_breakpoint breakpoint;
    int64_t breakpoint_us; /* when it was set */
    bool has_ack;          /* of the commit at which it was hit */
    bool request_is_due;   /* for an ACK */
    unsigned held_id;      /* of the connection that hit it */
    int64_t ack_pause_us;  /* between two ACKs */
    int64_t next_ack_us;
    uint32_t stale_pid; /* a walsender that may still hold the slot; commands wait for it */
    bool command_waits;
    bool pauses_at_replies; /* before the stream, each reply waits for source_proxy_let_reply_go */
    bool reply_may_go;
    bool reply_waits;

    /* What has been seen. */
    GHashTable *hook_ids; /* connections of the user's hooks, which are left alone */
    GQueue last_queries;  /* a few that differ */
    struct polls polls;
    const char *given_slot; /* borrowed */
    char *slot;             /* differs if the consumer makes its own, by another name */
    char *other_slot;       /* one that the consumer streamed instead */
    struct relay *stream;   /* of our slot; NULL while there is none */
    struct passed passed;
    struct stream_place copy;   /* through the queries and rows before the stream */
    GHashTable *messages;       /* see struct measures */
    int64_t streaming_since_us; /* on any slot */
    unsigned busy_refusals;
    unsigned asked_traits; /* PART_STREAMED and PART_TWO_PHASE, if the consumer asks for them */
    bool is_tagged;
};
