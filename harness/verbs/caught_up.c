/* caught_up: waits until a subscription has applied all that its publisher has committed so far.
 *
 * A worker notes a keepalive's position only after applying everything that came before it. */
#include "base/suggest.h"
#include "decoder/events/scalars.h"
#include "harness/verbs/barrier.h"
#include "harness/verbs/support/snapshot.h"

static const struct key keys[] = {
    { "caught_up", SHAPE_TEXT,
      .about = "Waits until a subscription has applied all that was committed so far." },
    { "at", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server that subscribes. By default, the subscriber." },
    { 0 },
};

#define OUR_SUBSCRIPTIONS                                                                          \
    " from pg_subscription s where subdbid = (select oid from pg_database where datname = "        \
    "current_database())"

struct progress {
    struct stage *stage;
    struct server *subscriber;
    struct server *publisher;
    const char *name;
    uint64_t goal;
    PGresult *obstacle; /* its one value says why it has not caught up */
    GError *error;
};

static bool find_publisher(struct progress *progress, const char *port, GError **error)
{
    const GPtrArray *entrances = progress->stage->entrances;
    uint64_t number = 0;
    parse_count(port, &number);
    for (guint i = 0; i < entrances->len; i++) {
        const struct entrance *entrance = entrances->pdata[i];
        if (entrance->port == number)
            progress->publisher = entrance->server;
    }
    return progress->publisher ||
           bad_input(error, "the subscription does not connect through the proxy, so its "
                            "publisher is unknown; create it with \"subscribe:\"");
}

static bool find_subscription(struct progress *progress, GError **error)
{
    g_autoptr(PGresult) all = server_query(
        progress->subscriber,
        "select subname, substring(subconninfo from 'port=''?(\\d+)')" OUR_SUBSCRIPTIONS, NULL,
        error);
    if (!all)
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; i < PQntuples(all); i++) {
        if (strcmp(PQgetvalue(all, i, 0), progress->name) == 0)
            return find_publisher(progress, PQgetvalue(all, i, 1), error);
        g_ptr_array_add(names, PQgetvalue(all, i, 0));
    }
    g_autofree char *message = unknown_word_message("subscription", progress->name, names);
    return fail(error, "on the %s, %s", progress->subscriber->name, message);
}

static bool has_caught_up_or_failed(void *context)
{
    static const char query[] =
        "select coalesce((select case"
        "    when not subenabled then 'it is disabled'"
        "    when waiting is not null then 'these tables are not ready: ' || waiting"
        "    when reached >= $2 then ''"
        "    when reached is null then 'it has no worker that streams'"
        "    else 'it has reached only ' || reached end"
        " from (select subenabled,"
        "    (select string_agg(srrelid::regclass::text, ', ') from pg_subscription_rel"
        "     where srsubid = s.oid and srsubstate <> 'r') as waiting,"
        "    (select max(latest_end_lsn) from pg_stat_subscription"
        "     where subid = s.oid and relid is null) as reached" OUR_SUBSCRIPTIONS
        "    and subname = $1) as state), 'it has been dropped')";
    struct progress *progress = context;
    PQclear(progress->obstacle);
    progress->obstacle = server_query(
        progress->subscriber, query,
        (const char *[]){ progress->name, lsn_text(progress->goal).text, NULL }, &progress->error);
    if (!progress->obstacle || PQgetlength(progress->obstacle, 0, 0) == 0)
        return true;
    ask_for_snapshot(progress->stage, progress->publisher); /* for the slots that copy tables */
    ask_for_keepalives(progress->stage, progress->publisher);
    return false;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct progress progress = { stage, step_server(stage, step), .name = step->value->text };
    if (!find_subscription(&progress, error) ||
        !barrier_position(stage, progress.publisher, &progress.goal, error))
        return false;
    bool is_decided = loop_poll(stage->loop, has_caught_up_or_failed, &progress, step->deadline_us);
    g_autoptr(PGresult) obstacle = progress.obstacle;
    if (progress.error) {
        g_propagate_error(error, progress.error);
        return false;
    }
    g_autofree char *expected =
        g_strdup_printf("%s to apply all up to %s on the %s, within %s", progress.name,
                        lsn_text(progress.goal).text, progress.publisher->name, WITHIN(step));
    return is_decided ||
           mismatch(error, expected, obstacle ? PQgetvalue(obstacle, 0, 0) : "no answer");
}

const struct verb verb_caught_up = { keys, run, .traits = VERB_NEEDS_SUBSCRIBER };
