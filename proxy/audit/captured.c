#include "proxy/audit/captured.h"

static struct watch *watch_of(struct capture_audit *audit, const struct conversation *conversation)
{
    if (!audit->watches)
        audit->watches = g_hash_table_new(NULL, NULL);
    struct watch *watch = g_hash_table_lookup(audit->watches, conversation);
    if (!watch) {
        const struct tcp_end *server = &conversation_speaker(conversation, SIDE_SERVER)->end;
        watch = watch_new(audit->audit, conversation->number, tcp_end_text(server).text);
        g_hash_table_insert(audit->watches, (void *)conversation, watch);
    }
    if (conversation->is_partial)
        watch_doubt(watch);
    if (conversation_speaker(conversation, conversation->closed_by)->ending)
        watch_close(watch, conversation->closed_by == SIDE_CLIENT ? PARTING_CLIENT : PARTING_SERVER,
                    conversation->closed_at_us);
    audit->latest_us = MAX(audit->latest_us, conversation->place.unix_us);
    return watch;
}

void capture_audit_event(struct capture_audit *audit, const struct conversation *conversation,
                         const struct frame *frame, const struct wal_event *event)
{
    watch_message(watch_of(audit, conversation), &conversation->session, frame, event,
                  conversation->place.unix_us);
}

/* A connection that was never closed has been silent for as long as the capture went on. */
void capture_audit_close(struct capture_audit *audit, const struct conversation *conversation)
{
    struct watch *watch = watch_of(audit, conversation);
    bool was_closed = conversation_speaker(conversation, conversation->closed_by)->ending;
    watch_free(watch, was_closed ? conversation->closed_at_us : audit->latest_us);
    g_hash_table_remove(audit->watches, conversation);
    if (g_hash_table_size(audit->watches) == 0)
        g_clear_pointer(&audit->watches, g_hash_table_unref);
}
