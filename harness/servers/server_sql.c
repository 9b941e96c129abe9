/* The harness's own queries, on a server's monitor connection. */
#include "harness/servers/server.h"

#include "base/units.h"

#include <string.h>

static int64_t soon(void)
{
    return deadline_in(SECONDS(30));
}

static struct sql *monitor_of(struct server *server, GError **error)
{
    /* A scenario may have ended the connection, as when it terminates every backend. */
    if (server->monitor && !sql_is_usable(server->monitor))
        g_clear_pointer(&server->monitor, sql_free);
    if (!server->monitor)
        server->monitor = sql_connect(server->loop, &server->login, soon(), error);
    return server->monitor;
}

PGresult *server_query(struct server *server, const char *text, const char *const *parameters,
                       GError **error)
{
    struct sql *sql = monitor_of(server, error);
    return sql ? sql_query(sql, text, parameters, soon(), error) : NULL;
}

bool server_execute(struct server *server, const char *text, const char *const *parameters,
                    GError **error)
{
    g_autoptr(PGresult) result = server_query(server, text, parameters, error);
    return result != NULL;
}

bool server_run_generated(struct server *server, const char *query, const char *const *parameters,
                          GError **error)
{
    struct sql *sql = monitor_of(server, error);
    return sql && sql_run_generated(sql, query, parameters, deadline_in(SECONDS(120)), error);
}

bool server_affirms(struct server *server, const char *text, const char *const *parameters,
                    GError **error)
{
    g_autoptr(PGresult) result =
        server_query(server, text, parameters, error && *error ? NULL : error);
    return result && PQntuples(result) == 1 && strcmp(PQgetvalue(result, 0, 0), "t") == 0;
}

struct server *server_followed(struct server *server)
{
    return server->primary && server_affirms(server, "select pg_is_in_recovery()", NULL, NULL)
               ? server->primary
               : NULL;
}

int64_t server_sender_timeout(struct server *server)
{
    g_autoptr(PGresult) result = server_query(
        server, "select setting || unit from pg_settings where name = 'wal_sender_timeout'", NULL,
        NULL);
    int64_t timeout_us = SENDER_TIMEOUT_UNKNOWN;
    if (result)
        parse_duration(PQgetvalue(result, 0, 0), &timeout_us);
    return timeout_us;
}
