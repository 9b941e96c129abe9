#include "proxy/relay/faults/txn.h"

#include "proxy/relay/faults/fit.h"
#include "proxy/relay/faults/lookahead.h"
#include "proxy/relay/faults/passage.h"

bool txn_look_ahead(struct flow *flow, const struct frame *frame, struct span input)
{
    struct relay *relay = flow->relay;
    if (!flow->lookahead) {
        if (relay->rules->for_txns->len == 0 ||
            !types_include(EVENTS_TXN_START, session_classify(&relay->session, flow->from, frame)))
            return true;
        flow->lookahead = lookahead_new(relay->session.stream, relay->rules->for_txns);
    }
    const struct origin origin = relay_origin(relay);
    if (lookahead_scan(flow->lookahead, &origin, input) || flow->ended)
        return true;
    if (input.size <= HOLD_SIZE_MAX)
        return false;
    relay_notice(relay, NOTICE_HOLD_LIMIT,
                 "a transaction is over the limit of %d MB that a rule can keep; txn filters saw "
                 "only that much of it",
                 HOLD_SIZE_MAX >> 20);
    return true;
}

static void open_txn(struct flow *flow, struct wal_event *begin)
{
    struct passage *txn = &flow->txn;
    if (txn->active)
        passage_abandon(flow, txn);
    passage_open(flow, txn, begin->type);
    const GPtrArray *rules = flow->relay->rules->for_txns;
    for (guint i = 0; i < rules->len; i++) {
        if (lookahead_matched(flow->lookahead, rules->pdata[i]) &&
            (!begin->is_bundled || fit_admits_for_bundled_txn(flow->relay, rules->pdata[i])) &&
            !passage_offer(flow, txn, rules->pdata[i], begin))
            break;
    }
    txn->active = txn->rules->len > 0 || flow->swap.partner == txn;
}

static GHashTable *owed_like(const struct flow *flow, const struct wal_event *description)
{
    return description->type == EVENT_TYPE ? flow->owed_types : flow->owed_relations;
}

static gboolean send_description(void *oid G_GNUC_UNUSED, void *frame, void *outbox)
{
    outbox_add_repeated(outbox, frame, 1);
    return true;
}

static void track_descriptions(struct flow *flow, const struct frame *frame,
                               const struct wal_event *event)
{
    bool withheld = flow->txn.dropped || flow->swap.first == &flow->txn;
    if (types_include(EVENTS_SCHEMA, event->type) && withheld) {
        g_hash_table_insert(owed_like(flow, event), GUINT_TO_POINTER(event->oid),
                            g_bytes_new(frame->bytes.at, frame->size));
        flow->owes_descriptions = true;
    } else if (types_include(EVENTS_SCHEMA, event->type)) {
        g_hash_table_remove(owed_like(flow, event), GUINT_TO_POINTER(event->oid));
    } else if (types_include(EVENTS_CHANGE | EVENTS(STREAM_START), event->type) && !withheld) {
        g_hash_table_foreach_remove(flow->owed_types, send_description, &flow->outbox);
        g_hash_table_foreach_remove(flow->owed_relations, send_description, &flow->outbox);
        flow->owes_descriptions = false;
    }
}

bool txn_before_message(struct flow *flow, const struct frame *frame, struct wal_event *event)
{
    if (flow->lookahead) {
        if (types_include(EVENTS_TXN_START, event->type))
            open_txn(flow, event);
        g_clear_pointer(&flow->lookahead, lookahead_free);
    }
    if (event->type == EVENT_STREAM_START && flow->relay->rules->for_txns->len)
        relay_notice(flow->relay, NOTICE_STREAMED_TXN,
                     "txn rules do not apply to streamed transactions, such as %u; use the "
                     "stream_* targets",
                     event->xid);
    flow->message_in_txn = flow->txn.active && types_include(EVENTS_DATA, event->type);
    if (flow->message_in_txn && !types_include(EVENTS_TXN_START, event->type))
        passage_log_rules(flow, &flow->txn);
    if (txn_is_watching(flow))
        track_descriptions(flow, frame, event);
    if (flow->message_in_txn && types_include(EVENTS_TXN_END, event->type))
        passage_reach_inside(flow, &flow->txn);
    return !flow->halted && !(flow->message_in_txn && flow->txn.dropped);
}

void txn_after_message(struct flow *flow, const struct wal_event *event)
{
    if (!flow->txn.active || !types_include(EVENTS_TXN_END, event->type))
        return;
    outbox_set_pace(&flow->outbox, flow->txn.pace);
    passage_close(flow, &flow->txn);
    outbox_set_pace(&flow->outbox, (struct pace){ 0 });
}
