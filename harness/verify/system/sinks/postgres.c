/* The postgres sink: a second database, whose tables are compared with the publisher's. */
#include "harness/verify/system/links.h"
#include "harness/verify/system/sinks/commits.h"
#include "harness/verify/system/sinks/refusal.h"
#include "harness/verify/system/sinks/rows.h"
#include "harness/verify/system/tables.h"
#include "harness/verify/system/writer.h"

#define LOCK_NOT_AVAILABLE "55P03"

enum { LOOK_PAUSE_US = 5000, UNPROMPTED_READ_PAUSE_US = 100000 };

/* The publisher's rows before a sentinel. */
struct snapshot {
    GHashTable *rows;
    unsigned tokens; /* how many had been written */
};

struct postgres_sink {
    struct sink sink;
    struct commits *commits;
    struct sql *session; /* makes the tables, and later locks them to refuse a write */
    bool is_locked;
    int64_t next_look_us;
    PGresult *rows; /* as last read */
    unsigned endings_read;
    char *query;            /* for the published tables, or NULL */
    unsigned query_version; /* see compared_query */
    GArray *snapshots;
};

/* To list the published tables costs more than to read them. The list is made again after the
 * workload has gone on, for each new stream, and after each comparison. */
static const char *compared_query(struct sink *sink, GError **error)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    const struct state *state = recorder_state(sink->recorder);
    unsigned version = state->counts[FACT_WORKLOAD_END] + state->counts[FACT_STREAM];
    if (postgres->query && postgres->query_version == version && sink->servers->needs_usual_tables)
        return postgres->query;
    g_free(postgres->query);
    postgres->query_version = version;
    postgres->query = sink->settings->compare ? tables_query_from(sink->settings->compare)
                                              : tables_query(sink->servers->publisher,
                                                             sink->servers->publication, error);
    return postgres->query;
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
    PGresult *rows = query ? tables_read(sink->servers->sink_server, query, &cause) : NULL;
    if (cause && !g_str_has_prefix(cause->message, LOCK_NOT_AVAILABLE))
        g_propagate_error(error, g_steal_pointer(&cause));
    return rows;
}

static bool read_all(struct sink *sink, GError **error)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    postgres->endings_read = postgres->commits->endings;
    g_autoptr(PGresult) rows = read_sink(sink, compared_query(sink, error), error);
    if (!rows)
        return error && *error && blame_compare(sink, "sink", error);
    /* The user's query need not show the tokens. */
    g_autofree char *all =
        sink->settings->compare ? tables_query(sink->servers->sink_server, NULL, error) : NULL;
    g_autoptr(PGresult) all_rows = read_sink(sink, all, error);
    const PGresult *searched = sink->settings->compare ? all_rows : rows;
    if (!searched)
        return false;
    GArray *tokens = g_array_new(false, false, sizeof(unsigned));
    for (int i = 0; i < PQntuples(searched); i++)
        sink_append_tokens(sink, tokens, span_of_text(PQgetvalue(searched, i, COLUMN_ROW)));
    sink_record_contents(sink, tokens);
    PQclear(postgres->rows);
    postgres->rows = g_steal_pointer(&rows);
    return true;
}

static GHashTable *read_publisher(struct sink *sink, GError **error)
{
    const char *query = compared_query(sink, error);
    g_autoptr(PGresult) rows = query ? tables_read(sink->servers->publisher, query, error) : NULL;
    if (!rows)
        blame_compare(sink, "publisher", error);
    return rows ? rows_new(rows, sink->recorder) : NULL;
}

static bool remember(struct sink *sink, GError **error)
{
    GArray *snapshots = ((struct postgres_sink *)sink)->snapshots;
    const struct snapshot snapshot = { read_publisher(sink, error), sink->recorder->tokens };
    if (!snapshot.rows)
        return false;
    g_autoptr(GPtrArray) news =
        snapshots->len
            ? rows_that_differ(snapshot.rows,
                               g_array_index(snapshots, struct snapshot, snapshots->len - 1).rows)
            : NULL;
    /* Of two equal snapshots in a row, the later one is kept. */
    if (news && !news->len)
        g_array_set_size(snapshots, snapshots->len - 1);
    g_array_append_val(snapshots, snapshot);
    return true;
}

static void snapshot_clear(void *snapshot)
{
    g_hash_table_unref(((struct snapshot *)snapshot)->rows);
}

/* Under --compare a sentinel counts in any table, so it may have come only as far as an inbox. */
static bool is_staged(const struct sink *sink, const struct state *state)
{
    if (!sink->settings->compare || !state->sentinels_arrived)
        return false;
    unsigned token = state->sentinels_arrived - 1;
    const char *table = state_change(state, token)->table;
    return !table || !tables_hold(sink->servers->sink_server, table,
                                  recorder_token(sink->recorder, token).text);
}

static bool compare(struct sink *sink, GError **error)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    g_autoptr(GHashTable) present = read_publisher(sink, error);
    g_clear_pointer(&postgres->query, g_free);
    if (!present)
        return false;
    g_autoptr(GHashTable) actual = rows_new(postgres->rows, sink->recorder);
    const struct state *state = recorder_state(sink->recorder);
    bool staged = is_staged(sink, state);
    RECORD(sink->recorder, FACT_COMPARED, .flags = staged ? FLAG_STAGED : 0);
    rows_record_differences(sink->recorder, present, actual);
    for (guint i = 0; i < postgres->snapshots->len; i++) {
        const struct snapshot *snapshot = &g_array_index(postgres->snapshots, struct snapshot, i);
        if (!staged && state->sentinels_arrived > snapshot->tokens)
            continue;
        RECORD(sink->recorder, FACT_COMPARED, .value = snapshot->tokens);
        rows_record_differences(sink->recorder, snapshot->rows, actual);
    }
    return true;
}

static bool open_session(struct postgres_sink *postgres, GError **error)
{
    const struct login login = server_login(postgres->sink.servers->sink_server);
    if (!postgres->session)
        postgres->session = sql_connect(postgres->sink.loop, &login, step_deadline(), error);
    return postgres->session != NULL;
}

static void run(struct postgres_sink *postgres, const char *text)
{
    if (open_session(postgres, NULL))
        PQclear(sql_query(postgres->session, text, NULL, step_deadline(), NULL));
}

/* A statement that waits for our lock can be cancelled, which is an error in a connection that
 * lives on. */
static void set_breakpoint(struct sink *sink)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    postgres->is_locked = sink->action == SINK_REFUSES && !sink->refusal;
    if (sink->refusal)
        refusal_begin(sink);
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
    if (server_affirms(postgres->sink.servers->sink_server,
                       "select bool_or(pg_cancel_backend(pid)) from pg_locks"
                       " where not granted and $1 = any (pg_blocking_pids(pid))",
                       (const char *[]){ pid, NULL }, NULL)) {
        sink_counts_down(&postgres->sink, SINK_REFUSES);
        if (!postgres->sink.keeps_refusing)
            unlock(postgres);
    }
}

static void poll_sink(struct sink *sink)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    if (!sink->lands_late)
        links_close_abandoned(postgres->commits->proxy);
    if (sink->action != SINK_REFUSES || g_get_monotonic_time() < postgres->next_look_us)
        return;
    postgres->next_look_us = deadline_in(LOOK_PAUSE_US);
    if (postgres->is_locked && postgres->session)
        cancel_waiter(postgres);
    else if (sink->refusal && !sink->is_hit && refusal_has_happened(sink))
        sink_hit(sink);
}

static bool has_news(const struct sink *sink)
{
    const struct postgres_sink *postgres = (const struct postgres_sink *)sink;
    return postgres->commits->endings != postgres->endings_read ||
           !postgres->commits->has_seen_one ||
           g_get_monotonic_time() >= sink->next_read_us + UNPROMPTED_READ_PAUSE_US;
}

static bool is_busy(const struct sink *sink)
{
    return ((const struct postgres_sink *)sink)->commits->busy && !sink->is_hit;
}

static void release(struct sink *sink, bool finishes)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    unlock(postgres);
    if (sink->refusal)
        refusal_end(sink);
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
    if (!sink->settings->kill && !sink->lands_late)
        loop_wait(sink->loop, has_no_links, ((struct postgres_sink *)sink)->commits->proxy,
                  deadline_in(SERVER_STEP_US));
    return true;
}

static bool create_tables(struct postgres_sink *postgres, GError **error)
{
    struct servers *servers = postgres->sink.servers;
    if (servers->sink_tables.are_there)
        return true;
    if (!open_session(postgres, error))
        return false;
    /* The schema's own rows get tokens of no trial, since the publisher's rows replace them. */
    g_autoptr(History) scrap = history_new((struct terms){ .nonce = "unused" });
    g_autoptr(Recorder) recorder = recorder_new(scrap);
    const struct writer writer = { servers, recorder, postgres->session };
    bool is_made =
        writer_run(&writer, servers->context->workload->sink_tables, EXISTING_ROWS, error);
    for (guint i = 0; is_made && i < postgres->sink.parts->len; i++)
        is_made = writer_run(&writer, ((struct part *)postgres->sink.parts->pdata[i])->sink_tables,
                             EXISTING_ROWS, error);
    if (is_made && servers->needs_usual_tables)
        kept_tables_note(&servers->sink_tables, servers->sink_server);
    return is_made;
}

static bool record_triggers(struct postgres_sink *postgres, GError **error)
{
    struct sink *sink = &postgres->sink;
    g_autoptr(PGresult) triggers = tables_find_triggers(sink->servers->sink_server, error);
    for (int i = 0; i < PQntuples(triggers); i++)
        RECORD(sink->recorder, FACT_TRIGGER, .name = PQgetvalue(triggers, i, 0),
               .text = PQgetvalue(triggers, i, 1), .value = *PQgetvalue(triggers, i, 2) == 't');
    postgres->commits->has_triggers = PQntuples(triggers) > 0;
    return triggers != NULL;
}

static unsigned abilities(const struct sink *sink)
{
    bool sees_commits = ((const struct postgres_sink *)sink)->commits->has_seen_one;
    return CAN_REFUSE | CAN_COUNT | CAN_RAISE_ERROR | CAN_CRASH |
           (sees_commits ? CAN_HOLD | CAN_STALL | CAN_STOP_AFTER | CAN_CUT | CAN_LAND_LATE : 0);
}

static bool open_sink(struct sink *sink, GError **error)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    postgres->snapshots = g_array_new(false, false, sizeof(struct snapshot));
    g_array_set_clear_func(postgres->snapshots, snapshot_clear);
    struct login login = server_login(sink->servers->sink_server);
    login.host = sink->settings->advertise;
    if (!create_tables(postgres, error) ||
        !tables_copy(sink->settings->copies_rows ? NULL : sink->servers->publisher,
                     sink->servers->sink_server, error) ||
        !(postgres->commits = commits_new(sink, &login.port, error)) ||
        (sink->settings->schema && !record_triggers(postgres, error)))
        return false;
    g_autofree char *uri = login_uri(&login, "");
    consumer_env_set(sink->env, "sink", uri);
    consumer_env_set(sink->env, "sink_password", login.password);
    /* A mistake in the user's query shows now, and the older rows are no deliveries. */
    if (sink->settings->compare && !remember(sink, error))
        return false;
    g_array_set_size(postgres->snapshots, 0);
    read_all(sink, NULL);
    return true;
}

static void close_sink(struct sink *sink)
{
    struct postgres_sink *postgres = (struct postgres_sink *)sink;
    commits_free(postgres->commits);
    sql_free(postgres->session);
    PQclear(postgres->rows);
    g_free(postgres->query);
    g_array_unref(postgres->snapshots);
}

const struct sink_kind sink_postgres = {
    .name = "postgres",
    .hint = "It has to commit rows to the same tables in WALFAULT_SINK, or {sink}.",
    .size = sizeof(struct postgres_sink),
    .is_polled = true,
    .needs_server = true,
    .abilities = abilities,
    .open = open_sink,
    .close = close_sink,
    .attach = attach,
    .read = read_all,
    .has_news = has_news,
    .poll = poll_sink,
    .is_busy = is_busy,
    .set = set_breakpoint,
    .release = release,
    .remember = remember,
    .compare = compare,
};
