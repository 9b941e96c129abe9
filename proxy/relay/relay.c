#include "proxy/relay/relay.h"

#include "proxy/relay/faults/lookahead.h"
#include "proxy/relay/faults/passage.h"

static GHashTable *new_bytes_by_oid(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
}

static void flow_init(struct relay *relay, enum side from, const struct relay_setup *setup)
{
    struct flow *flow = &relay->flows[from];
    *flow = (struct flow){
        .relay = relay,
        .from = from,
        .starved = true,
        .deferred = g_ptr_array_new(),
        .counted_in_bundle = g_ptr_array_new(),
        .owed_types = new_bytes_by_oid(),
        .owed_relations = new_bytes_by_oid(),
        .swap.label = g_string_new(NULL),
    };
    outbox_init(&flow->outbox, setup->write, setup->writer_contexts[side_opposite(from)]);
    passage_init(&flow->message, false);
    passage_init(&flow->txn, true);
}

static void flow_clear(struct flow *flow)
{
    outbox_clear(&flow->outbox);
    passage_clear(&flow->message);
    passage_clear(&flow->txn);
    lookahead_free(flow->lookahead);
    g_clear_pointer(&flow->pending, g_byte_array_unref);
    g_ptr_array_unref(flow->deferred);
    g_ptr_array_unref(flow->counted_in_bundle);
    g_hash_table_unref(flow->owed_types);
    g_hash_table_unref(flow->owed_relations);
    g_string_free(flow->swap.label, true);
}

void relay_init(struct relay *relay, const struct relay_setup *setup)
{
    *relay = (struct relay){
        .id = setup->id,
        .client_name = setup->client_name,
        .rules = setup->rules,
        .journal = setup->journal,
    };
    session_init(&relay->session);
    flow_init(relay, SIDE_CLIENT, setup);
    flow_init(relay, SIDE_SERVER, setup);
}

void relay_clear(struct relay *relay)
{
    const struct tap *tap = relay->rules->tap;
    if (tap)
        tap->close(tap->context, relay);
    flow_clear(&relay->flows[SIDE_CLIENT]);
    flow_clear(&relay->flows[SIDE_SERVER]);
    session_clear(&relay->session);
}

void relay_refuse(struct relay *relay, const char *sqlstate, const char *message)
{
    struct flow *to_client = &relay->flows[SIDE_SERVER];
    flow_add_fatal(to_client, sqlstate, message);
    flow_stop(to_client, NULL);
    relay->flows[SIDE_CLIENT].halted = true;
}

bool relay_probe(struct relay *relay, int64_t timestamp, bool wants_reply)
{
    struct flow *to_server = &relay->flows[SIDE_CLIENT];
    if (relay->session.phase != PHASE_STREAMING || relay->frozen || to_server->message_left ||
        to_server->halted || to_server->ended || to_server->outbox.state != OUTBOX_EMPTY)
        return false;
    const struct wal_event probe = {
        .type = EVENT_ACK,
        .write = relay->last_ack.write,
        .flush = relay->last_ack.flush,
        .apply = relay->last_ack.apply,
        .sent_at = timestamp,
        .flags = wants_reply ? EVENT_FLAG_REPLY : 0,
    };
    flow_add_feedback(to_server, &probe);
    return true;
}

void relay_notice(struct relay *relay, enum notice notice, const char *format, ...)
{
    if (relay->notices & notice)
        return;
    relay->notices |= notice;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    journal_note(relay->journal, relay->id, "%s", text);
}
