/* server.h: one PostgreSQL server to test on, whichever source it comes from.
 *
 * - A throw-away server, local or in a container, is a fresh data folder in the workspace. Its
 *   address stays the same across restarts, and its log goes on.
 * - All throw-away servers ask for one password. They also have it as PGPASSWORD, so a
 *   subscription's connection string, which can show up in logs, need not hold it.
 * - Of a given server we have only a scratch database. It needs no start, its log stays empty, and
 *   what it cannot do is refused with a skip (harness/skip.h). */
#pragma once

#include "harness/clients/sql.h"
#include "harness/servers/source.h"
#include "harness/skip.h"
#include "harness/system/log_file.h"
#include "harness/system/processes/process.h"
#include "proxy/proxy.h"

/* Only the first two are needed. Nothing in it is kept. */
struct server_plan {
    /* Of given servers, "publisher" is --publisher, and "subscriber" or "sink" is --subscriber. */
    const char *name;
    const char *directory;     /* an existing folder of the workspace, for NAME/ and NAME.log */
    const GPtrArray *settings; /* names and values in turn; ALTER SYSTEM overrides them */
    const char *const *initdb; /* more options for initdb, ending with NULL */
    bool takes_plain_password; /* rather than only SCRAM */
    const char *version;       /* see source_of_version */
    struct server *standby_of; /* a running server to copy and follow, until pg_promote() */
    /* Why a given server will not do, as in "restarts the publisher". */
    const char *needs_own_server;
    /* Text that holds the SQL to be run. A given server refuses what reaches beyond a database. */
    const char *script;
};

struct server {
    struct loop *loop;
    const struct source *source;
    int major;
    char *name;
    char *data; /* NULL for a given server */
    struct log_file *log;
    char *host;
    uint16_t port;
    struct login login;
    struct process process;
    struct sql *monitor;    /* the harness's own connection, opened on demand */
    struct feed *feed;      /* a standby's way to its primary */
    struct server *primary; /* what it was copied from, even once it is promoted; or NULL */
    void *state;            /* the kind's own */
};

/* Makes a server that is not running yet. */
struct server *server_create(struct loop *loop, const struct source *source,
                             const struct server_plan *plan, GError **error);

/* Stops it at once, whatever has interrupted the loop. Its files stay. */
void server_free(struct server *server);

typedef struct server Server;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

/* Starting has two halves, so that several servers can start side by side. Waiting ends as soon as
 * the server exits, and it can then be started again. */
bool server_launch(struct server *server, GError **error);
bool server_wait_until_ready(struct server *server, int64_t deadline_us, GError **error);
bool server_start(struct server *server, int64_t deadline_us, GError **error);

enum shutdown_mode { SHUTDOWN_FAST, SHUTDOWN_IMMEDIATE };

/* Does not wait. */
bool server_request_stop(struct server *server, enum shutdown_mode mode, GError **error);

/* A condition, for loop_wait. It never holds for a given server. */
bool server_has_stopped(void *server);

/* Runs one of PostgreSQL's programs to its end, where the server runs and in its data folder, with
 * PGHOST and its kin set for it: { "pg_resetwal", "-l", "0000000100000000000000FF", ".", NULL }.
 * Returns its output, or NULL unless it exits with 0. */
char *server_run(struct server *server, const char *const *arguments, int64_t deadline_us,
                 GError **error);

/* How to connect as the superuser, or as the given user. The strings are borrowed. */
struct login server_login(const struct server *server);

/* For a proxy of the harness's own, whose notes nobody reads. */
struct journal_sink silent_journal(void);

/* Returns a proxy to the server that does not listen yet. Other servers can reach it on
 * source->proxy_host. */
struct proxy *server_new_proxy(const struct server *server, struct rule_set *rules,
                               struct journal_sink sink, GError **error);

/* Returns the connection string by which another server logs in to this one through such a proxy.
 * For a given server it holds the password, so it must not be shown. */
char *server_conninfo(const struct server *server, uint16_t proxy_port);

/* Runs a query of the harness's own. `parameters` ends with NULL, or is NULL. */
PGresult *server_query(struct server *server, const char *text, const char *const *parameters,
                       GError **error);

/* The same, for a statement whose rows do not matter. */
bool server_execute(struct server *server, const char *text, const char *const *parameters,
                    GError **error);

/* Runs each value that `query` returns as a statement, as psql's \gexec does. NULLs are skipped. */
bool server_run_generated(struct server *server, const char *query, const char *const *parameters,
                          GError **error);

/* Whether a query's one value is true. An error is false, and is kept in `error` if it is the
 * first. */
bool server_affirms(struct server *server, const char *text, const char *const *parameters,
                    GError **error);

/* Returns the server that it follows, or NULL if it is no standby or has been promoted. */
struct server *server_followed(struct server *server);

/* Returns its wal_sender_timeout, or SENDER_TIMEOUT_UNKNOWN if it cannot be asked. */
int64_t server_sender_timeout(struct server *server);

/* Whether `name` can be a setting's. */
bool is_setting_name(const char *name);
