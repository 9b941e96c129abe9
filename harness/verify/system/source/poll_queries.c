#include "harness/verify/system/source/poll_queries.h"

/* Each group stands for the effect whose bit has its number, less one. */
static const char words[] =
    "pg_logical_slot_(?:(peek)|(get))_(?:binary_)?changes|(pg_replication_slot_advance)";

/* DECLARE and PREPARE keep a query under a name, and FETCH and EXECUTE run it. */
static const char keeping[] = "\\b(?:declare|prepare)\\s+\"?([\\w-]+)[^;]*";
static const char running[] =
    "\\b(?:execute|fetch(?:\\s+(?:forward|next|all|\\d+|from|in)\\b)*)\\s+\"?([\\w-]+)";

struct poll_queries {
    GRegex *words;
    GRegex *keeping;
    GRegex *running;
    GHashTable *clients; /* struct client, by the connection's id */
};

struct client {
    GHashTable *statements; /* the effects of each that has any, by its name; as for portals */
    GHashTable *portals;
    GHashTable *kept;  /* by SQL */
    unsigned unsynced; /* of what has been executed since the last Sync */
    GQueue waiting;    /* the effects behind each ReadyForQuery that is due */
    bool is_outside_transaction;
};

static void client_free(void *data)
{
    struct client *client = data;
    g_hash_table_unref(client->statements);
    g_hash_table_unref(client->portals);
    g_hash_table_unref(client->kept);
    g_queue_clear(&client->waiting);
    g_free(client);
}

struct poll_queries *poll_queries_new(void)
{
    const struct poll_queries queries = {
        g_regex_new(words, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL),
        g_regex_new(keeping, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL),
        g_regex_new(running, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL),
        g_hash_table_new_full(NULL, NULL, NULL, client_free),
    };
    return g_memdup2(&queries, sizeof queries);
}

void poll_queries_free(struct poll_queries *queries)
{
    g_regex_unref(queries->words);
    g_regex_unref(queries->keeping);
    g_regex_unref(queries->running);
    g_hash_table_unref(queries->clients);
    g_free(queries);
}

static struct client *client_of(struct poll_queries *queries, unsigned id)
{
    struct client *client = g_hash_table_lookup(queries->clients, GUINT_TO_POINTER(id));
    if (!client) {
        client = g_new0(struct client, 1);
        client->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        client->portals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        client->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(queries->clients, GUINT_TO_POINTER(id), client);
    }
    return client;
}

static unsigned effects_of_calls(const struct poll_queries *queries, const char *text)
{
    unsigned effects = 0;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(queries->words, text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        effects |= 1U << (g_match_info_get_match_count(match) - 2);
    return effects;
}

static unsigned find_named(GHashTable *table, struct span name)
{
    return name.at ? GPOINTER_TO_UINT(g_hash_table_lookup(table, name.at)) : 0;
}

static void set_named(GHashTable *table, struct span name, unsigned effects)
{
    if (name.at && effects)
        g_hash_table_replace(table, span_dup(name), GUINT_TO_POINTER(effects));
    else if (name.at)
        g_hash_table_remove(table, name.at);
}

static void keep_queries(const struct poll_queries *queries, struct client *client,
                         struct span text)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(queries->keeping, text.at ? (const char *)text.at : "", 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) found = g_match_info_fetch_all(match);
        set_named(client->kept, span_of_text(found[1]), effects_of_calls(queries, found[0]));
    }
}

static unsigned effects_of_text(const struct poll_queries *queries, const struct client *client,
                                struct span text)
{
    g_autofree char *rest = g_regex_replace_literal(
        queries->keeping, text.at ? (const char *)text.at : "", -1, 0, "", 0, NULL);
    unsigned effects = effects_of_calls(queries, rest);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(queries->running, rest, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        effects |= find_named(client->kept, span_of_text(name));
    }
    return effects;
}

static unsigned effects_of_frame(const struct poll_queries *queries, const struct client *client,
                                 const struct frame *frame)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    if (frame->type == FRAME_QUERY)
        return effects_of_text(queries, client, cursor_string(&cursor));
    return frame->type == FRAME_EXECUTE ? find_named(client->portals, cursor_string(&cursor)) : 0;
}

unsigned poll_queries_asked(struct poll_queries *queries, unsigned id, const struct frame *frame)
{
    return effects_of_frame(queries, client_of(queries, id), frame);
}

void poll_queries_note_request(struct poll_queries *queries, unsigned id, const struct frame *frame)
{
    struct client *client = client_of(queries, id);
    struct cursor cursor = { .rest = frame_body(frame) };
    struct cursor text = cursor;
    if (frame->type == FRAME_PARSE)
        cursor_string(&text);
    if (frame->type == FRAME_PARSE || frame->type == FRAME_QUERY)
        keep_queries(queries, client, cursor_string(&text));
    client->unsynced |= poll_queries_asked(queries, id, frame);
    if (frame->type == FRAME_PARSE) {
        struct span name = cursor_string(&cursor);
        set_named(client->statements, name,
                  effects_of_text(queries, client, cursor_string(&cursor)));
    } else if (frame->type == FRAME_BIND) {
        struct span name = cursor_string(&cursor);
        set_named(client->portals, name, find_named(client->statements, cursor_string(&cursor)));
    } else if (frame->type == FRAME_QUERY || frame->type == FRAME_SYNC) {
        g_queue_push_tail(&client->waiting, GUINT_TO_POINTER(client->unsynced));
        client->unsynced = 0;
    }
}

void poll_queries_note_reply(struct poll_queries *queries, unsigned id, const struct frame *frame)
{
    struct client *client = client_of(queries, id);
    if (frame->type != FRAME_READY)
        return;
    g_queue_pop_head(&client->waiting);
    client->is_outside_transaction = span_is(frame_body(frame), "I");
}

unsigned poll_queries_answering(struct poll_queries *queries, unsigned id)
{
    struct client *client = client_of(queries, id);
    return client->waiting.length ? GPOINTER_TO_UINT(g_queue_peek_head(&client->waiting))
                                  : client->unsynced;
}

bool poll_queries_is_idle(struct poll_queries *queries, unsigned id)
{
    const struct client *client = client_of(queries, id);
    return client->is_outside_transaction && !client->waiting.length && !client->unsynced;
}

void poll_queries_forget(struct poll_queries *queries, unsigned id)
{
    g_hash_table_remove(queries->clients, GUINT_TO_POINTER(id));
}
