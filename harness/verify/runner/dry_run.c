#include "harness/verify/runner/dry_run.h"

#include "harness/verify/system/sinks/sink.h"
#include "harness/verify/system/tables.h"
#include "harness/verify/system/writer.h"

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
    GPtrArray *script =
        candidates->len < CANDIDATES_MAX ? script_parse(origin, line, text, NULL) : NULL;
    if (script)
        g_ptr_array_add(candidates, script);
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

static void add_model_inserts(GPtrArray *candidates, const struct servers *servers)
{
    const struct settings *settings = servers->context->settings;
    g_autoptr(PGresult) queries = server_query(
        servers->publisher, model_inserts, (const char *[]){ servers->publication, NULL }, NULL);
    for (int i = 0; queries && i < PQntuples(queries); i++) {
        g_autoptr(PGresult) insert =
            server_query(servers->publisher, PQgetvalue(queries, i, 0), NULL, NULL);
        if (insert && PQntuples(insert))
            add_candidate(candidates, settings->workload, 1, PQgetvalue(insert, 0, 0));
    }
}

enum fitness {
    UNFIT,
    REPEATABLE, /* it can be run again and again, and its tokens are published each time */
    LASTING,    /* and they stay in the tables */
};

static bool is_published(const struct servers *servers, const char *slot, const char *token)
{
    return server_affirms(
        servers->publisher,
        "select bool_or(position(convert_to($3, 'UTF8') in data) > 0)"
        " from pg_logical_slot_get_binary_changes($1, null, null, 'proto_version', '1',"
        "  'publication_names', quote_ident($2))",
        (const char *[]){ slot, servers->publication, token, NULL }, NULL);
}

static enum fitness try_candidate(const struct writer *writer, const GPtrArray *candidate)
{
    const struct recorder *recorder = writer->recorder;
    unsigned first = recorder->tokens;
    unsigned last = first;
    for (int i = 0; i < REPEATS; i++) {
        last = recorder->tokens;
        if (!writer_repeat(writer, candidate, SENTINELS, 1, NULL))
            return UNFIT;
    }
    if (last == recorder->tokens || !is_published(writer->servers, recorder->history->terms.nonce,
                                                  recorder_token(recorder, last).text))
        return UNFIT;
    /* Whether the first repeat's tokens have outlasted the later repeats. */
    for (unsigned i = first; i < first + recorder->tokens - last; i++) {
        if (!tables_hold(writer->servers->publisher, NULL, recorder_token(recorder, i).text))
            return REPEATABLE;
    }
    return LASTING;
}

/* The slot is named after the nonce. */
static bool start_afresh(const struct writer *writer, GError **error)
{
    unsigned needs = writer->servers->context->sink->needs_server ? NEEDS_SINK_SERVER : 0;
    if (!servers_prepare(writer->servers, needs, error))
        return false;
    servers_name_publication(writer->servers, "dry_run");
    return writer_create_tables(writer, &(GPtrArray){ 0 }, error) &&
           writer_create_slot(writer, writer->recorder->history->terms.nonce, "pgoutput", error);
}

static void choose_sentinel(const struct writer *writer, const GPtrArray *candidates,
                            struct workload *workload)
{
    for (enum fitness needed = LASTING; needed > UNFIT; needed--) {
        for (guint i = 0; i < candidates->len && !workload->sentinel->len; i++) {
            if (try_candidate(writer, candidates->pdata[i]) >= needed)
                workload_set_sentinel(workload, candidates->pdata[i], needed == LASTING);
        }
    }
}

/* It comes before the workload, so it cannot count on what another candidate has left. */
static bool choose_handover(const struct writer *writer, const GPtrArray *candidates,
                            struct workload *workload, GError **error)
{
    for (guint i = 0; i < candidates->len && !workload->handover->len; i++) {
        if (!start_afresh(writer, error))
            return false;
        if (try_candidate(writer, candidates->pdata[i]) == LASTING)
            workload_set_handover(workload, candidates->pdata[i]);
    }
    return true;
}

bool dry_run(struct servers *servers, struct workload *workload, GError **error)
{
    const struct settings *settings = servers->context->settings;
    g_autofree char *nonce = nonce_new();
    g_autoptr(History) history = history_new((struct terms){ .nonce = nonce });
    g_autoptr(Recorder) recorder = recorder_new(history);
    const struct writer writer = { servers, .recorder = recorder };
    if (!start_afresh(&writer, error))
        return false;
    for (guint i = 0; i < workload->parts->len; i++) {
        if (!writer_run(&writer, ((struct part *)workload->parts->pdata[i])->script, EXISTING_ROWS,
                        error))
            return false;
    }
    g_autoptr(GPtrArray) candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    add_users_statements(candidates, workload, "insert\\b");
    add_model_inserts(candidates, servers);
    add_users_statements(candidates, workload, "(update|with|select|merge)\\b");
    choose_sentinel(&writer, candidates, workload);
    if (!workload->sentinel->len)
        return bad_input(error,
                         "%s:1: no statement can be run again and again to write a {token} to a "
                         "published table, which is how a trial finds its end; add an insert whose "
                         "key is a default or a {token}",
                         settings->workload);
    return !settings->copies_rows || choose_handover(&writer, candidates, workload, error);
}
