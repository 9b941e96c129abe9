#include "harness/clients/sql.h"

#include <string.h>

/* Notices are in the server's log, where a scenario can look for them. */
static void ignore_notice(void *context G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

void conninfo_append(GString *conninfo, const char *keyword, const char *value)
{
    if (!value)
        return;
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "'", "\\'", 0);
    const char *quote = !*value || strpbrk(value, " \t\n\r\f\v\\'") ? "'" : "";
    g_string_append_printf(conninfo, "%s%s=%s%s%s", conninfo->len ? " " : "", keyword, quote,
                           escaped->str, quote);
}

GString *conninfo_parse(const char *dsn, GError **error)
{
    bool is_database_name = !strchr(dsn, '=') && !strstr(dsn, "://");
    char *complaint = NULL;
    PQconninfoOption *options = PQconninfoParse(is_database_name ? "" : dsn, &complaint);
    if (!options) {
        /* libpq's complaint quotes the text. */
        bool can_quote = complaint && !g_regex_match_simple("(?i)pass|pwd|@", dsn, G_REGEX_RAW, 0);
        set_error(error, STATUS_BAD_INPUT,
                  "the DSN is no connection string or URI that libpq takes%s%s",
                  can_quote ? ": " : "", can_quote ? g_strchomp(complaint) : "");
        PQfreemem(complaint);
        return NULL;
    }
    GString *conninfo = g_string_new(NULL);
    for (const PQconninfoOption *option = options; option->keyword; option++)
        conninfo_append(conninfo, option->keyword, option->val);
    PQconninfoFree(options);
    conninfo_append(conninfo, "dbname", is_database_name && *dsn ? dsn : NULL);
    return conninfo;
}

struct sql *sql_connect(struct loop *loop, const struct login *login, int64_t deadline_us,
                        GError **error)
{
    g_autoptr(GString) conninfo = g_string_new(NULL);
    const struct route *route = login->route;
    if (route && route->port == login->port && g_str_equal(route->host, login->host)) {
        g_string_append(conninfo, route->conninfo);
    } else {
        g_string_printf(conninfo, "sslmode=disable gssencmode=disable port=%u", login->port);
        conninfo_append(conninfo, "host", login->host);
    }
    conninfo_append(conninfo, "user", login->user);
    conninfo_append(conninfo, "password", login->password);
    conninfo_append(conninfo, "dbname", login->database);
    conninfo_append(conninfo, "application_name", login->application);
    conninfo_append(conninfo, "replication", login->replication ? "database" : "false");
    return sql_connect_dsn(loop, conninfo->str, deadline_us, error);
}

static PGconn *start_connecting(const char *dsn)
{
    PGconn *pg = PQconnectStartParams((const char *[]){ "dbname", "client_encoding", NULL },
                                      (const char *[]){ dsn, "UTF8", NULL }, true);
    PQsetNoticeProcessor(pg, ignore_notice, NULL);
    PQsetErrorVerbosity(pg, PQERRORS_VERBOSE); /* only then is a refusal's SQLSTATE given */
    return pg;
}

struct sql *sql_connect_dsn(struct loop *loop, const char *dsn, int64_t deadline_us, GError **error)
{
    g_autoptr(Sql) sql = g_new(struct sql, 1);
    *sql = (struct sql){ .loop = loop, .pg = start_connecting(dsn) };
    PostgresPollingStatusType status = PGRES_POLLING_WRITING;
    while (PQstatus(sql->pg) != CONNECTION_BAD && status != PGRES_POLLING_FAILED) {
        if (status == PGRES_POLLING_OK) {
            PQsetErrorVerbosity(sql->pg, PQERRORS_DEFAULT);
            PQsetnonblocking(sql->pg, true);
            return g_steal_pointer(&sql);
        }
        short wanted = status == PGRES_POLLING_READING ? EV_READ : EV_WRITE;
        if (!loop_wait_for_fd(loop, PQsocket(sql->pg), wanted, deadline_us)) {
            set_error(error, STATUS_FAILED, "the server did not accept the connection in time");
            return NULL;
        }
        status = PQconnectPoll(sql->pg);
    }
    g_autofree char *message = g_strchomp(g_strdup(PQerrorMessage(sql->pg)));
    set_error(error, STATUS_FAILED, "%s", message);
    return NULL;
}

void sql_free(struct sql *sql)
{
    if (!sql)
        return;
    PQclear(sql->found);
    PQfinish(sql->pg);
    g_free(sql);
}

bool sql_is_usable(struct sql *sql)
{
    /* The first read takes a server's parting message, and the second finds the close. */
    for (int i = 0; i < 2 && !sql->busy; i++)
        PQconsumeInput(sql->pg);
    return !sql->busy && PQstatus(sql->pg) == CONNECTION_OK;
}

bool sql_ran_out_of_memory(const struct sql *sql)
{
    /* An error of the server's starts with its severity. */
    return g_regex_match_simple("(?m)^(cannot allocate memory|out of memory)",
                                PQerrorMessage(sql->pg), G_REGEX_RAW, 0);
}

static int rank(const PGresult *result)
{
    if (!result)
        return 0;
    return sql_error_code(result) ? 3 : PQresultStatus(result) == PGRES_TUPLES_OK ? 2 : 1;
}

static void keep_result(struct sql *sql, PGresult *result)
{
    bool wins = rank(result) >= rank(sql->found) && !(sql->found && sql_error_code(sql->found));
    PQclear(wins ? sql->found : result);
    if (wins)
        sql->found = result;
}

/* The result takes the connection's last error message. */
static void keep_connection_error(struct sql *sql)
{
    keep_result(sql, PQmakeEmptyPGresult(sql->pg, PGRES_FATAL_ERROR));
}

void sql_send(struct sql *sql, const char *text, const char *const *parameters)
{
    sql->busy = true;
    int count = parameters ? (int)g_strv_length((char **)parameters) : 0;
    if (!(parameters ? PQsendQueryParams(sql->pg, text, count, NULL, parameters, NULL, NULL, 0)
                     : PQsendQuery(sql->pg, text)))
        keep_connection_error(sql);
}

/* Returns whether the copy has ended. */
static bool discard_copied_rows(PGconn *pg)
{
    int size = 0;
    for (char *row = NULL; (size = PQgetCopyData(pg, &row, true)) > 0;)
        PQfreemem(row);
    return size < 0;
}

static void send_copy_data(const struct sql *sql)
{
    if (sql->copy_data)
        PQputCopyData(sql->pg, sql->copy_data, (int)strlen(sql->copy_data));
    PQputCopyEnd(sql->pg, sql->copy_data ? NULL : "walfault has no data to copy in");
}

/* Takes the results that have arrived. Returns whether that was all of them. */
static bool take_results(struct sql *sql)
{
    while (!PQisBusy(sql->pg)) {
        PGresult *result = PQgetResult(sql->pg);
        if (!result)
            return true;
        ExecStatusType status = PQresultStatus(result);
        keep_result(sql, result);
        if (status == PGRES_COPY_BOTH)
            return true;
        if (status == PGRES_COPY_IN)
            send_copy_data(sql);
        if (status == PGRES_COPY_OUT && !discard_copied_rows(sql->pg))
            return false;
    }
    return false;
}

PGresult *sql_await(struct sql *sql, int64_t deadline_us)
{
    while (!take_results(sql)) {
        short wanted = PQflush(sql->pg) == 1 ? EV_READ | EV_WRITE : EV_READ;
        if (PQsocket(sql->pg) < 0)
            break;
        if (!loop_wait_for_fd(sql->loop, PQsocket(sql->pg), wanted, deadline_us))
            return NULL;
        if (!PQconsumeInput(sql->pg))
            break;
    }
    if (PQstatus(sql->pg) == CONNECTION_BAD || !sql->found)
        keep_connection_error(sql);
    sql->busy = false;
    return g_steal_pointer(&sql->found);
}

PGresult *sql_query(struct sql *sql, const char *text, const char *const *parameters,
                    int64_t deadline_us, GError **error)
{
    sql_send(sql, text, parameters);
    g_autoptr(PGresult) result = sql_await(sql, deadline_us);
    if (result && !sql_error_code(result))
        return g_steal_pointer(&result);
    g_autofree char *cause = result ? sql_error_text(result) : NULL;
    set_error(error, STATUS_FAILED, "%s", cause ? cause : "the server did not answer in time");
    return NULL;
}

bool sql_run_generated(struct sql *sql, const char *query, const char *const *parameters,
                       int64_t deadline_us, GError **error)
{
    g_autoptr(PGresult) rows = sql_query(sql, query, parameters, deadline_us, error);
    for (int row = 0; rows && row < PQntuples(rows); row++) {
        for (int column = 0; column < PQnfields(rows); column++) {
            if (PQgetisnull(rows, row, column))
                continue;
            g_autoptr(PGresult) result =
                sql_query(sql, PQgetvalue(rows, row, column), NULL, deadline_us, error);
            if (!result)
                return false;
        }
    }
    return rows != NULL;
}

const char *sql_error_code(const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE)
        return NULL;
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return code ? code : "08006";
}

char *sql_error_text(const PGresult *result)
{
    return g_strchomp(
        g_strdup_printf("%s %s", sql_error_code(result), PQresultErrorMessage(result)));
}
