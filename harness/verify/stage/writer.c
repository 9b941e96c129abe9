#include "harness/verify/stage/writer.h"

#include "decoder/events/scalars.h"
#include "harness/verify/stage/tables.h"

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

static bool report_failure(const struct script_statement *statement, const char *text,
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
    return false;
}

static bool is_decoded(void *publisher)
{
    return server_affirms(publisher,
                          "select coalesce(bool_and(sent_lsn >= pg_current_wal_flush_lsn()), true)"
                          " from pg_stat_replication join pg_replication_slots on pid = active_pid"
                          " where database = current_database()",
                          NULL, NULL);
}

/* A consumer that reads slowly holds the decoding up, and then the wait is given up. */
static bool let_decoding_catch_up(struct writer *writer, GError **error)
{
    struct server *publisher = writer->rig->publisher;
    if (!writer_pass_time(writer, &(uint64_t){ 0 }, error))
        return false;
    loop_poll(publisher->loop, is_decoded, publisher, deadline_in(SECONDS(2)));
    return true;
}

static bool run_statement(struct writer *writer, const struct script_statement *statement,
                          const char *pattern, struct stretch *stretch, GError **error)
{
    struct sql *sql =
        writer->elsewhere ? writer->elsewhere : rig_session(writer->rig, statement->session, error);
    if (!sql)
        return false;
    g_autofree char *text = ledger_fill(writer->ledger, stretch, pattern, statement->line);
    g_autofree char *rows =
        statement->copy_data
            ? ledger_fill(writer->ledger, stretch, statement->copy_data, statement->line + 1)
            : NULL;
    sql->copy_data = rows;
    sql_send(sql, text, NULL);
    g_autoptr(PGresult) result = sql_await(sql, rig_deadline());
    sql->copy_data = NULL;
    if (!result || sql_error_code(result))
        return report_failure(statement, text, result, !writer->rig->exam->workload->is_builtin,
                              error);
    bool ends_transaction = PQtransactionStatus(sql->pg) == PQTRANS_IDLE &&
                            !statement_matches(statement, "select|set|\\w+\\s+prepared");
    writer->transactions += stretch->part && writer->ledger->has_slot && ends_transaction;
    return true;
}

bool writer_run(struct writer *writer, const GPtrArray *script, struct stretch *stretch,
                GError **error)
{
    for (guint i = 0; i < script->len; i++) {
        const struct script_statement *statement = script->pdata[i];
        if (!(statement->text ? run_statement(writer, statement, statement->text, stretch, error)
                              : let_decoding_catch_up(writer, error)))
            return false;
    }
    return true;
}

bool writer_repeat(struct writer *writer, const GPtrArray *script, struct stretch *stretch,
                   unsigned count, GError **error)
{
    struct script_statement statement = *(struct script_statement *)script->pdata[0];
    statement.session = 0;
    /* The consumer may hold a lock while it waits for a reply that waits for this. */
    g_autoptr(GString) text =
        g_string_new(stretch == &writer->ledger->extras ? "set local lock_timeout = 100;" : NULL);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(text, "%s;", statement.text);
    unsigned first = writer->ledger->changes->len;
    bool is_written = run_statement(writer, &statement, text->str, stretch, error);
    unsigned tokens = writer->ledger->changes->len - first;
    for (unsigned i = 0; i < tokens; i++) {
        struct change *change = ledger_change(writer->ledger, first + i);
        change->may_be_unpublished = (uint64_t)i * count % tokens != 0;
        change->fate = is_written ? change->fate : FATE_ABORTED;
    }
    return is_written;
}

static bool create_publication(struct writer *writer, GError **error)
{
    return server_run_generated(
        writer->rig->publisher,
        "select format('create publication %I ', $1::text) || coalesce('for table ' ||"
        "  string_agg(format('%I.%I', nspname, relname), ', '), 'for all tables')"
        " from pg_class join pg_namespace n on n.oid = relnamespace"
        " where " OWN_SCHEMA " and relkind in ('r', 'p') and not relispartition"
        " and relpersistence = 'p' and relname <> '" UNPUBLISHED_TABLE "'"
        " having not exists (select from pg_publication where pubname = $1)",
        (const char *[]){ writer->rig->exam->settings->publication, NULL }, error);
}

bool writer_create_tables(struct writer *writer, GError **error)
{
    struct ledger *ledger = writer->ledger;
    if (!writer_run(writer, writer->rig->exam->workload->tables, &ledger->existing, error))
        return false;
    /* A dumped schema empties the search path. */
    if (writer->rig->exam->settings->schema)
        g_clear_pointer(&writer->rig->sessions[0], sql_free);
    for (guint i = 0; i < ledger->parts->len; i++) {
        struct stretch *stretch = ledger->parts->pdata[i];
        if (!writer_run(writer, stretch->part->before, stretch, error))
            return false;
    }
    return create_publication(writer, error);
}

/* Without it, the consumer would be let off for stopping after the failover. */
static bool is_on_standby(const struct rig *rig, const char *slot, GError **error)
{
    return server_affirms(
               rig->standby,
               "select synced and not temporary from pg_replication_slots where slot_name = $1",
               (const char *[]){ slot, NULL }, NULL) ||
           no_verdict(error, "the slot could not be synchronised to the standby");
}

bool writer_create_slot(struct writer *writer, const char *slot, const char *plugin, GError **error)
{
    struct rig *rig = writer->rig;
    bool fails_over = rig->standby && rig->publisher->major >= SLOT_SYNC_MAJOR;
    g_autofree char *text = g_strdup_printf("select pg_create_logical_replication_slot($1, $2%s)",
                                            fails_over ? ", failover => true" : "");
    return server_execute(rig->publisher, text, (const char *[]){ slot, plugin, NULL }, error) &&
           (!fails_over || (rig_sync_slots(rig, error) && is_on_standby(rig, slot, error)));
}

static bool query_lsn(const struct writer *writer, const char *text, uint64_t *lsn, GError **error)
{
    g_autoptr(PGresult) result = server_query(writer->rig->publisher, text, NULL, error);
    return result && lsn_parse(PQgetvalue(result, 0, 0), lsn);
}

bool writer_find_end(struct writer *writer, uint64_t *lsn, GError **error)
{
    return query_lsn(writer, "select pg_current_wal_flush_lsn()", lsn, error);
}

bool writer_run_part(struct writer *writer, struct stretch *stretch, GError **error)
{
    return query_lsn(writer, "select pg_current_wal_insert_lsn()", &stretch->start, error) &&
           writer_run(writer, stretch->part->script, stretch, error) &&
           writer_find_end(writer, &stretch->end, error);
}

bool writer_pass_time(struct writer *writer, uint64_t *lsn, GError **error)
{
    /* Only a transaction that has written something waits for its commit to be flushed. */
    return query_lsn(writer,
                     "create temporary table walfault_tick () on commit drop;"
                     "select pg_current_wal_insert_lsn()",
                     lsn, error);
}
