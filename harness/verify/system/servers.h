/* servers.h: the servers of one worker, used for one trial after another.
 *
 * The publisher is the worker's own, and a sink's database lies in another cluster, so no trial's
 * crashes or WAL touch another's. */
#pragma once

#include "harness/verify/system/context.h"
#include "harness/verify/system/reset.h"

/* The first release whose standbys can keep a copy of a logical slot. */
enum { SLOT_SYNC_MAJOR = 17 };

enum server_need {
    NEEDS_STANDBY = 1 << 0,       /* it will be given one, and cannot be used again */
    NEEDS_NEAR_BOUNDARY = 1 << 1, /* the WAL is in the last segment before 10/0 */
    NEEDS_SINK_SERVER = 1 << 2,
    NEEDS_LAZY_SINK = 1 << 3,    /* it writes what is committed asynchronously only after seconds */
    NEEDS_USUAL_TABLES = 1 << 4, /* see reset.h; those of the trial before will do, once emptied */
};

struct servers {
    const struct trial_context *context;
    char *directory; /* NULL while it has no servers */
    struct server *publisher;
    struct server *standby;     /* after a failover, the old publisher */
    struct server *sink_server; /* for a postgres sink */
    struct sql *sessions[SESSION_COUNT];
    char *publication;       /* its name in the present trial */
    bool has_other_settings; /* the database has those of a part */
    struct kept_tables publisher_tables;
    struct kept_tables sink_tables;
    bool needs_usual_tables;
    bool are_used_up; /* the next trial needs new ones */
};

/* Makes the servers ready and empty, starting new ones if need be. */
bool servers_prepare(struct servers *servers, unsigned needs, GError **error);

/* Returns the name of a slot or a publication, with its placeholders filled in for a trial. */
char *servers_fill_name(const struct servers *servers, const char *name, const char *trial);
void servers_name_publication(struct servers *servers, const char *trial);

/* For this trial, wal_sender_timeout does not end a stream, so that the machine's speed cannot
 * decide the verdict. A given server is left as it is. */
bool servers_lengthen_timeout(struct servers *servers, GError **error);

void servers_note_other_settings(struct servers *servers);

/* Stops them. */
void servers_clear(struct servers *servers);

typedef struct servers Servers;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Servers, servers_clear)

void servers_close_sessions(struct servers *servers);

/* Returns a connection to the publisher, opening it if it was lost. */
struct sql *servers_session(struct servers *servers, unsigned number, GError **error);

/* Call it just before the slot is made. Any transaction between the two would give the slot an
 * older horizon than the standby's, and it could then not be synchronised. */
bool servers_add_standby(struct servers *servers, GError **error);

/* Stops the publisher at once, and promotes the standby in its place. */
bool servers_fail_over(struct servers *servers, GError **error);

/* Brings the standby's copy of the slot up to date, where the release can do so. */
bool servers_sync_slots(struct servers *servers, GError **error);

/* Waits until a query with one parameter, or with none for NULL, gives true. */
bool server_await(struct server *server, const char *query, const char *parameter,
                  int64_t deadline_us);

/* How long one of our own steps may take. */
static inline int64_t step_deadline(void)
{
    return deadline_in(SECONDS(120));
}
