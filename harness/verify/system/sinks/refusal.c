#include "harness/verify/system/sinks/refusal.h"

#include "harness/verify/system/tables.h"

/* A sequence counts up to the refusal, since no rollback undoes it. Its arguments are the
 * trigger's: the start of the tokens, the SQLSTATE and the message. */
static const char objects[] =
    "create schema if not exists " REFUSAL_SCHEMA ";"
    "create sequence if not exists " REFUSAL_SCHEMA ".rows minvalue -2000000000;"
    "create or replace function " REFUSAL_SCHEMA ".refuse() returns trigger language plpgsql as $$"
    " begin"
    "  if position(tg_argv[0] in concat(old, new)) > 0 and nextval('" REFUSAL_SCHEMA
    ".rows') > 0 then"
    "   raise using errcode = tg_argv[1], message = tg_argv[2];"
    "  end if;"
    "  return null;"
    " end $$";

static const char triggers[] =
    "select format('set local lock_timeout = 200; create or replace trigger walfault_refusal"
    "  after insert or update or delete on %1$s for each row"
    "  execute function " REFUSAL_SCHEMA ".refuse(%2$L, %3$L, %4$L);"
    "  alter table %1$s enable always trigger walfault_refusal',"
    "  c.oid::regclass, $1::text, $2::text, $3::text)"
    " from pg_class c join pg_namespace n on n.oid = relnamespace"
    " where relkind = 'r' and " OWN_SCHEMA;

static void set_count(const struct sink *sink, int64_t count)
{
    g_autofree char *text =
        g_strdup_printf("select setval('" REFUSAL_SCHEMA ".rows', %" G_GINT64_FORMAT ")", count);
    server_execute(sink->servers->sink_server, text, NULL, NULL);
}

void refusal_begin(const struct sink *sink)
{
    struct server *server = sink->servers->sink_server;
    g_autofree char *prefix = g_strconcat("wf", sink->recorder->history->terms.nonce, NULL);
    server_execute(server, objects, NULL, NULL);
    set_count(sink, 1 - (int64_t)sink->countdown);
    server_run_generated(
        server, triggers,
        (const char *[]){ prefix, sink->refusal->code, sink->refusal->message, NULL }, NULL);
}

bool refusal_has_happened(const struct sink *sink)
{
    return server_affirms(sink->servers->sink_server,
                          "select last_value > 0 from " REFUSAL_SCHEMA ".rows", NULL, NULL);
}

void refusal_end(const struct sink *sink)
{
    set_count(sink, -2000000000);
}
