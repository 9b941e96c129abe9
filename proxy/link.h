/* link.h: one proxied connection: a relay between two sockets.
 *
 * - The server is dialled only when there is something to send it.
 * - A close or a reset reaches the other side after everything that came before it.
 * - A link frees itself when it ends, so any call here may be its last. */
#pragma once

#include "proxy/net/batching.h"
#include "proxy/net/dialer.h"
#include "proxy/net/endpoint.h"
#include "proxy/relay/relay.h"

enum { READ_SIZE = 256 << 10, CARRY_SIZE_MAX = 8 << 10 };

/* What the links of one proxy share. One read buffer serves them all, so an idle link is small. */
struct link_pool {
    struct event_base *base;
    struct rule_set *rules;
    struct journal journal;
    struct dialer *dialer;
    struct closer closer;
    GQueue links;
    unsigned last_id;
    uint8_t buffer[CARRY_SIZE_MAX + READ_SIZE];
};

struct link_end {
    struct link *link;
    enum side side;
    struct endpoint socket;
};

struct link {
    struct link_pool *pool;
    GList node;
    char *client_name;
    struct relay relay;
    struct link_end ends[2];
    struct dial *dial;
    bool dialled;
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

enum motion {
    MOTION_IDLE,    /* everything that has arrived has been sent */
    MOTION_MOVING,  /* more is being sent */
    MOTION_DELAYED, /* more will be sent when its time has come */
    MOTION_WAITING, /* more will be sent if something arrives to swap it with */
    MOTION_HELD,    /* nothing will be sent until a rule is removed */
};

enum motion link_motion(const struct link *link, enum side from);
