#include "harness/verify/system/tables.h"

#define TABLES                                                                                     \
    " from pg_class c join pg_namespace n on n.oid = relnamespace,"                                \
    "  format('%I.%I', nspname, relname) as name,"                                                 \
    "  lateral (select string_agg(quote_ident(attname), ', ' order by attnum) as columns"          \
    "           from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped"      \
    "           and attgenerated = '') a"                                                          \
    " where " OWN_SCHEMA

/* The built-in workload pads its large rows with x, which need not be sent or kept. */
char *tables_query(struct server *server, const char *publication, GError **error)
{
    g_autoptr(PGresult) result = server_query(
        server,
        "select coalesce(string_agg(format('select %L, %L::boolean,"
        "    replace(row(%s)::text, repeat(''x'', 1000), ''[1000 x]'') from %s %s',"
        "    concat_ws('.', nullif(nspname, 'public'), relname),"
        "    exists (select from pg_index where indrelid = c.oid and indisunique), columns,"
        "    case relkind when 'r' then 'only' end, name), ' union all '),"
        "  'select 1, 2, 3 where false')" TABLES
        " and case when $1 = '' then relkind = 'r' else (nspname, relname) in"
        "  (select schemaname, tablename from pg_publication_tables where pubname = $1) end",
        (const char *[]){ publication ? publication : "", NULL }, error);
    return result ? g_strdup(PQgetvalue(result, 0, 0)) : NULL;
}

char *tables_query_from(const char *query)
{
    size_t size = strlen(query);
    while (size && strchr("; \t\n", query[size - 1]))
        size--;
    return g_strdup_printf("select 'the query', true, compared::text from (%.*s\n) compared",
                           (int)size, query);
}

PGresult *tables_read(struct server *server, const char *query, GError **error)
{
    g_autofree char *text = g_strconcat(ONE_SPELLING "set local lock_timeout = 20;", query, NULL);
    return server_query(server, text, NULL, error);
}

/* Returns one text of statements that insert all the server's rows. */
static char *dump_rows(struct server *server, GError **error)
{
    g_autoptr(PGresult) query = server_query(
        server,
        "select string_agg(format($$select format('insert into %%1$s (%%2$s) overriding system"
        "    value select %%2$s from unnest(%%3$L::%%1$s[]);', %L, %L, array_agg(t.*))"
        "    from only %s t having count(*) > 0$$, name, columns, name), ' union all ')" TABLES
        " and relkind = 'r' and columns is not null",
        NULL, error);
    g_autoptr(PGresult) inserts =
        query ? tables_read(server,
                            *PQgetvalue(query, 0, 0) ? PQgetvalue(query, 0, 0) : "select ''", error)
              : NULL;
    GString *text = g_string_new(NULL);
    for (int row = 0; inserts && row < PQntuples(inserts); row++)
        g_string_append(text, PQgetvalue(inserts, row, 0));
    return g_string_free(text, !inserts);
}

/* A schema's own rows cannot be trusted to come out equal twice: a default may be random. */
bool tables_copy(struct server *from, struct server *to, GError **error)
{
    g_autofree char *inserts = from ? dump_rows(from, error) : g_strdup("");
    g_autoptr(PGresult) emptying =
        inserts ? server_query(to,
                               "select case when current_setting('is_superuser')::boolean"
                               "  then 'set local session_replication_role = replica;' end,"
                               " string_agg(format('delete from only %s;', name), '')" TABLES
                               " and relkind = 'r'",
                               NULL, error)
                : NULL;
    if (!emptying)
        return false;
    g_autofree char *text = g_strconcat(ONE_SPELLING, PQgetvalue(emptying, 0, 0),
                                        PQgetvalue(emptying, 0, 1), inserts, NULL);
    return server_execute(to, text, NULL, error);
}

PGresult *tables_find_triggers(struct server *server, GError **error)
{
    /* The two lowest bits of tgtype are those of BEFORE and FOR EACH ROW. */
    return server_query(
        server,
        "select concat_ws('.', nullif(nspname, 'public'), relname),"
        "  format('%I on %s', tgname, tgrelid::regclass), tgenabled = 'A'"
        " from pg_trigger join pg_proc p on p.oid = tgfoid,"
        "  pg_class c join pg_namespace n on n.oid = relnamespace"
        " where not tgisinternal and relkind = 'r' and " OWN_SCHEMA " and (tgenabled = 'A' or"
        "  tgenabled = 'O' and current_setting('session_replication_role') <> 'replica')"
        " and (tgrelid = c.oid and tgtype & 3 = 3 or lower(relname) in ("
        "  select lower(found[1]) from regexp_matches(prosrc,"
        "    '(?:into|update|delete\\s+from)\\s+(?:\\S+\\.)?\"?(\\w+)', 'gi') found))"
        " order by 1, 2",
        NULL, error);
}

bool tables_hold(struct server *server, const char *table, const char *token)
{
    g_autofree char *query = tables_query(server, NULL, NULL);
    g_autoptr(PGresult) rows = query ? tables_read(server, query, NULL) : NULL;
    for (int i = 0; rows && i < PQntuples(rows); i++) {
        if ((!table || g_str_equal(PQgetvalue(rows, i, COLUMN_TABLE), table)) &&
            strstr(PQgetvalue(rows, i, COLUMN_ROW), token))
            return true;
    }
    return false;
}
