/* rig.h: the servers of one worker, used for one trial after another.
 *
 * The publisher is the worker's own, and a sink's database lies in another cluster, so no trial's
 * crashes or WAL touch another's. */
#pragma once

#include "harness/servers/server.h"
#include "harness/verify/trial/exam.h"

/* The first release whose standbys can keep a copy of a logical slot. */
enum { SLOT_SYNC_MAJOR = 17 };

enum rig_need {
    RIG_STANDBY = 1 << 0,       /* it will be given one, which spends it */
    RIG_NEAR_BOUNDARY = 1 << 1, /* the WAL is in the last segment before 10/0 */
};

struct rig {
    const struct exam *exam;
    char *directory; /* NULL while it has no servers */
    struct server *publisher;
    struct server *standby;     /* after a failover, the old publisher */
    struct server *sink_server; /* for a postgres sink */
    struct sql *sessions[SESSION_COUNT];
    bool is_spent; /* the next trial needs new servers */

    /* Is told when a trial has come to wait for a timer, and when it is busy again. May be NULL. */
    void (*on_idle)(void *context, bool is_idle);
    void *context;
};

/* Makes the servers ready and empty, starting new ones if need be. */
bool rig_prepare(struct rig *rig, unsigned needs, GError **error);

void rig_clear(struct rig *rig);

typedef struct rig Rig;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, rig_clear)

/* Returns a connection to the publisher, opening it if it was lost. */
struct sql *rig_session(struct rig *rig, unsigned number, GError **error);

/* Call it just before the slot is made. Any transaction between the two would give the slot an
 * older horizon than the standby's, and it could then not be synchronised. */
bool rig_add_standby(struct rig *rig, GError **error);

/* Stops the publisher at once, and promotes the standby in its place. */
bool rig_fail_over(struct rig *rig, GError **error);

/* Brings the standby's copy of the slot up to date, where the release can do so. */
bool rig_sync_slots(struct rig *rig, GError **error);

/* Drops the slots of the publisher's database, ending whoever uses them. */
bool rig_drop_slots(struct server *server, GError **error);

/* How long one of our own steps may take. */
static inline int64_t rig_deadline(void)
{
    return deadline_in(SECONDS(120));
}
