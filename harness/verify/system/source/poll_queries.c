#include "harness/verify/system/source/poll_queries.h"

/* Beside enum poll_effect: DECLARE and PREPARE keep a query, and FETCH and EXECUTE run it. */
enum { KEEPS_QUERY = 1 << 3, RUNS_KEPT = 1 << 4 };

/* Each group stands for the effect whose bit has its number, less one. */
static const char words[] = "pg_logical_slot_(?:(peek)|(get))_(?:binary_)?changes"
                            "|(pg_replication_slot_advance)"
                            "|^\\s*(?:(declare|prepare)|(fetch|execute))\\s";

struct poll_queries {
    GRegex *words;
    GHashTable *clients; /* struct client, by the connection's id */
};

struct client {
    GHashTable *statements; /* the effects of each that has any, by its name; as for portals */
    GHashTable *portals;
    unsigned kept;     /* by SQL; a consumer is taken to have one such query for its slot */
    unsigned unsynced; /* of what has been executed since the last Sync */
    GQueue waiting;    /* the effects behind each ReadyForQuery that is due */
    bool is_outside_transaction;
};

static void client_free(void *data)
{
    struct client *client = data;
    g_hash_table_unref(client->statements);
    g_hash_table_unref(client->portals);
    g_queue_clear(&client->waiting);
    g_free(client);
}

struct poll_queries *poll_queries_new(void)
{
    const struct poll_queries queries = {
        g_regex_new(words, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL),
        g_hash_table_new_full(NULL, NULL, NULL, client_free),
    };
    return g_memdup2(&queries, sizeof queries);
}

void poll_queries_free(struct poll_queries *queries)
{
    g_regex_unref(queries->words);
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
        g_hash_table_insert(queries->clients, GUINT_TO_POINTER(id), client);
    }
    return client;
}

static unsigned effects_of_text(const struct poll_queries *queries, struct span text)
{
    unsigned effects = 0;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(queries->words, text.at ? (const char *)text.at : "", 0, &match);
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

static unsigned effects_of_frame(const struct poll_queries *queries, const struct client *client,
                                 const struct frame *frame)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    if (frame->type == FRAME_QUERY)
        return effects_of_text(queries, cursor_string(&cursor));
    return frame->type == FRAME_EXECUTE ? find_named(client->portals, cursor_string(&cursor)) : 0;
}

unsigned poll_queries_asked(struct poll_queries *queries, unsigned id, const struct frame *frame)
{
    const struct client *client = client_of(queries, id);
    unsigned effects = effects_of_frame(queries, client, frame);
    return effects & KEEPS_QUERY ? 0 : effects & RUNS_KEPT ? client->kept : effects;
}

void poll_queries_note_request(struct poll_queries *queries, unsigned id, const struct frame *frame)
{
    struct client *client = client_of(queries, id);
    struct cursor cursor = { .rest = frame_body(frame) };
    unsigned effects = effects_of_frame(queries, client, frame);
    if ((effects & KEEPS_QUERY) && (effects & POLL_READS))
        client->kept = effects & POLL_READS;
    client->unsynced |= poll_queries_asked(queries, id, frame);
    if (frame->type == FRAME_PARSE) {
        struct span name = cursor_string(&cursor);
        set_named(client->statements, name, effects_of_text(queries, cursor_string(&cursor)));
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
