/* server.h: one throw-away PostgreSQL server, copied from a template and started directly.
 *
 * - It listens on one port of 127.0.0.1, which stays reserved for it across restarts.
 * - It asks for the template's password. It also has that as PGPASSWORD, so a subscription's
 *   connection string, which can show up in logs, need not hold it. */
#pragma once

#include "harness/clients/sql.h"
#include "harness/servers/template.h"
#include "harness/system/log_file.h"
#include "harness/system/process.h"

struct server {
    struct loop *loop;
    const struct cluster_template *template;
    char *name;
    char *data;
    struct log_file *log;
    int port_fd;
    uint16_t port;
    struct process process;
    struct sql *monitor; /* the harness's own connection, opened on demand */
};

/* Creates the server in `directory` and launches it; server_wait_until_ready comes next. `settings`
 * holds names and values in turn, and may be NULL. */
struct server *server_new(struct loop *loop, const struct cluster_template *template,
                          const char *directory, const char *name, const GPtrArray *settings,
                          GError **error);

/* Stops it at once. Its files stay. */
void server_free(struct server *server);

bool server_wait_until_ready(struct server *server, int64_t deadline_us, GError **error);

enum shutdown_mode { SHUTDOWN_FAST, SHUTDOWN_IMMEDIATE };

/* Stops the server, and starts it again. */
bool server_restart(struct server *server, enum shutdown_mode mode, int64_t deadline_us,
                    GError **error);

/* How to connect as the superuser. The strings are borrowed. */
struct login server_login(const struct server *server);

/* Runs a query of the harness's own. `parameters` ends with NULL, or is NULL. */
PGresult *server_query(struct server *server, const char *text, const char *const *parameters,
                       GError **error);

/* Whether a query's one value is true. An error is false, and is kept in `error` if it is the
 * first. */
bool server_affirms(struct server *server, const char *text, const char *const *parameters,
                    GError **error);

/* Whether `name` can be a setting's. */
bool is_setting_name(const char *name);
