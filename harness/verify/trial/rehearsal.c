#include "harness/verify/trial/rehearsal.h"

#include "harness/verify/stage/tables.h"
#include "harness/verify/stage/writer.h"

enum { CANDIDATES_MAX = 200, REPEATS = 3 };

#define TOKEN_PATTERN "'wf[a-z]{6}[0-9]{7}z'"

/* For each published table, an insert modelled on one of its rows that holds a token, with new
 * values in the columns that have to be unique. */
static const char model_inserts[] =
    "select format($f$select format('insert into %%s (%%s) overriding system value values (%%s)',"
    "    %L, %L, concat_ws(', ', %s)) from %s t where t::text ~ %L limit 1$f$,"
    "  name, string_agg(quote_ident(attname), ', '),"
    "  string_agg(case"
    "    when is_unique and atttypid = 'uuid'::regtype then quote_literal('gen_random_uuid()')"
    "    when is_unique and typcategory = 'N' then quote_literal("
    "      format('(select greatest(max(%I), 30000) + 1 from %s)', attname, name))"
    "    when is_unique and typcategory = 'S' then quote_literal(quote_literal('{token}'))"
    "    else format($v$regexp_replace(quote_nullable(%I::text), %L, '{token}', 'g')$v$, attname,"
    "                " TOKEN_PATTERN ") end, ', '),"
    "  name, " TOKEN_PATTERN ")"
    " from pg_publication_tables, format('%I.%I', schemaname, tablename) as name,"
    "  lateral (select attname, atttypid, typcategory,"
    "    exists (select from pg_index where indrelid = attrelid and indisunique"
    "            and attnum = any (indkey))"
    "    and not exists (select from pg_constraint where conrelid = attrelid and contype = 'f'"
    "                    and attnum = any (conkey)) as is_unique"
    "   from pg_attribute join pg_type t on t.oid = atttypid where attrelid = name::regclass"
    "   and attnum > 0 and not attisdropped and attgenerated = '') columns"
    " where pubname = $1 group by name order by name";

static void add_candidate(GPtrArray *candidates, const char *origin, unsigned line,
                          const char *text)
{
    GPtrArray *script = candidates->len < CANDIDATES_MAX ? script_parse(origin, text, NULL) : NULL;
    if (!script)
        return;
    g_ptr_array_add(candidates, script);
    for (guint i = 0; i < script->len; i++)
        ((struct script_statement *)script->pdata[i])->line = line;
}

static void add_users_statements(GPtrArray *candidates, const struct workload *workload,
                                 const char *pattern)
{
    for (guint i = 0; i < workload->parts->len; i++) {
        const GPtrArray *script = ((struct part *)workload->parts->pdata[i])->script;
        for (guint j = 0; j < script->len; j++) {
            const struct script_statement *statement = script->pdata[j];
            if (statement_matches(statement, pattern) && statement_has_token(statement))
                add_candidate(candidates, statement->origin, statement->line, statement->text);
        }
    }
}

static void add_model_inserts(GPtrArray *candidates, const struct rig *rig)
{
    const struct settings *settings = rig->exam->settings;
    g_autoptr(PGresult) queries = server_query(
        rig->publisher, model_inserts, (const char *[]){ settings->publication, NULL }, NULL);
    for (int i = 0; queries && i < PQntuples(queries); i++) {
        g_autoptr(PGresult) insert =
            server_query(rig->publisher, PQgetvalue(queries, i, 0), NULL, NULL);
        if (insert && PQntuples(insert))
            add_candidate(candidates, settings->workload, 1, PQgetvalue(insert, 0, 0));
    }
}

enum fitness {
    UNFIT,
    REPEATABLE, /* it can be run again and again, and its tokens are published each time */
    LASTING,    /* and they stay in the tables */
};

static bool is_published(const struct rig *rig, const char *slot, const char *token)
{
    return server_affirms(
        rig->publisher,
        "select bool_or(position(convert_to($3, 'UTF8') in data) > 0)"
        " from pg_logical_slot_get_binary_changes($1, null, null, 'proto_version', '1',"
        "  'publication_names', quote_ident($2))",
        (const char *[]){ slot, rig->exam->settings->publication, token, NULL }, NULL);
}

static enum fitness try_candidate(struct writer *writer, const GPtrArray *candidate,
                                  const char *slot)
{
    struct ledger *ledger = writer->ledger;
    unsigned first = ledger->changes->len;
    unsigned last = first;
    for (int i = 0; i < REPEATS; i++) {
        last = ledger->changes->len;
        if (!writer_repeat(writer, candidate, &ledger->sentinels, 1, NULL))
            return UNFIT;
    }
    if (last == ledger->changes->len ||
        !is_published(writer->rig, slot, token_of(ledger, ledger_change(ledger, last)).text))
        return UNFIT;
    /* One repeat's tokens, but not the last's. */
    for (unsigned i = first; i < first + ledger->changes->len - last; i++) {
        if (!tables_hold(writer->rig->publisher, NULL,
                         token_of(ledger, ledger_change(ledger, i)).text))
            return REPEATABLE;
    }
    return LASTING;
}

/* Keeps the candidate in `kept` if it is fit enough. */
static void consider(struct writer *writer, const GPtrArray *candidate, const char *slot,
                     enum fitness needed, GPtrArray *kept)
{
    const struct script_statement *statement = candidate->pdata[0];
    if (try_candidate(writer, candidate, slot) < needed)
        return;
    g_ptr_array_extend_and_steal(kept, script_parse(statement->origin, statement->text, NULL));
    ((struct script_statement *)kept->pdata[0])->line = statement->line;
}

static bool begin_rehearsal(struct writer *writer, const char *slot, GError **error)
{
    return rig_prepare(writer->rig, 0, error) && writer_create_tables(writer, error) &&
           writer_create_slot(writer, slot, "pgoutput", error);
}

static void choose_sentinel(struct writer *writer, const GPtrArray *candidates, const char *slot,
                            struct workload *workload)
{
    for (enum fitness needed = LASTING; needed > UNFIT && !workload->sentinel->len; needed--) {
        workload->sentinel_lasts = needed == LASTING;
        for (guint i = 0; i < candidates->len && !workload->sentinel->len; i++)
            consider(writer, candidates->pdata[i], slot, needed, workload->sentinel);
    }
}

/* It comes before the workload, so it cannot count on what another candidate has left. */
static bool choose_handover(struct writer *writer, const GPtrArray *candidates, const char *slot,
                            struct workload *workload, GError **error)
{
    for (guint i = 0; i < candidates->len && !workload->handover->len; i++) {
        if (!begin_rehearsal(writer, slot, error))
            return false;
        consider(writer, candidates->pdata[i], slot, LASTING, workload->handover);
    }
    return true;
}

bool rehearse_workload(struct rig *rig, struct workload *workload, GError **error)
{
    g_autoptr(Ledger) ledger = ledger_new(rig->exam->settings->large_rows);
    g_autofree char *slot = g_strconcat("walfault_", ledger->nonce, NULL);
    struct writer writer = { rig, .ledger = ledger };
    if (!begin_rehearsal(&writer, slot, error))
        return false;
    for (guint i = 0; i < workload->parts->len; i++) {
        if (!writer_run(&writer, ((struct part *)workload->parts->pdata[i])->script,
                        &ledger->existing, error))
            return false;
    }
    g_autoptr(GPtrArray) candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    add_users_statements(candidates, workload, "insert\\b");
    add_model_inserts(candidates, rig);
    add_users_statements(candidates, workload, "(update|with|select|merge)\\b");
    choose_sentinel(&writer, candidates, slot, workload);
    if (!workload->sentinel->len)
        return bad_input(error,
                         "%s:1: no statement can be run again and again to write a {token} to a "
                         "published table, which is how a trial finds its end; add an insert whose "
                         "key is a default or a {token}",
                         rig->exam->settings->workload);
    return !rig->exam->settings->copies_rows ||
           choose_handover(&writer, candidates, slot, workload, error);
}
