#include "proxy/audit/captured.h"

static struct watch *find_watch(const struct capture_audit *audit,
                                const struct conversation *conversation)
{
    struct watch *watch = audit->watches ? g_hash_table_lookup(audit->watches, conversation) : NULL;
    if (watch && conversation_speaker(conversation, conversation->closed_by)->ending)
        watch_close(watch, conversation->closed_by == SIDE_CLIENT ? PARTING_CLIENT : PARTING_SERVER,
                    conversation->closed_at_us);
    return watch;
}

static struct watch *add_watch(struct capture_audit *audit, const struct conversation *conversation)
{
    if (!audit->watches)
        audit->watches = g_hash_table_new(NULL, NULL);
    struct watch *watch = watch_new(audit->audit, conversation->number,
                                    conversation_address(conversation, SIDE_SERVER).text);
    g_hash_table_insert(audit->watches, (void *)conversation, watch);
    return watch;
}

/* A side whose bytes wait for their turn, or whose close does, is not silent. */
void capture_audit_packet(struct capture_audit *audit, const struct conversation *conversation)
{
    struct watch *watch = find_watch(audit, conversation);
    const struct tcp_signs *signs[] = { &conversation_speaker(conversation, SIDE_CLIENT)->signs,
                                        &conversation_speaker(conversation, SIDE_SERVER)->signs };
    if (!watch || signs[SIDE_CLIENT]->ended_us || signs[SIDE_SERVER]->ended_us)
        return;
    if (!conversation->is_waiting)
        watch_tick(watch, conversation->audience->now_us);
    watch_client_is_full(watch, signs[SIDE_CLIENT]->window_closed_us);
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        bool is_lost = signs_show_loss(signs[side], signs[side_opposite(side)]);
        watch_undelivered(watch, side, is_lost ? signs[side]->waiting_us : 0);
    }
}

void capture_audit_event(struct capture_audit *audit, const struct conversation *conversation,
                         const struct frame *frame, const struct wal_event *event)
{
    struct watch *watch = find_watch(audit, conversation);
    watch = watch ? watch : add_watch(audit, conversation);
    if (conversation->is_partial)
        watch_doubt(watch);
    watch_message(watch, &conversation->session, frame, event, conversation->place.unix_us);
}

/* A connection that was never closed has been silent for as long as the capture went on. */
void capture_audit_close(struct capture_audit *audit, const struct conversation *conversation)
{
    struct watch *watch = find_watch(audit, conversation);
    if (!watch)
        return;
    if (conversation->is_partial)
        watch_doubt(watch);
    bool was_closed = conversation_speaker(conversation, conversation->closed_by)->ending;
    watch_free(watch, was_closed ? conversation->closed_at_us : conversation->audience->now_us);
    g_hash_table_remove(audit->watches, conversation);
    if (g_hash_table_size(audit->watches) == 0)
        g_clear_pointer(&audit->watches, g_hash_table_unref);
}
