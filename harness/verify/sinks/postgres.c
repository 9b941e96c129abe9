/* The postgres sink: a second database, whose tables are compared with the publisher's. */
#include "harness/verify/record/trace.h"
#include "harness/verify/sinks/commits.h"
#include "harness/verify/sinks/contents.h"
#include "harness/verify/stage/tables.h"
#include "harness/verify/stage/writer.h"
#include "harness/verify/wire/links.h"

#define LOCK_NOT_AVAILABLE "55P03"

enum { LOOK_PAUSE_US = 5000, UNPROMPTED_READ_PAUSE_US = 100000 };

/* The publisher's contents before a sentinel. The sink may end so, until that sentinel arrives. */
struct state {
    GHashTable *contents;
    unsigned tokens; /* how many had been written */
};

struct postgres_sink {
    struct sink sink;
    struct commits *commits;
    struct sql *session; /* makes the tables, and later locks them to refuse a write */
    bool is_locked;
    int64_t next_look_us;
    PGresult *rows; /* as last read */
    GArray *states;
};

static char *compared_query(const struct sink *sink, GError **error)
{
    return sink->settings->compare
               ? tables_query_from(sink->settings->compare)
               : tables_query(sink->rig->publisher, sink->settings->publication, error);
}

static bool blame_compare(const struct sink *sink, const char *side, GError **error)
{
    if (!sink->settings->compare || !error)
        return false;
    g_autoptr(GError) cause = g_steal_pointer(error);
    return settings_reject(sink->settings, "compare", error, "on the %s: %.*s", side,
                           (int)strcspn(cause->message, "\n"), cause->message);
}

/* A locked table is no error: the consumer is at work on it. */
static PGresult *read_sink(const struct sink *sink, const char *query, GError **error)
{
    g_autoptr(GError) cause = NULL;
    PGresult *rows = query ? tables_read(sink->rig->sink_server, query, &cause) : NULL;
    if (cause && !g_str_has_prefix(cause->message, LOCK_NOT_AVAILABLE))
        g_propagate_error(error, g_steal_pointer(&cause));
    return rows;
}

static void count_tokens(struct postgres_sink *postgres, const PGresult *rows)
{
    struct sink *sink = &postgres->sink;
    unsigned news = 0;
    ledger_forget_deliveries(sink->ledger);
    for (int i = 0; i < PQntuples(rows); i++)
        news += ledger_note_delivered(sink->ledger, span_of_text(PQgetvalue(rows, i, COLUMN_ROW)));
    if (!postgres->commits->has_seen_one && sink->ledger->has_slot)
        trace_add_delivery(sink->trace, news);
}

static bool read_all(struct sink *sink, GError **error)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    postgres->commits->has_news = false;
    g_autofree char *query = compared_query(sink, error);
    g_autoptr(PGresult) rows = read_sink(sink, query, error);
    if (!rows)
        return error && *error && blame_compare(sink, "sink", error);
    if (sink->settings->compare) {
        /* The user's query need not show the tokens. */
        g_autofree char *all = tables_query(sink->rig->sink_server, NULL, error);
        g_autoptr(PGresult) all_rows = read_sink(sink, all, error);
        if (!all_rows)
            return false;
        count_tokens(postgres, all_rows);
    } else {
        count_tokens(postgres, rows);
    }
    PQclear(postgres->rows);
    postgres->rows = g_steal_pointer(&rows);
    return true;
}

static GHashTable *read_publisher(const struct sink *sink, GError **error)
{
    g_autofree char *query = compared_query(sink, error);
    g_autoptr(PGresult) rows = query ? tables_read(sink->rig->publisher, query, error) : NULL;
    if (!rows)
        blame_compare(sink, "publisher", error);
    return rows ? contents_new(rows, sink->ledger) : NULL;
}

static bool remember(struct sink *sink, GError **error)
{
    const struct state state = { read_publisher(sink, error), sink->ledger->changes->len };
    if (state.contents)
        g_array_append_val(((struct postgres_sink *)sink)->states, state);
    return state.contents != NULL;
}

static void state_clear(void *state)
{
    g_hash_table_unref(((struct state *)state)->contents);
}

/* Under --compare a sentinel counts in any table, so it may have come only as far as an inbox. */
static bool is_staged(const struct sink *sink)
{
    const struct ledger *ledger = sink->ledger;
    if (!sink->settings->compare || !ledger->sentinels_arrived)
        return false;
    const struct change *sentinel = ledger_change(ledger, ledger->sentinels_arrived - 1);
    return !sentinel->table ||
           !tables_hold(sink->rig->sink_server, sentinel->table, token_of(ledger, sentinel).text);
}

static bool compare(struct sink *sink, struct tolerance tolerance, struct discrepancy *found,
                    GError **error)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    g_autoptr(GHashTable) present = read_publisher(sink, error);
    if (!present)
        return false;
    g_autoptr(GHashTable) actual = contents_new(postgres->rows, sink->ledger);
    contents_compare(present, actual, sink->ledger, tolerance, found);
    unsigned landed = found->finding && !is_staged(sink) ? sink->ledger->sentinels_arrived : 0;
    for (guint i = 0; found->finding && i < postgres->states->len; i++) {
        const struct state *state = &g_array_index(postgres->states, struct state, i);
        if (landed > state->tokens)
            continue;
        g_autoptr(GString) details = g_string_new(NULL);
        struct discrepancy other = { .details = details };
        contents_compare(state->contents, actual, sink->ledger, tolerance, &other);
        found->finding = other.finding ? found->finding : FINDING_NONE;
    }
    return true;
}

static bool run(const struct postgres_sink *postgres, const char *text)
{
    g_autoptr(PGresult) result = sql_query(postgres->session, text, NULL, rig_deadline(), NULL);
    return result != NULL;
}

/* A statement that waits for our lock can be cancelled, which is an error in a connection that
 * lives on. */
static void arm(struct sink *sink)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    postgres->is_locked = sink->snare == SNARE_REFUSE;
    if (postgres->is_locked)
        run(postgres,
            "begin; set local lock_timeout = 200; do $$ begin execute ("
            "select 'lock ' || string_agg(c.oid::regclass::text, ', ') || ' in share mode'"
            " from pg_class c join pg_namespace n on n.oid = relnamespace"
            " where relkind = 'r' and " OWN_SCHEMA "); end $$");
}

static void unlock(struct postgres_sink *postgres)
{
    if (postgres->is_locked)
        run(postgres, "rollback");
    postgres->is_locked = false;
}

static void cancel_waiter(struct postgres_sink *postgres)
{
    g_autofree char *pid = g_strdup_printf("%d", PQbackendPID(postgres->session->pg));
    postgres->next_look_us = deadline_in(LOOK_PAUSE_US);
    if (server_affirms(postgres->sink.rig->sink_server,
                       "select bool_or(pg_cancel_backend(pid)) from pg_locks"
                       " where not granted and $1 = any (pg_blocking_pids(pid))",
                       (const char *[]){ pid, NULL }, NULL)) {
        sink_springs(&postgres->sink, SNARE_REFUSE);
        if (!postgres->sink.keeps_refusing)
            unlock(postgres);
    }
}

static void tend(struct sink *sink)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    links_close_abandoned(postgres->commits->proxy);
    if (postgres->is_locked && g_get_monotonic_time() >= postgres->next_look_us)
        cancel_waiter(postgres);
}

static bool has_news(const struct sink *sink)
{
    const struct commits *commits = ((const struct postgres_sink *)sink)->commits;
    return commits->has_news || !commits->has_seen_one ||
           g_get_monotonic_time() >= sink->next_read_us + UNPROMPTED_READ_PAUSE_US;
}

static bool is_busy(const struct sink *sink)
{
    return ((const struct postgres_sink *)sink)->commits->busy && !sink->is_sprung;
}

static void release(struct sink *sink, bool finishes)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    unlock(postgres);
    commits_release(postgres->commits, finishes);
}

static bool has_no_links(void *proxy)
{
    links_close_abandoned(proxy);
    return proxy_links(proxy)->length == 0;
}

/* Whether a dead consumer's last commit lands before its successor looks is not left to luck. */
static bool attach(struct sink *sink, int *stdout_fd G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    if (!sink->settings->kill)
        loop_wait(sink->loop, has_no_links, ((struct postgres_sink *)sink)->commits->proxy,
                  deadline_in(SECONDS(5)));
    return true;
}

static bool create_tables(struct postgres_sink *postgres, GError **error)
{
    struct rig *rig = postgres->sink.rig;
    const struct login login = server_login(rig->sink_server);
    if (!(postgres->session = sql_connect(postgres->sink.loop, &login, rig_deadline(), error)))
        return false;
    g_autoptr(Ledger) scrap = ledger_new(1);
    struct writer writer = { rig, scrap, .elsewhere = postgres->session };
    return writer_run(&writer, rig->exam->workload->sink_tables, &scrap->existing, error) &&
           tables_copy(postgres->sink.settings->copies_rows ? NULL : rig->publisher,
                       rig->sink_server, error);
}

static bool open_sink(struct sink *sink, GError **error)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    postgres->states = g_array_new(false, false, sizeof(struct state));
    g_array_set_clear_func(postgres->states, state_clear);
    struct login login = server_login(sink->rig->sink_server);
    login.host = sink->settings->advertise;
    if (!create_tables(postgres, error) ||
        !(postgres->commits = commits_new(sink, &login.port, error)))
        return false;
    g_autofree char *uri = login_uri(&login, "");
    handout_set(sink->handout, "sink", uri);
    handout_set(sink->handout, "sink_password", login.password);
    sink->abilities = CAN_REFUSE;
    sink->hint = g_strdup("It has to commit rows to the same tables in WALFAULT_SINK, or {sink}.");
    /* A mistake in the user's query shows now, and the older rows are no deliveries. */
    if (sink->settings->compare && !remember(sink, error))
        return false;
    g_array_set_size(postgres->states, 0);
    read_all(sink, NULL);
    sink->ledger->first_deliveries = 0;
    return true;
}

static void close_sink(struct sink *sink)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    commits_free(postgres->commits);
    sql_free(postgres->session);
    PQclear(postgres->rows);
    g_array_unref(postgres->states);
}

const struct sink_kind sink_postgres = {
    .name = "postgres",
    .size = sizeof(struct postgres_sink),
    .is_polled = true,
    .needs_server = true,
    .open = open_sink,
    .close = close_sink,
    .attach = attach,
    .read = read_all,
    .has_news = has_news,
    .tend = tend,
    .is_busy = is_busy,
    .arm = arm,
    .release = release,
    .remember = remember,
    .compare = compare,
    .is_staged = is_staged,
};
