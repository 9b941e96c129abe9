/* subscribe: creates a native subscription whose connections go through the proxy.
 *
 * It waits until the subscription streams and its tables are copied, so that what follows cannot
 * race with the copy. A scenario about the copy itself gets in its way on purpose, with a rule, a
 * conflict or a lock; the wait then ends, and later steps say what has to happen. */
#include "harness/verbs/support/snapshot.h"
#include "harness/verbs/support/statement.h"

static const struct key keys[] = {
    { "subscribe", SHAPE_TEXT,
      .about = "Creates a subscription through the proxy, and waits until it streams." },
    { "publication", SHAPE_TEXTS, .traits = KEY_REQUIRED, .about = "The publications." },
    { "with", SHAPE_SETTINGS, .about = "The options of CREATE SUBSCRIPTION." },
    { "at", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server that subscribes. By default, the subscriber." },
    { "to", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server that publishes. By default, the publisher." },
    USER_KEY,
    FAILS_KEY,
    BLOCKS_KEY,
    { 0 },
};

static char *build_connection(const struct entrance *entrance, const char *user)
{
    g_autofree char *usual = server_conninfo(entrance->server, entrance->port);
    GString *connection = g_string_new(usual);
    conninfo_append(connection, "user", user);
    return g_string_free(connection, false);
}

static char *build_statement(const struct step *step, const struct entrance *entrance)
{
    g_autofree char *connection = build_connection(entrance, node_get_text(step->map, "user"));
    GString *sql = g_string_new("create subscription ");
    append_quoted(sql, step->value->text, '"');
    append_quoted(g_string_append(sql, " connection "), connection, '\'');
    const struct node *publications = node_get(step->map, "publication");
    for (guint i = 0; i < node_count(publications); i++)
        append_quoted(g_string_append(sql, i ? ", " : " publication "),
                      node_item(publications, i)->text, '"');

    const struct node *options = node_get(step->map, "with");
    for (guint i = 0; i < node_count(options); i++) {
        g_autofree char *name = g_ascii_strdown(node_key(options, i)->text, -1);
        const struct node *value = node_item(options, i);
        append_quoted(g_string_append(sql, i ? ", " : " with ("), name, '"');
        /* NONE is a keyword, which reaches the server in lower case only when it is unquoted. */
        if (g_ascii_strcasecmp(value->text, "none") == 0)
            g_string_append(sql, " = none");
        else if (!value->is_null)
            append_quoted(g_string_append(sql, " = "), value->text, '\'');
    }
    g_string_append(sql, node_count(options) ? ")" : "");
    return g_string_free(sql, false);
}

struct progress {
    struct stage *stage;
    struct server *subscriber;
    const struct entrance *entrance;
    const char *name;
    uint64_t faults_before;
    struct log_search errors;
    GError *error;
};

static uint64_t count_faults(const struct rule_set *rules)
{
    uint64_t count = 0;
    for (guint i = 0; i < rules->all->len; i++)
        count += ((const struct rule *)rules->all->pdata[i])->chosen;
    return count;
}

/* The server cuts a long name to 63 bytes, or to the last whole character within them. */
static bool is_named(const char *application, const char *name)
{
    enum { CUT_SIZE_MIN = 60 };
    return application && g_str_has_prefix(name, application) &&
           strlen(application) >= MIN(strlen(name), CUT_SIZE_MIN);
}

static bool is_streaming(const struct progress *progress)
{
    for (const GList *node = proxy_links(progress->entrance->proxy)->head; node;
         node = node->next) {
        const struct session *session = &((const struct link *)node->data)->relay.session;
        if (session->phase == PHASE_STREAMING && is_named(session->application, progress->name))
            return true;
    }
    return false;
}

static bool is_ready_or_hindered(void *context)
{
    /* With two_phase, the worker starts again once the tables are copied. */
    static const char query[] =
        "select not subenabled or exists ("
        "    select from pg_stat_subscription w join pg_stat_activity using (pid)"
        "    where w.subid = s.oid and wait_event = 'relation'"
        "      and exists (select from pg_stat_activity where backend_type = 'client backend'"
        "                  and pid = any (pg_blocking_pids(w.pid)))"
        ") or $2 and not exists ("
        "    select from pg_subscription_rel where srsubid = s.oid"
        "    and (srsubstate <> 'r' or to_jsonb(s) ->> 'subtwophasestate' = 'p')"
        ") from pg_subscription s where subname = $1::name";
    struct progress *progress = context;
    struct server *subscriber = progress->subscriber;
    const char *parameters[] = { progress->name, is_streaming(progress) ? "true" : "false", NULL };
    ask_for_snapshot(progress->stage, progress->entrance->server);
    return count_faults(progress->stage->rules) != progress->faults_before ||
           log_file_count(subscriber->log, &progress->errors) > 0 ||
           server_affirms(subscriber, query, parameters, &progress->error) || progress->error;
}

/* Older minor releases write such a name as E'...', which no publisher takes. */
static bool check_backslash(const struct step *step, const char *logged, GError **error)
{
    const struct node *publications = node_get(step->map, "publication");
    for (guint i = 0; i < node_count(publications); i++) {
        const char *name = node_item(publications, i)->text;
        if (strchr(name, '\\') && strstr(logged, "syntax error"))
            return no_verdict(error,
                              "this release of PostgreSQL cannot subscribe to %s, since it quotes "
                              "the backslash wrongly; rename it, or use a later minor release",
                              name);
    }
    return true;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct statement statement = { stage, step, step_server(stage, step),
                                   .peer = stage_server(stage, node_get_text(step->map, "to")) };
    const struct entrance *entrance = stage_entrance(stage, statement.peer, error);
    struct login login;
    if (!entrance || !step_login(step, statement.peer, &login, error))
        return false;

    /* A worker that starts while the last one is leaving gets a 55006, which is no hindrance. */
    g_autoptr(GRegex) errors = g_regex_new("(?<!55006 )ERROR:", 0, 0, NULL);
    g_autoptr(GString) logged = g_string_new(NULL);
    struct progress progress = { stage,
                                 statement.server,
                                 entrance,
                                 step->value->text,
                                 count_faults(stage->rules),
                                 .errors.regex = errors };
    log_file_count(statement.server->log, &progress.errors);
    progress.errors.matches = 0;
    progress.errors.last_match = logged;

    g_autofree char *text = build_statement(step, entrance);
    if (!statement_connect(&statement, error) || !statement_run(&statement, text, error))
        return false;
    if (node_get(step->map, "fails") || get_flag(step->map, "blocks"))
        return true;
    if (!loop_poll(stage->loop, is_ready_or_hindered, &progress, step->deadline_us))
        return fail(error, "after %s, the subscription is not streaming with all its tables copied",
                    WITHIN(step));
    if (progress.error)
        g_propagate_error(error, progress.error);
    return !progress.error && check_backslash(step, logged->str, error);
}

const struct verb verb_subscribe = { keys, run, check_one_claim, VERB_NEEDS_SUBSCRIBER };
