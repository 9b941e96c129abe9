#include "harness/verify/system/sinks/commits.h"

#include "harness/verify/system/links.h"

enum { BEGINS = 1 << 0, COMMITS = 1 << 1, WRITES = 1 << 2 };

/* The last group that matches says which. */
static const unsigned effect_of_group[] = { 0, BEGINS, COMMITS, WRITES };
static const char words[] = "(?:^|;)\\s*(?:(begin|start\\s+transaction)|(commit|end))\\b"
                            "|\\b(insert|update|delete|truncate|copy|merge|call)\\b";

struct client {
    GHashTable *statements; /* what each prepared one does, by its name */
    bool is_hooks;          /* and so it is never held */
    bool in_transaction;
    bool is_committing;
    bool is_busy;
    unsigned tokens;   /* sent since the last commit */
    unsigned earliest; /* the lowest send_rank among them */
    int64_t due_us;    /* of the message that --sink-delay holds, or 0 */
};

static void client_free(struct client *client)
{
    g_hash_table_unref(client->statements);
    g_free(client);
}

static struct client *client_of(const struct commits *commits, const struct relay *relay)
{
    struct client *client = g_hash_table_lookup(commits->clients, GUINT_TO_POINTER(relay->id));
    if (!client) {
        client = g_new0(struct client, 1);
        client->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        client->is_hooks =
            links_is_from_group(commits->proxy, relay->id, commits->sink->env->hook_group);
        g_hash_table_insert(commits->clients, GUINT_TO_POINTER(relay->id), client);
    }
    return client;
}

static unsigned effects_of_text(const struct commits *commits, struct span text)
{
    unsigned effects = 0;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(commits->words, text.at ? (const char *)text.at : "", (gssize)text.size, 0,
                       0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        effects |= effect_of_group[g_match_info_get_match_count(match) - 1];
    return effects;
}

/* What the server will do on getting the frame. */
static unsigned effects_of(const struct commits *commits, const struct client *client,
                           const struct frame *frame)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    if (frame->type == FRAME_QUERY)
        return effects_of_text(commits, cursor_string(&cursor));
    if (frame->type != FRAME_BIND)
        return 0;
    cursor_string(&cursor);
    struct span name = cursor_string(&cursor);
    return cursor.failed ? 0 : GPOINTER_TO_UINT(g_hash_table_lookup(client->statements, name.at));
}

static bool is_commit(const struct client *client, unsigned effects)
{
    return (effects & COMMITS) ||
           ((effects & WRITES) && !(effects & BEGINS) && !client->in_transaction);
}

static unsigned earliest_with(const struct commits *commits, const struct client *client,
                              const struct frame *frame)
{
    unsigned rank = sink_earliest_sent(commits->sink, frame->bytes);
    return client->tokens ? MIN(rank, client->earliest) : rank;
}

static unsigned note_tokens(const struct commits *commits, struct client *client,
                            const struct frame *frame)
{
    unsigned count = record_tokens(commits->sink->recorder, FACT_WRITING, frame->bytes);
    client->earliest = earliest_with(commits, client, frame);
    client->tokens += count;
    return count;
}

static bool delay_has_passed(struct commits *commits, struct client *client,
                             const struct frame *frame)
{
    struct sink *sink = commits->sink;
    if (!client->due_us)
        client->due_us =
            deadline_in(sink->settings->sink_delay_us * note_tokens(commits, client, frame));
    int64_t left_us = client->due_us - g_get_monotonic_time();
    const struct timeval left = timeval_from_us(left_us);
    if (left_us > 0)
        evtimer_add(commits->timer, &left);
    return left_us <= 0;
}

static bool admits_from_client(struct commits *commits, struct client *client,
                               const struct frame *frame)
{
    struct sink *sink = commits->sink;
    if (sink->settings->sink_delay_us && !delay_has_passed(commits, client, frame))
        return false;
    if (sink->action != SINK_HOLDS || !is_commit(client, effects_of(commits, client, frame)))
        return true;
    return sink_lets_overtake(sink, earliest_with(commits, client, frame)) ||
           !sink_counts_down(sink, SINK_HOLDS);
}

static bool admits_from_server(struct commits *commits, struct client *client,
                               const struct frame *frame)
{
    if (frame->type != FRAME_COMMAND_COMPLETE || !client->is_committing)
        return true;
    client->is_committing = false;
    if (client->tokens)
        RECORD(commits->sink->recorder, FACT_SINK_COMMIT, .value = client->tokens);
    client->tokens = 0;
    return !sink_counts_down(commits->sink, SINK_STOPS_AFTER);
}

static size_t admit(void *data, const struct flow *flow, const struct frame *frame)
{
    struct commits *commits = data;
    struct client *client = client_of(commits, flow->relay);
    enum side held_side = commits->sink->action == SINK_HOLDS ? SIDE_CLIENT : SIDE_SERVER;
    if (client->is_hooks)
        return frame->size;
    if (commits->held_id == flow->relay->id && flow->from == held_side)
        return 0;
    bool was_hit = commits->sink->is_hit;
    if ((flow->from == SIDE_CLIENT ? admits_from_client : admits_from_server)(commits, client,
                                                                              frame))
        return frame->size;
    if (commits->sink->is_hit && !was_hit)
        commits->held_id = flow->relay->id;
    return 0;
}

static void set_busy(struct commits *commits, struct client *client, bool is_busy)
{
    commits->busy += is_busy - client->is_busy;
    client->is_busy = is_busy;
}

/* The setting may also stand in the start-up packet. */
static bool turns_triggers_off(const struct frame *frame)
{
    static GRegex *regex;
    if (!regex)
        regex = g_regex_new("(?i)session_replication_role|disable\\s+trigger",
                            G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_match_full(regex, (const char *)frame->bytes.at, (gssize)frame->bytes.size, 0, 0,
                              NULL, NULL);
}

static void pass_from_client(struct commits *commits, struct client *client,
                             const struct frame *frame)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    if (frame->type == FRAME_PARSE) {
        char *name = span_dup(cursor_string(&cursor));
        g_hash_table_replace(client->statements, name ? name : g_strdup(""),
                             GUINT_TO_POINTER(effects_of_text(commits, cursor_string(&cursor))));
    }
    if (commits->has_triggers && turns_triggers_off(frame)) {
        commits->has_triggers = false;
        RECORD(commits->sink->recorder, FACT_TRIGGERS_OFF);
    }
    unsigned effects = effects_of(commits, client, frame);
    client->is_committing |= is_commit(client, effects);
    client->in_transaction = (client->in_transaction || (effects & BEGINS)) && !(effects & COMMITS);
    if (!client->due_us)
        note_tokens(commits, client, frame);
    client->due_us = 0;
    commits->has_seen_one |= client->is_committing && client->tokens;
    if (frame->type == FRAME_QUERY || frame->type == FRAME_SYNC)
        set_busy(commits, client, true);
}

static void pass(void *data, const struct flow *flow, const struct frame *frame,
                 const struct wal_event *event G_GNUC_UNUSED)
{
    struct commits *commits = data;
    struct client *client = client_of(commits, flow->relay);
    if (client->is_hooks)
        return;
    if (flow->from == SIDE_CLIENT) {
        pass_from_client(commits, client, frame);
    } else if (frame->type == FRAME_READY) {
        client->in_transaction = !span_is(frame_body(frame), "I");
        client->is_committing = false;
        commits->endings += !client->in_transaction;
        set_busy(commits, client, false);
        recorder_note_activity(commits->sink->recorder);
    }
}

static void note_close(void *data, const struct relay *relay)
{
    struct commits *commits = data;
    struct client *client = g_hash_table_lookup(commits->clients, GUINT_TO_POINTER(relay->id));
    if (client)
        set_busy(commits, client, false);
    g_hash_table_remove(commits->clients, GUINT_TO_POINTER(relay->id));
    commits->endings++;
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    links_advance(((struct commits *)data)->proxy);
}

struct commits *commits_new(struct sink *sink, uint16_t *port, GError **error)
{
    struct commits *commits = g_new(struct commits, 1);
    *commits = (struct commits){
        .sink = sink,
        .tap = { admit, pass, note_close, commits },
        .rules = rule_set_new(0),
        .clients = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)client_free),
        .words = g_regex_new(words, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL),
        .timer = evtimer_new(sink->loop->base, on_timer, commits),
    };
    commits->rules->tap = &commits->tap;
    commits->proxy =
        server_new_proxy(sink->servers->sink_server, commits->rules, silent_journal(), error);
    struct address address = { (char *)sink->settings->listen, 0 };
    if (!commits->proxy || !proxy_listen(commits->proxy, &address, error)) {
        commits_free(commits);
        return NULL;
    }
    *port = address.port;
    return commits;
}

void commits_free(struct commits *commits)
{
    if (!commits)
        return;
    proxy_free(commits->proxy);
    rule_set_free(commits->rules);
    g_hash_table_unref(commits->clients);
    g_regex_unref(commits->words);
    event_free(commits->timer);
    g_free(commits);
}

void commits_release(struct commits *commits, bool finishes)
{
    struct link *link = links_find(commits->proxy, commits->held_id);
    commits->held_id = 0;
    if (link)
        (finishes ? link_advance : link_close)(link);
}
