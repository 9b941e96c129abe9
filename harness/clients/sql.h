/* sql.h: libpq without blocking: every wait runs the loop, so the proxy keeps relaying meanwhile.
 */
#pragma once

#include "base/loop.h"
#include "base/status.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Put before a query. The same value then has the same text on any server. */
#define ONE_SPELLING                                                                               \
    "set local timezone = 'UTC'; set local datestyle = 'ISO'; set local intervalstyle = postgres;" \
    "set local extra_float_digits = 1; set local bytea_output = hex;"

/* The way to a server that the user has described, with TLS and whatever else libpq takes. */
struct route {
    char *host;
    uint16_t port;
    char *conninfo;
};

struct login {
    const char *host;
    uint16_t port;
    const char *user;
    const char *password;
    const char *database;
    const char *application;
    bool replication;
    const struct route *route; /* taken if it has this host and port, so not to a proxy; or NULL */
};

/* Appends "keyword=value" to a connection string, unless the value is NULL. */
void conninfo_append(GString *conninfo, const char *keyword, const char *value);

/* Returns a connection string for a DSN, which may also be a URI or a database's name. The error
 * never quotes a password. */
GString *conninfo_parse(const char *dsn, GError **error);

struct sql {
    struct loop *loop;
    PGconn *pg;
    bool busy;       /* a statement was sent, and its outcome has not been taken */
    PGresult *found; /* the outcome so far */
    /* What a COPY FROM STDIN is given. Borrowed; with NULL it fails. */
    const char *copy_data;
};

struct sql *sql_connect(struct loop *loop, const struct login *login, int64_t deadline_us,
                        GError **error);
/* Takes anything that libpq does, PG* variables included. */
struct sql *sql_connect_dsn(struct loop *loop, const char *dsn, int64_t deadline_us,
                            GError **error);
void sql_free(struct sql *sql);

typedef struct sql Sql;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_free)

/* Whether the connection is alive and idle. */
bool sql_is_usable(struct sql *sql);

/* Whether libpq gave the connection up because a message did not fit in memory. */
bool sql_ran_out_of_memory(const struct sql *sql);
#define OUT_OF_MEMORY_TEXT "too little memory for a large message"

/* With `parameters`, which end with NULL, `text` has to be a single statement. A failure to send
 * shows in the outcome. */
void sql_send(struct sql *sql, const char *text, const char *const *parameters);

/* Waits for the outcome of what was sent: the first error, else the start of a replication stream,
 * else the last result with rows, else the last result. Returns NULL at the deadline, and may then
 * be called again. */
PGresult *sql_await(struct sql *sql, int64_t deadline_us);

/* Sends and awaits. An SQL error or the deadline is a failed check. */
PGresult *sql_query(struct sql *sql, const char *text, const char *const *parameters,
                    int64_t deadline_us, GError **error);

/* Runs each value that `query` returns as a statement, NULLs aside, as psql's \gexec does. */
bool sql_run_generated(struct sql *sql, const char *query, const char *const *parameters,
                       int64_t deadline_us, GError **error);

/* Returns the SQLSTATE of an outcome, or NULL if it is no error. A lost connection is 08006. */
const char *sql_error_code(const PGresult *result);

/* Returns the code and message of an error, with its detail and hint. */
char *sql_error_text(const PGresult *result);
