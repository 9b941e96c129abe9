/* reset.h: makes a server that one trial has used fit for the next.
 *
 * Making tables anew takes a server longer than most of a trial does. So the usual tables are only
 * emptied, if the catalog shows that nothing a consumer could find there has changed. The usual
 * tables are those of the built-in workload, without any that a part on request brings. */
#pragma once

#include "harness/servers/server.h"

/* What is known of one server's tables. Zeros stand for nothing. */
struct kept_tables {
    char *catalog;  /* a digest of its catalog, taken when it had just the usual tables */
    char *last_oid; /* the highest in pg_class at that time */
    bool are_there; /* they were kept for the present trial, and are empty */
};

/* Call it once the usual tables have been made. */
void kept_tables_note(struct kept_tables *kept, struct server *server);
void kept_tables_clear(struct kept_tables *kept);

/* Ends the sessions that are not ours, and drops slots, subscriptions and prepared transactions.
 * Then it empties the tables that are noted in `kept`, or else drops everything. */
bool server_reset(struct server *server, struct kept_tables *kept);

/* Drops the slots of the server's database, ending whoever uses them. */
bool server_drop_slots(struct server *server, GError **error);
