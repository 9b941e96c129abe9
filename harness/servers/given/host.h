/* host.h: a server that was given by a DSN, as the whole run knows it.
 *
 * The main process keeps a session open there. That shows other runs that this one is alive, and
 * holds a lock that makes them wait their turn, since a server's slots share one set of names. */
#pragma once

#include "harness/clients/sql.h"
#include "proxy/proxy.h"
#include "proxy/tls/settings.h"

/* The application name of that session starts so, and ends with the run's digits. */
#define RUN_APPLICATION_PREFIX "walfault run "

struct host {
    const char *flag; /* "--publisher" or "--subscriber" */
    char *run;        /* eight hex digits that stand for this run */
    struct route route;
    struct upstream_tls *tls;
    char *user;
    char *password;
    char *database; /* of the DSN; nothing is made in it */
    char *version;
    char *our_address; /* as far as we can tell, where it can reach us */
    bool is_superuser;
    struct sql *session;
};

struct host *host_open(struct loop *loop, const char *flag, const char *dsn, GError **error);
void host_free(struct host *host);

/* Waits until no other run uses the server. */
bool host_await_turn(struct host *host, GError **error);

/* The strings are borrowed. */
struct login host_login(const struct host *host, const char *database);

/* Returns a proxy that connects to the host as its DSN says. */
struct proxy *host_new_proxy(const struct host *host, struct loop *loop, struct rule_set *rules,
                             struct journal_sink sink);

/* Whether `session` is on the same server as the host's. */
bool host_is_behind(const struct host *host, struct sql *session);
