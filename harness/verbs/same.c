/* same: waits until tables hold the same rows on the publisher and the subscriber.
 *
 * Tables can be equal for a moment on the way to differing, as between a transaction and its
 * duplicate. So they are compared once the subscriptions have applied all that was sent. Where a
 * fault keeps that from being shown, they have to stay equal for a second instead. */
#include "base/text.h"
#include "decoder/events/scalars.h"
#include "harness/verbs/barrier.h"

enum { SHOWN_ROWS_MAX = 5 };

static const struct key keys[] = {
    { "same", SHAPE_TEXTS,
      .about = "Waits until these tables are equal on the publisher and the subscriber." },
    { "at", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server to compare with the publisher. By default, the subscriber." },
    { "to", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server that publishes. By default, the publisher." },
    { 0 },
};

struct comparison {
    struct stage *stage;
    struct server *publisher;
    struct server *subscriber;
    GPtrArray *names;
    GPtrArray *sources; /* for each table, a subquery that gives each row as the text "r" */
    uint64_t barrier;
    int64_t equal_since_us;
    guint differing;
};

/* The subscriber may have more columns, or another order, so the publisher's are named. */
static bool add_table(struct comparison *comparison, const char *name, GError **error)
{
    g_autoptr(PGresult) result = server_query(
        comparison->publisher,
        "select format('(select row(%s)::text collate \"C\" as r from %I.%I) as t',"
        "    (select string_agg(quote_ident(attname), ', ' order by attnum) from pg_attribute"
        "     where attrelid = c.oid and attnum > 0 and not attisdropped), nspname, relname)"
        " from pg_class c join pg_namespace n on n.oid = relnamespace,"
        "    unnest(array[$1, lower($1)]) with ordinality as spelling(name, rank)"
        " where relkind in ('r', 'p', 'v', 'm') and (name = relname and pg_table_is_visible(c.oid)"
        "    or name in (c.oid::regclass::text, nspname || '.' || relname,"
        "                format('%I.%I', nspname, relname)))"
        " order by rank limit 1",
        (const char *[]){ name, NULL }, error);
    if (!result)
        return false;
    if (PQntuples(result) == 0)
        return fail(error, "the %s has no table \"%s\"", comparison->publisher->name, name);
    g_ptr_array_add(comparison->names, (char *)name);
    g_ptr_array_add(comparison->sources, g_strdup(PQgetvalue(result, 0, 0)));
    return true;
}

static bool table_is_equal(const struct comparison *comparison, guint index)
{
    g_autofree char *query = g_strconcat(
        ONE_SPELLING "select md5(coalesce(string_agg(md5(r), '' order by r), '')) from ",
        comparison->sources->pdata[index], NULL);
    g_autoptr(PGresult) ours = server_query(comparison->publisher, query, NULL, NULL);
    g_autoptr(PGresult) theirs = server_query(comparison->subscriber, query, NULL, NULL);
    return ours && theirs && strcmp(PQgetvalue(ours, 0, 0), PQgetvalue(theirs, 0, 0)) == 0;
}

/* A worker notes a keepalive's position only after applying everything that came before it. */
static bool subscriptions_have_caught_up(const struct comparison *comparison,
                                         const struct entrance *entrance)
{
    g_autofree char *port = g_strdup_printf("port='?%u\\M", entrance->port);
    return server_affirms(comparison->subscriber,
                          "select not exists (select from pg_subscription s"
                          " where subenabled and subconninfo ~ $2 and not exists ("
                          "    select from pg_stat_subscription"
                          "    where subid = s.oid and relid is null and latest_end_lsn >= $1))",
                          (const char *[]){ lsn_text(comparison->barrier).text, port, NULL }, NULL);
}

static bool has_sent_all(const struct comparison *comparison G_GNUC_UNUSED,
                         const struct entrance *entrance)
{
    for (const GList *node = proxy_links(entrance->proxy)->head; node; node = node->next) {
        enum motion motion = link_motion(node->data, SIDE_SERVER);
        if (motion == MOTION_MOVING || motion == MOTION_DELAYED)
            return false;
    }
    return true;
}

/* A standby that has taken over has its primary's proxy as well as its own. */
static bool holds_for_each_proxy(const struct comparison *comparison,
                                 bool (*holds)(const struct comparison *, const struct entrance *))
{
    const GPtrArray *entrances = comparison->stage->entrances;
    for (guint i = 0; i < entrances->len; i++) {
        const struct entrance *entrance = entrances->pdata[i];
        if (entrance->server == comparison->publisher && !holds(comparison, entrance))
            return false;
    }
    return true;
}

static bool has_caught_up(const struct comparison *comparison)
{
    if (server_followed(comparison->subscriber) == comparison->publisher)
        return server_affirms(comparison->subscriber, "select pg_last_wal_replay_lsn() >= $1",
                              (const char *[]){ lsn_text(comparison->barrier).text, NULL }, NULL);
    return holds_for_each_proxy(comparison, subscriptions_have_caught_up);
}

static bool are_equal_for_good(void *context)
{
    struct comparison *comparison = context;
    bool caught_up = has_caught_up(comparison);
    for (guint i = 0; i < comparison->sources->len; i++) {
        if (!table_is_equal(comparison, i)) {
            comparison->differing = i;
            comparison->equal_since_us = NEVER;
            return false;
        }
    }
    int64_t now_us = g_get_monotonic_time();
    if (comparison->equal_since_us == NEVER || !holds_for_each_proxy(comparison, has_sent_all))
        comparison->equal_since_us = now_us;
    if (caught_up || now_us - comparison->equal_since_us >= SECONDS(1))
        return true;
    ask_for_keepalives(comparison->stage, comparison->publisher);
    return false;
}

/* Both results are sorted. Lists the rows of `ours` that have no partner in `theirs`. */
static void append_surplus(GString *out, const char *server, const PGresult *ours,
                           const PGresult *theirs)
{
    int surplus = 0;
    for (int i = 0, j = 0; i < PQntuples(ours); i++) {
        const char *row = PQgetvalue(ours, i, 0);
        while (j < PQntuples(theirs) && strcmp(PQgetvalue(theirs, j, 0), row) < 0)
            j++;
        if (j < PQntuples(theirs) && strcmp(PQgetvalue(theirs, j, 0), row) == 0) {
            j++;
        } else if (surplus++ < SHOWN_ROWS_MAX) {
            g_string_append_printf(out, "\nonly on the %s: ", server);
            append_shortened(out, row, 120);
        }
    }
    if (surplus > SHOWN_ROWS_MAX)
        g_string_append_printf(out, "\nand %d more only on the %s", surplus - SHOWN_ROWS_MAX,
                               server);
}

static bool report_difference(const struct comparison *comparison, const struct step *step,
                              GError **error)
{
    guint index = comparison->differing;
    const char *own = comparison->publisher->name;
    const char *other = comparison->subscriber->name;
    g_autofree char *expected = g_strdup_printf(
        "the same rows in %s, within %s", (char *)comparison->names->pdata[index], WITHIN(step));
    g_autofree char *query = g_strconcat(ONE_SPELLING "select r from ",
                                         comparison->sources->pdata[index], " order by r", NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(PGresult) ours = server_query(comparison->publisher, query, NULL, &cause);
    g_autoptr(PGresult) theirs =
        ours ? server_query(comparison->subscriber, query, NULL, &cause) : NULL;
    if (!theirs) {
        g_prefix_error(&cause, "on the %s, ", ours ? other : own);
        return mismatch(error, expected, cause->message);
    }
    g_autoptr(GString) got = g_string_new(NULL);
    g_string_printf(got, "%d row%s on the %s and %d on the %s", PQntuples(ours),
                    plural((unsigned)PQntuples(ours)), own, PQntuples(theirs), other);
    append_surplus(got, own, ours, theirs);
    append_surplus(got, other, theirs, ours);
    return mismatch(error, expected, got->str);
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    struct comparison comparison = { stage,
                                     stage_server(stage, node_get_text(step->map, "to")),
                                     step_server(stage, step),
                                     names,
                                     sources,
                                     .equal_since_us = NEVER };
    if (comparison.publisher == comparison.subscriber)
        return bad_input(
            error, "this would compare the %s with itself; name the other server with \"to:\"",
            comparison.publisher->name);
    for (guint i = 0; i < node_count(step->value); i++) {
        if (!add_table(&comparison, node_item(step->value, i)->text, error))
            return false;
    }
    if (!barrier_position(stage, comparison.publisher, &comparison.barrier, error))
        return false;
    bool settled = loop_poll(stage->loop, are_equal_for_good, &comparison, step->deadline_us);
    if (!settled && comparison.equal_since_us == NEVER)
        return report_difference(&comparison, step, error);
    return settled || holds_for_each_proxy(&comparison, has_sent_all) ||
           no_verdict(error,
                      "the tables are equal, but after %s the proxy still has more to deliver",
                      WITHIN(step));
}

static bool check(const struct step *step, GError **error)
{
    const char *at = node_get_text(step->map, "at");
    return !at || node_get(step->map, "to") || g_ascii_strcasecmp(at, "publisher") != 0 ||
           bad_input(error, "\"at:\" names the server to compare with the publisher");
}

const struct verb verb_same = { keys, run, check, VERB_NEEDS_SUBSCRIBER };
