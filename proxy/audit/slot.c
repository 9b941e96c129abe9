/* What is remembered of a slot and its commits. */
#include "proxy/audit/watch.h"

/* A rule can withhold commits without end. The earliest are the ones that an ACK covers first. */
enum { OWED_MAX = 1 << 12 };

static void slot_clear(void *data)
{
    struct slot *slot = data;
    g_free(slot->name);
    g_free(slot->loop.last_message);
    g_queue_clear_full(&slot->owed, g_free);
}

void slot_unref(void *slot)
{
    g_rc_box_release_full(slot, slot_clear);
}

static char *slot_key(const char *server, const char *name)
{
    return g_strconcat(server, " ", name, NULL);
}

struct slot *slot_get(struct audit *audit, const char *server, const char *name)
{
    g_autofree char *key = name ? slot_key(server, name) : NULL;
    struct slot *slot = key ? g_hash_table_lookup(audit->slots, key) : NULL;
    if (slot)
        return g_rc_box_acquire(slot);
    slot = g_rc_box_new0(struct slot);
    slot->name = g_strdup(name);
    if (key)
        g_hash_table_insert(audit->slots, g_steal_pointer(&key), g_rc_box_acquire(slot));
    return slot;
}

void slot_forget(struct audit *audit, const char *server, const char *name)
{
    g_autofree char *key = slot_key(server, name);
    g_hash_table_remove(audit->slots, key);
}

void slot_owe(struct slot *slot, struct commit commit)
{
    const struct commit *last = g_queue_peek_tail(&slot->owed);
    if (commit.position > MAX(slot->last_commit, last ? last->position : 0) &&
        slot->owed.length < OWED_MAX)
        g_queue_push_tail(&slot->owed, g_memdup2(&commit, sizeof commit));
}

GList *slot_find_owed(const struct slot *slot, uint64_t position)
{
    GList *node = slot->owed.head;
    while (node && ((const struct commit *)node->data)->position < position)
        node = node->next;
    return node && ((const struct commit *)node->data)->position == position ? node : NULL;
}
