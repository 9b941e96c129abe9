/* Applies each transaction to a second database exactly once, by storing its position with it. */
#include "pgoutput.h"

#include <err.h>
#include <inttypes.h>
#include <libpq-fe.h>
#include <string.h>

/* Changes no row for a transaction that is already applied. Its row lock also makes a new process
 * wait for a commit that the previous one left in flight. */
static const char claim_sql[] =
    "insert into progress values ($1, $2) on conflict (slot) do update "
    "set commit_lsn = excluded.commit_lsn where progress.commit_lsn < excluded.commit_lsn";

/* What the publisher's triggers and foreign keys did is in the stream, so it must not happen again.
 */
static const char as_replica_sql[] = "do $$ begin set session_replication_role = replica; "
                                     "exception when insufficient_privilege then raise warning "
                                     "'triggers will fire: %', sqlerrm; end $$";

static PGconn *target;
static GHashTable
    *identities; /* for each table, the result that lists its GENERATED ALWAYS columns */

/* Returns whether any row was changed or found. */
static bool run(const char *sql, unsigned count, const char *const *values)
{
    PGresult *result = PQexecParams(target, sql, (int)count, NULL, values, NULL, NULL, 0);
    if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK)
        errx(1, "%s", PQerrorMessage(target));
    bool changed = strcmp(PQcmdTuples(result), "0") != 0;
    PQclear(result);
    return changed;
}

static void append_name(GString *sql, const char *before, const char *name)
{
    char *quoted = PQescapeIdentifier(target, name, strlen(name));
    if (!quoted)
        errx(1, "%s", PQerrorMessage(target));
    g_string_append_printf(sql, "%s%s", before, quoted);
    PQfreemem(quoted);
}

/* Appends "(a, b) BETWEEN ($1, $2)". */
static void append_row(GString *sql, GPtrArray *values, const GArray *row, const char *between)
{
    for (unsigned i = 0; i < row->len; i++)
        append_name(sql, i ? ", " : " (", g_array_index(row, struct column, i).name);
    g_string_append_printf(sql, ") %s", between);
    for (unsigned i = 0; i < row->len; i++) {
        g_ptr_array_add(values, (char *)g_array_index(row, struct column, i).value);
        g_string_append_printf(sql, "%s$%u", i ? ", " : " (", values->len);
    }
    g_string_append(sql, ")");
}

/* Matches a single row, also among equal rows of a table without a key. */
static void append_where(GString *sql, GPtrArray *values, const char *table, const GArray *row)
{
    g_autoptr(GString) match = g_string_new("true");
    for (unsigned i = 0; i < row->len; i++) {
        const struct column *column = &g_array_index(row, struct column, i);
        if (!column->is_key)
            continue;
        append_name(match, " and ", column->name);
        if (column->value) {
            g_ptr_array_add(values, (char *)column->value);
            g_string_append_printf(match, " = $%u", values->len);
        } else {
            g_string_append(match, " is null");
        }
    }
    g_string_append_printf(sql, " where %s and ctid = (select ctid from %s where %s limit 1)",
                           match->str, table, match->str);
}

static bool is_always_generated(const char *table, const char *column)
{
    PGresult *names = g_hash_table_lookup(identities, table);
    if (!names) {
        names = PQexecParams(
            target,
            "select attname from pg_attribute where attrelid = $1::regclass and attidentity = 'a'",
            1, NULL, &table, NULL, NULL, 0);
        if (PQresultStatus(names) != PGRES_TUPLES_OK)
            errx(1, "%s", PQerrorMessage(target));
        g_hash_table_insert(identities, g_strdup(table), names);
    }
    for (int i = 0; i < PQntuples(names); i++) {
        if (strcmp(PQgetvalue(names, i, 0), column) == 0)
            return true;
    }
    return false;
}

/* No update may set an identity that is generated always, even to the value that it has. */
static void update(const char *table, const struct event *change)
{
    g_autoptr(GArray) key = g_array_copy(change->old->len ? change->old : change->new);
    g_autoptr(GArray) new = g_array_new(false, false, sizeof(struct column));
    for (unsigned i = 0; i < change->new->len; i++) {
        struct column column = g_array_index(change->new, struct column, i);
        column.is_key = is_always_generated(table, column.name);
        g_array_append_val(column.is_key ? key : new, column);
    }
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_string_printf(sql, new->len ? "update %s set" : "select from %s", table);
    if (new->len)
        append_row(sql, values, new, "= row");
    append_where(sql, values, table, key);
    if (!run(sql->str, values->len, (const char *const *)values->pdata) &&
        new->len < change->new->len)
        errx(1, "an update cannot give a row of %s another identity", table);
}

static void apply(const struct event *change)
{
    g_autoptr(GString) table = g_string_new(NULL);
    append_name(table, "", change->schema);
    append_name(table, ".", change->table);

    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    if (change->kind == INSERT) {
        g_string_printf(sql, "insert into %s", table->str);
        append_row(sql, values, change->new, "overriding system value values");
    } else if (change->kind == UPDATE) {
        update(table->str, change);
        return;
    } else if (change->kind == DELETE) {
        g_string_printf(sql, "delete from %s", table->str);
        append_where(sql, values, table->str, change->old);
    } else {
        g_string_printf(sql, "truncate %s", table->str);
    }
    run(sql->str, values->len, (const char *const *)values->pdata);
}

int main(void)
{
    target = PQconnectdb(setting("WALFAULT_SINK"));
    if (PQstatus(target) != CONNECTION_OK || PQsetClientEncoding(target, "UTF8") != 0)
        errx(1, "%s", PQerrorMessage(target));
    identities = g_hash_table_new(g_str_hash, g_str_equal);
    run(as_replica_sql, 0, NULL);
    run("create table if not exists progress (slot text primary key, commit_lsn numeric)", 0, NULL);

    struct stream *stream = stream_open();
    bool is_new = false;
    for (;;) {
        const struct event *event = stream_next(stream);
        if (event->kind == BEGIN) {
            g_autofree char *lsn = g_strdup_printf("%" PRIu64, event->commit_lsn);
            run("begin", 0, NULL);
            is_new = run(claim_sql, 2, (const char *[]){ setting("WALFAULT_SLOT"), lsn });
        } else if (event->kind == COMMIT) {
            run("commit", 0, NULL);
            stream_acknowledge(stream, event);
        } else if (is_new) {
            apply(event);
        }
    }
}
