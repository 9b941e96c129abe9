/* link.h: one proxied connection: a relay between two sockets.
 *
 * - Bytes go from a socket through the relay, then through the toxics, to the other socket.
 * - A PostgreSQL server is dialled only when there is something to send it.
 * - A close or a reset reaches the other side after everything that came before it.
 * - A link frees itself when it ends, so any call here may be its last. */
#pragma once

#include "proxy/greeting.h"
#include "proxy/net/batching.h"
#include "proxy/net/endpoint.h"
#include "proxy/relay/relay.h"
#include "proxy/toxics/chain.h"
#include "proxy/upstream.h"
#include "proxy/witness/witness.h"

/* Bytes of plaintext, by the side that sends them. */
struct traffic {
    uint64_t received[2];
    uint64_t forwarded[2];
};

/* What the links of one proxy share. */
struct link_pool {
    struct event_base *base;
    struct rule_set *rules;
    struct journal journal;
    struct dialer *dialer;
    struct closer closer;
    GQueue links;
    unsigned last_id;

    bool plain; /* new links are relayed as TCP, whatever they carry */
    const struct client_tls *client_tls;
    const struct upstream_tls *upstream_tls;
    GPtrArray *toxics;
    GRand *random;
    struct witness *witness; /* NULL unless connections are captured or audited */

    struct traffic traffic;
    void (*on_client_bytes)(void *context, size_t size);
    void *client_bytes_context;
};

struct link_end {
    struct link *link;
    enum side side;
    struct endpoint socket;
    struct chain chain; /* of what is on its way to this end */
};

struct link {
    struct link_pool *pool;
    GList node;
    char *client_name;
    struct relay relay;
    struct link_end ends[2];
    bool plain;
    struct greeting greeting;
    struct upstream upstream;
    struct testimony *testimony; /* NULL unless it is captured or audited */
    struct traffic traffic;
    int64_t now_us;
    bool end_noted;
    struct event *timer;
    int64_t timer_us;
    struct batching batching;

    /* A freeze, or a close of one side only, and when it is over. */
    const struct rule *standstill;
    int64_t standstill_end_us;
};

/* Takes `fd` and `client_name` over. */
void link_open(struct link_pool *pool, int fd, char *client_name);

/* Does whatever has become possible. */
void link_advance(struct link *link);

/* Closes both sides, without sending what is still queued. */
void link_close(struct link *link);

/* Like link_close, but with a reset. */
void link_reset(struct link *link);

enum motion {
    MOTION_IDLE,    /* everything that has arrived has been sent */
    MOTION_MOVING,  /* more is being sent */
    MOTION_DELAYED, /* more will be sent when its time has come */
    MOTION_WAITING, /* more will be sent if something arrives to swap it with */
    MOTION_HELD,    /* nothing will be sent until a rule is removed */
};

enum motion link_motion(const struct link *link, enum side from);

/* The rest is for greeting.c and upstream.c. */

static inline struct endpoint *link_socket(struct link *link, enum side side)
{
    return &link->ends[side].socket;
}

/* Takes `fd` over. */
void link_open_end(struct link *link, enum side side, int fd);

/* Hands the relay a side's plaintext. */
void link_take_input(struct link *link, enum side from, struct span input, int64_t now_us);
