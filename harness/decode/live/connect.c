#include "harness/decode/live/connect.h"

#include "base/terminal.h"
#include "decoder/events/scalars.h"
#include "harness/clients/feedback.h"
#include "harness/decode/live/start.h"
#include "harness/servers/versions.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define BYTES_ADVICE                                                                               \
    "To get past this value, add client_encoding=SQL_ASCII to the DSN. Text that is not UTF-8 is " \
    "then printed as hex."
#define WAL_LEVEL_ADVICE "run ALTER SYSTEM SET wal_level = logical; and restart the server"

/* The default styles, unless the client chose others, so that text and binary values agree. A
 * database without an encoding can hold bytes that would fail the check for UTF-8. */
static const char *const settings_query =
    "select pg_catalog.set_config(name, wanted, false) from pg_catalog.pg_settings join (values"
    " ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('bytea_output', 'hex'),"
    " ('extra_float_digits', '1')) as style (name, wanted) using (name) where source <> 'client';"
    "select pg_catalog.set_config('client_encoding', 'SQL_ASCII', false)"
    " where pg_catalog.current_setting('server_encoding') = 'SQL_ASCII';"
    "select pg_catalog.current_setting('wal_level'), setting from pg_catalog.pg_settings"
    " where name = 'wal_sender_timeout'";

/* Each is looked for in the SQLSTATE and the message together. */
static const struct {
    const char *sign;
    const char *advice;
} advice[] = {
    { "55006 ", "A slot serves one reader at a time. Stop the other one, or look at a copy made by "
                "pg_copy_logical_replication_slot()." },
    { "max_wal_senders (currently 0)", "Set wal_level = logical and max_wal_senders = 10 on the "
                                       "server, and restart it." },
    { "output_plugin_libraries", "Add the plugin to output_plugin_libraries on the server." },
    { "58P01 ", "Install the plugin on the server, or check its name." },
    { ":  publication \"", "A publication has to be older than the changes that are read through "
                           "it. Create it first, and then a new slot." },
    { "42501", "The role needs the REPLICATION attribute: ALTER ROLE ... REPLICATION;" },
    { "22P05 ", BYTES_ADVICE },
    { "22021 ", BYTES_ADVICE },
    { "53400 ", "Drop a slot that is no longer used, with pg_drop_replication_slot()." },
};

static char *with_advice(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++) {
        if (strstr(text, advice[i].sign))
            return g_strconcat(text, "\n", advice[i].advice, NULL);
    }
    return g_strdup(text);
}

char *explain_server_error(const PGresult *result)
{
    g_autofree char *text = sql_error_text(result);
    return with_advice(text);
}

static struct sql *connect_as(struct loop *loop, const struct slot_request *request,
                              const char *replication, GError **error)
{
    g_autoptr(GString) conninfo = conninfo_parse(request->dsn, error);
    if (!conninfo)
        return NULL;
    conninfo_append(conninfo, "fallback_application_name", "walfault");
    conninfo_append(conninfo, "replication", replication);
    g_autoptr(GError) cause = NULL;
    struct sql *sql = sql_connect_dsn(loop, conninfo->str, request_deadline(request), &cause);
    if (!sql) {
        g_autofree char *text = with_advice(cause->message);
        set_error(error, STATUS_NO_VERDICT, "cannot connect: %s", text);
    }
    return sql;
}

struct sql *connect_beside(struct loop *loop, const struct slot_request *request, GError **error)
{
    return connect_as(loop, request, "false", error);
}

/* The server refuses a name or an option with a code of these classes. */
static bool is_bad_usage(const char *code)
{
    return g_str_has_prefix(code, "22") || g_str_has_prefix(code, "426") ||
           g_str_has_prefix(code, "0A");
}

static PGresult *await_answer(struct sql *sql, int64_t deadline_us, GError **error)
{
    g_autoptr(PGresult) result = sql_await(sql, deadline_us);
    if (result && !sql_error_code(result))
        return g_steal_pointer(&result);
    g_autofree char *text = result ? explain_server_error(result) : NULL;
    set_error(error,
              result && is_bad_usage(sql_error_code(result)) ? STATUS_BAD_INPUT : STATUS_NO_VERDICT,
              "%s", text ? text : "the server did not answer within --timeout");
    return NULL;
}

static PGresult *ask(struct sql *sql, const struct slot_request *request, const char *text,
                     GError **error)
{
    sql_send(sql, text, NULL);
    return await_answer(sql, request_deadline(request), error);
}

/* Any other encoding in the DSN gives way to UTF-8, which is what JSON holds. */
static bool asks_for_bytes(const char *dsn)
{
    g_autoptr(GString) conninfo = conninfo_parse(dsn, NULL);
    return g_regex_match_simple("(?i)client_encoding=sql_ascii", conninfo->str, G_REGEX_RAW, 0);
}

static bool settle_settings(struct slot_stream *opened, const struct slot_request *request,
                            GError **error)
{
    g_autofree char *query =
        g_strconcat(asks_for_bytes(request->dsn) ? "set client_encoding = sql_ascii;" : "",
                    settings_query, NULL);
    g_autoptr(PGresult) result = ask(opened->sql, request, query, error);
    if (!result)
        return false;
    if (PQntuples(result) != 1)
        return no_verdict(error, "the server does not show its settings");
    opened->sender_timeout_us = 1000 * g_ascii_strtoll(PQgetvalue(result, 0, 1), NULL, 10);
    const char *level = PQgetvalue(result, 0, 0);
    int major = PQserverVersion(opened->sql->pg) / 10000;
    warn_if_untested(major);
    return wal_level_allows_slots(level, major) ||
           no_verdict(error,
                      "the server's wal_level is %s, and logical replication needs "
                      "logical; " WAL_LEVEL_ADVICE,
                      level);
}

/* Sets `*plugin` if the slot exists. */
static bool find_slot(struct sql *sql, const struct slot_request *request, char **plugin,
                      GError **error)
{
    g_autoptr(PGresult) slots =
        ask(sql, request,
            "select slot_name, plugin, database, database = pg_catalog.current_database()"
            " from pg_catalog.pg_replication_slots",
            error);
    int row = 0;
    while (row < PQntuples(slots) && strcmp(PQgetvalue(slots, row, 0), request->slot) != 0)
        row++;
    if (!slots)
        return false;
    if (row == PQntuples(slots))
        return request->create ||
               no_verdict(error, "replication slot \"%s\" does not exist; add --create to make it",
                          request->slot);
    *plugin = g_strdup(PQgetvalue(slots, row, 1));
    if (PQgetisnull(slots, row, 1))
        return no_verdict(error, "slot \"%s\" is physical; name a logical one", request->slot);
    if (*PQgetvalue(slots, row, 3) != 't')
        return no_verdict(error, "slot \"%s\" belongs to database \"%s\"; connect to that one",
                          request->slot, PQgetvalue(slots, row, 2));
    return !request->plugin || strcmp(request->plugin, *plugin) == 0 ||
           bad_input(error, "slot \"%s\" uses %s, not %s; leave --plugin out, or name a new slot",
                     request->slot, *plugin, request->plugin);
}

static struct command *plan_start(struct sql *sql, const struct slot_request *request,
                                  const char *plugin, GError **error)
{
    g_autoptr(PGresult) result =
        ask(sql, request, "select pubname from pg_catalog.pg_publication order by 1", error);
    g_autoptr(GPtrArray) publications = g_ptr_array_new();
    for (int row = 0; row < PQntuples(result); row++)
        g_ptr_array_add(publications, PQgetvalue(result, row, 0));
    if (request->publications && plugin_find(plugin) != &plugin_pgoutput)
        print_note("--publication does not apply to %s, which sends every table", plugin);
    return result ? start_command_new(request, plugin, publications, error) : NULL;
}

/* A server that waits for other transactions would not notice us leave, and make the slot later. */
static void cancel_command(struct sql *sql)
{
    PGcancel *cancel = PQgetCancel(sql->pg);
    char complaint[256];
    PQcancel(cancel, complaint, sizeof complaint);
    PQfreeCancel(cancel);
}

static bool create_slot(struct sql *sql, const char *slot, const char *plugin, GError **error)
{
    g_autoptr(GString) command = g_string_new("CREATE_REPLICATION_SLOT ");
    append_quoted(command, slot, '"');
    append_quoted(g_string_append(command, " LOGICAL "), plugin, '"');
    sql_send(sql, g_string_append(command, " NOEXPORT_SNAPSHOT")->str, NULL);
    if (!loop_wait_for_fd(sql->loop, PQsocket(sql->pg), EV_READ, deadline_in(SECONDS(2))) &&
        !sql->loop->interrupted_by)
        print_note("slot \"%s\" can be made once the open transactions have ended; waiting", slot);
    g_autoptr(PGresult) result = await_answer(sql, NEVER, error);
    if (sql->busy)
        cancel_command(sql);
    if (result)
        print_note("created slot \"%s\" for %s; it keeps WAL until you run "
                   "select pg_drop_replication_slot('%s')",
                   slot, plugin, slot);
    return result != NULL;
}

static bool start_stream(struct slot_stream *opened, const struct slot_request *request,
                         const struct command *start, GError **error)
{
    g_autoptr(PGresult) system = ask(opened->sql, request, "IDENTIFY_SYSTEM", error);
    if (!system)
        return false;
    opened->end_of_wal = lsn_of_span(span_of_text(PQgetvalue(system, 0, 2)));
    g_autofree char *command = command_format_start(start);
    g_autoptr(PGresult) started = ask(opened->sql, request, command, error);
    return started != NULL;
}

static void print_notice(void *context G_GNUC_UNUSED, const char *message)
{
    g_autofree char *text = g_strchomp(g_strdelimit(g_strdup(message), "\n", ' '));
    print_note("the server says: %s", text);
}

bool slot_stream_open(struct slot_stream *opened, struct loop *loop,
                      const struct slot_request *request, GError **error)
{
    g_autofree char *existing = NULL;
    *opened = (struct slot_stream){ .sql = connect_as(loop, request, "database", error) };
    if (!opened->sql || !settle_settings(opened, request, error) ||
        !find_slot(opened->sql, request, &existing, error))
        return false;
    PQsetNoticeProcessor(opened->sql->pg, print_notice, NULL);
    const char *plugin = existing ? existing : request->plugin ? request->plugin : "pgoutput";
    g_autoptr(Command) start = plan_start(opened->sql, request, plugin, error);
    if (!start || (!existing && !create_slot(opened->sql, request->slot, plugin, error)) ||
        !start_stream(opened, request, start, error))
        return false;
    opened->stream = stream_new_named(plugin);
    stream_follow_settings(opened->stream, opened->sql);
    return true;
}

/* Inside a transaction a walsender reads only when its output backs up, which the pauses between
 * these tests see to. */
static bool has_hung_up(void *fd)
{
    enum { READS_MAX = 64 };
    static char unwanted[1 << 16];
    ssize_t size = 1;
    for (int i = 0; i < READS_MAX && size > 0; i++)
        size = recv(*(int *)fd, unwanted, sizeof unwanted, MSG_DONTWAIT);
    return size == 0 || (size < 0 && errno != EAGAIN);
}

void slot_stream_close(struct slot_stream *opened)
{
    struct loop *loop = opened->sql ? opened->sql->loop : NULL;
    int fd =
        opened->sql && opened->stream && !opened->is_silent ? dup(PQsocket(opened->sql->pg)) : -1;
    g_clear_pointer(&opened->sql, sql_free);
    g_clear_pointer(&opened->stream, stream_free);
    if (fd < 0)
        return;
    loop_poll(loop, has_hung_up, &fd, deadline_in(SECONDS(3)));
    close(fd);
}
