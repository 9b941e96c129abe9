#include "harness/verify/system/writer.h"

#include "base/terminal.h"
#include "base/units.h"
#include "decoder/events/scalars.h"
#include "harness/verify/model/settings/placeholders.h"
#include "harness/verify/system/tables.h"

static unsigned line_of_error(const struct script_statement *statement, const char *text,
                              const PGresult *result)
{
    const char *position = PQresultErrorField(result, PG_DIAG_STATEMENT_POSITION);
    unsigned line = statement->line;
    for (guint64 left = position ? g_ascii_strtoull(position, NULL, 10) : 0; left > 1 && *text;
         left--, text = g_utf8_next_char(text))
        line += *text == '\n';
    return line;
}

/* Lost connections, a full disk and a server's own trouble are nobody's mistake in SQL. */
static bool is_mistake(const char *code)
{
    static const char *const troubles[] = { "08", "53", "57", "58", "XX", NULL };
    return !g_strv_contains(troubles, (char[]){ code[0], code[1], '\0' });
}

static void report_failure(const struct script_statement *statement, const char *text,
                           const PGresult *result, bool is_users, GError **error)
{
    const char *message = result ? PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) : NULL;
    const char *hint = result ? PQresultErrorField(result, PG_DIAG_MESSAGE_HINT) : NULL;
    bool is_theirs = is_users && (!result || is_mistake(sql_error_code(result)));
    set_error(error, is_theirs ? STATUS_BAD_INPUT : STATUS_NO_VERDICT, "%s:%u: %s%s%s",
              statement->origin, result ? line_of_error(statement, text, result) : statement->line,
              !result   ? "this statement does not finish; does it wait for the other session?"
              : message ? message
                        : "the connection to the server was lost",
              hint ? "\nHint: " : "", hint ? hint : "");
}

/* A consumer that reads slowly holds the decoding up, and then the wait is given up. */
static bool let_decoding_catch_up(const struct writer *writer, GError **error)
{
    if (!writer_pass_time(writer, &(uint64_t){ 0 }, error))
        return false;
    server_await(writer->servers->publisher,
                 "select coalesce(bool_and(sent_lsn >= pg_current_wal_flush_lsn()), true)"
                 " from pg_stat_replication join pg_replication_slots on pid = active_pid"
                 " where database = current_database()",
                 NULL, deadline_in(DECODING_US));
    return true;
}

/* Returns how many tokens a placeholder stands for. */
static uint64_t tokens_asked_for(const struct writer *writer, const char *name)
{
    uint64_t count = g_str_equal(name, "token") || g_str_equal(name, "token-overwritten");
    if (g_str_equal(name, "token*large"))
        count = writer->servers->context->settings->large_rows;
    else if (g_str_equal(name, "token*batch"))
        count = PAST_BATCH_ROWS;
    else if (g_str_has_prefix(name, "token*"))
        parse_count(name + strlen("token*"), &count);
    return MIN(count, TOKENS_MAX - writer->recorder->tokens);
}

/* Appends `text` with new tokens in place of its placeholders. */
static GString *fill(GString *out, const struct writer *writer, const char *text, const char *part,
                     unsigned line)
{
    bool is_builtin = writer->servers->context->workload->is_builtin;
    struct fact written = { .part = part,
                            .value = line,
                            .other = is_builtin ? g_str_hash(text) : 0 };
    const char *rest = text;
    for (struct placeholder found; placeholder_find(text, rest, &found); rest = found.end) {
        uint64_t count = tokens_asked_for(writer, found.name);
        g_string_append_len(out, rest, (count ? found.start : found.end) - rest);
        for (; rest < found.start; rest++)
            written.value += *rest == '\n';
        written.flags |= g_str_equal(found.name, "token-overwritten") ? FLAG_OVERWRITTEN : 0;
        for (uint64_t i = 0; i < count; i++) {
            written.flags |= is_builtin && (g_str_equal(found.name, "token*batch") ||
                                            g_str_equal(found.name, "token*large"))
                                 ? FLAG_COMMITTED
                                 : 0;
            g_string_append(g_string_append(out, i ? "," : ""),
                            record_new_token(writer->recorder, written).text);
            written.flags = g_str_equal(part, HARNESS_WRITES) ? FLAG_MAYBE_UNPUBLISHED : 0;
        }
    }
    return g_string_append(out, rest);
}

/* Every trial runs the schema, and workers inherit what has been said. */
static void note_excused(const struct script_statement *statement, const PGresult *result)
{
    static bool has_said;
    if (has_said ||
        statement_matches(statement, "drop\\b|alter\\b.*\\bdrop\\b|set\\s+transaction_"))
        return;
    has_said = true;
    print_note("%s:%u: %s. Owners, grants and policies that cannot apply here are left out.",
               statement->origin, statement->line,
               PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
}

static PGresult *run_on(struct sql *sql, const char *text)
{
    sql_send(sql, text, NULL);
    return sql_await(sql, step_deadline());
}

/* Returns a result without an error if the statement fails in a way that it may. */
static PGresult *run_with_excuses(struct sql *sql, const struct script_statement *statement,
                                  const char *text)
{
    bool is_in_transaction = PQtransactionStatus(sql->pg) == PQTRANS_INTRANS;
    if (is_in_transaction)
        PQclear(run_on(sql, "savepoint walfault"));
    PGresult *result = run_on(sql, text);
    const char *code = result ? sql_error_code(result) : NULL;
    if (!code || !strstr(statement->excuses, code))
        return result;
    note_excused(statement, result);
    PQclear(result);
    return run_on(sql, is_in_transaction ? "rollback to walfault" : "");
}

/* Returns its connection, or NULL if it failed. */
static struct sql *run_text(const struct writer *writer, const struct script_statement *statement,
                            const char *text, const char *rows, GError **error)
{
    struct sql *sql = writer->elsewhere
                          ? writer->elsewhere
                          : servers_session(writer->servers, statement->session, error);
    if (!sql)
        return NULL;
    sql->copy_data = rows;
    g_autoptr(PGresult) result =
        statement->excuses ? run_with_excuses(sql, statement, text) : run_on(sql, text);
    sql->copy_data = NULL;
    if (result && !sql_error_code(result))
        return sql;
    report_failure(statement, text, result, !writer->servers->context->workload->is_builtin, error);
    return NULL;
}

static bool run_script(const struct writer *writer, const GPtrArray *script, const char *part,
                       unsigned *transactions, GError **error)
{
    for (guint i = 0; i < script->len; i++) {
        const struct script_statement *statement = script->pdata[i];
        bool is_sync = !statement->text;
        if (is_sync && !let_decoding_catch_up(writer, error))
            return false;
        if (is_sync)
            continue;
        g_autoptr(GString) text =
            fill(g_string_new(NULL), writer, statement->text, part, statement->line);
        g_autoptr(GString) rows =
            statement->copy_data
                ? fill(g_string_new(NULL), writer, statement->copy_data, part, statement->line + 1)
                : NULL;
        const struct sql *sql =
            run_text(writer, statement, text->str, rows ? rows->str : NULL, error);
        if (!sql)
            return false;
        if (transactions && PQtransactionStatus(sql->pg) == PQTRANS_IDLE)
            *transactions += !statement_matches(statement, "select|set|\\w+\\s+prepared");
    }
    return true;
}

bool writer_run(const struct writer *writer, const GPtrArray *script, const char *part,
                GError **error)
{
    return run_script(writer, script, part, NULL, error);
}

char *writer_fill(const struct writer *writer, const GPtrArray *script)
{
    const struct script_statement *statement = script->pdata[0];
    return g_string_free(
        fill(g_string_new(NULL), writer, statement->text, HARNESS_WRITES, statement->line), false);
}

bool writer_repeat(const struct writer *writer, const GPtrArray *script, const char *part,
                   unsigned count, GError **error)
{
    const struct script_statement *statement = script->pdata[0];
    /* The consumer may hold a lock while it waits for a reply that waits for this. */
    g_autoptr(GString) text =
        g_string_new(g_str_equal(part, HARNESS_WRITES) ? "set local lock_timeout = 100;" : NULL);
    unsigned first = writer->recorder->tokens;
    g_assert(statement->session == 0);
    for (unsigned i = 0; i < count; i++)
        g_string_append_c(fill(text, writer, statement->text, part, statement->line), ';');
    if (run_text(writer, statement, text->str, NULL, error))
        return true;
    RECORD(writer->recorder, FACT_NOT_WRITTEN, .token = first,
           .count = writer->recorder->tokens - first);
    return false;
}

static bool create_publication(const struct writer *writer, GError **error)
{
    return server_run_generated(
        writer->servers->publisher,
        "select format('create publication %I ', $1::text) || coalesce('for table ' ||"
        "  string_agg(format('%I.%I', nspname, relname), ', '), 'for all tables')"
        " from pg_class join pg_namespace n on n.oid = relnamespace"
        " where " OWN_SCHEMA " and relkind in ('r', 'p') and not relispartition"
        " and relpersistence = 'p' and relname <> '" UNPUBLISHED_TABLE "'"
        " having not exists (select from pg_publication where pubname = $1)",
        (const char *[]){ writer->servers->publication, NULL }, error);
}

bool writer_create_tables(const struct writer *writer, const GPtrArray *parts, GError **error)
{
    if (writer->servers->publisher_tables.are_there)
        return true;
    if (!writer_run(writer, writer->servers->context->workload->tables, EXISTING_ROWS, error))
        return false;
    /* A dumped schema empties the search path. */
    if (writer->servers->context->settings->schema)
        servers_close_sessions(writer->servers);
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        if (part->advice == ADVICE_SETTINGS)
            servers_note_other_settings(writer->servers);
        if (!writer_run(writer, part->tables, EXISTING_ROWS, error))
            return false;
    }
    if (!create_publication(writer, error))
        return false;
    if (writer->servers->needs_usual_tables)
        kept_tables_note(&writer->servers->publisher_tables, writer->servers->publisher);
    return true;
}

bool writer_prepare_parts(const struct writer *writer, const GPtrArray *parts, GError **error)
{
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        if (!writer_run(writer, part->before, part->name, error))
            return false;
    }
    return true;
}

/* If the standby lacked the slot, a consumer could stop after the failover and still pass. */
static bool is_on_standby(const struct servers *servers, const char *slot, GError **error)
{
    return server_affirms(
               servers->standby,
               "select synced and not temporary from pg_replication_slots where slot_name = $1",
               (const char *[]){ slot, NULL }, NULL) ||
           no_verdict(error, "the slot could not be synchronised to the standby");
}

bool writer_create_slot(const struct writer *writer, const char *slot, const char *plugin,
                        GError **error)
{
    struct servers *servers = writer->servers;
    bool fails_over = servers->standby && servers->publisher->major >= SLOT_SYNC_MAJOR;
    g_autofree char *text = g_strdup_printf("select pg_create_logical_replication_slot($1, $2%s)",
                                            fails_over ? ", failover => true" : "");
    return server_execute(servers->publisher, text, (const char *[]){ slot, plugin, NULL },
                          error) &&
           (!fails_over ||
            (servers_sync_slots(servers, error) && is_on_standby(servers, slot, error)));
}

static bool query_lsn(const struct writer *writer, const char *text, uint64_t *lsn, GError **error)
{
    g_autoptr(PGresult) result = server_query(writer->servers->publisher, text, NULL, error);
    return result && lsn_parse(PQgetvalue(result, 0, 0), lsn);
}

bool writer_record_end(const struct writer *writer, const char *part, unsigned transactions,
                       GError **error)
{
    uint64_t lsn = 0;
    if (query_lsn(writer, "select pg_current_wal_flush_lsn()", &lsn, error))
        RECORD(writer->recorder, FACT_WORKLOAD_END, .part = part, .lsn = lsn,
               .value = transactions);
    return lsn != 0;
}

bool writer_run_part(const struct writer *writer, const struct part *part, GError **error)
{
    uint64_t lsn = 0;
    unsigned transactions = 0;
    if (!query_lsn(writer, "select pg_current_wal_insert_lsn()", &lsn, error))
        return false;
    RECORD(writer->recorder, FACT_PART_BEGAN, .part = part->name, .lsn = lsn);
    return run_script(writer, part->script, part->name, &transactions, error) &&
           writer_record_end(writer, part->name, transactions, error);
}

bool writer_pass_time(const struct writer *writer, uint64_t *lsn, GError **error)
{
    /* Only a transaction that has written something waits for its commit to be flushed. */
    return query_lsn(writer,
                     "create temporary table walfault_tick () on commit drop;"
                     "select pg_current_wal_insert_lsn()",
                     lsn, error);
}
