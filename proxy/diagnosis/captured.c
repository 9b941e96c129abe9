#include "proxy/diagnosis/captured.h"

#include "base/clock.h"
#include "proxy/audit/phrases.h"

enum { NOTES_MAX = 10 };

/* A window that has opened again may have been that of any slow reader, so it needs longer. */
#define STUCK_MIN_US SECONDS(1)
#define WAS_STUCK_MIN_US SECONDS(10)

void capture_diagnosis_init(struct capture_diagnosis *diagnosis, struct diagnoser *diagnoser)
{
    *diagnosis = (struct capture_diagnosis){ diagnoser, g_hash_table_new(NULL, NULL),
                                             .notes = g_ptr_array_new_with_free_func(g_free),
                                             .server_port = POSTGRES_PORT };
}

void capture_diagnosis_clear(struct capture_diagnosis *diagnosis)
{
    g_hash_table_unref(diagnosis->observers);
    g_ptr_array_unref(diagnosis->notes);
}

static void pass_signs(struct observer *observer, const struct conversation *conversation)
{
    observer_signs(observer, &conversation_speaker(conversation, SIDE_CLIENT)->signs,
                   &conversation_speaker(conversation, SIDE_SERVER)->signs,
                   conversation->audience->now_us);
}

static struct observer *observer_of(struct capture_diagnosis *diagnosis,
                                    const struct conversation *conversation)
{
    struct observer *observer = g_hash_table_lookup(diagnosis->observers, conversation);
    if (observer)
        return observer;
    observer = observer_new(diagnosis->diagnoser, conversation->number,
                            conversation_address(conversation, SIDE_CLIENT).text,
                            conversation_address(conversation, SIDE_SERVER).text);
    g_hash_table_insert(diagnosis->observers, (void *)conversation, observer);
    diagnosis->server_port = conversation_speaker(conversation, SIDE_SERVER)->end.port;
    pass_signs(observer, conversation);
    return observer;
}

void capture_diagnosis_packet(struct capture_diagnosis *diagnosis,
                              const struct conversation *conversation)
{
    struct observer *observer = g_hash_table_lookup(diagnosis->observers, conversation);
    if (observer)
        pass_signs(observer, conversation);
}

void capture_diagnosis_event(struct capture_diagnosis *diagnosis,
                             const struct conversation *conversation, const struct frame *frame,
                             const struct wal_event *event)
{
    observer_message(observer_of(diagnosis, conversation), &conversation->session, frame, event,
                     conversation->place.unix_us);
}

void capture_diagnosis_record(struct capture_diagnosis *diagnosis,
                              const struct conversation *conversation, enum side from,
                              enum record_kind kind)
{
    observer_record(observer_of(diagnosis, conversation), from, kind, conversation->place.unix_us);
}

/* A capture that starts when a connection is stuck already holds none of its messages. */
static void note_if_stuck(struct capture_diagnosis *diagnosis,
                          const struct conversation *conversation, unsigned end)
{
    const struct speaker *sender = &conversation->speakers[end];
    const struct speaker *receiver = &conversation->speakers[!end];
    int64_t closed_us = receiver->signs.window_closed_us;
    bool is_losing = signs_show_loss(&sender->signs, &receiver->signs);
    int64_t since_us = is_losing ? sender->signs.waiting_us : closed_us;
    int64_t stuck_us = MAX(sender->signs.packet_us, receiver->signs.packet_us) - since_us;
    if (!is_losing && receiver->signs.was_closed_for_us >= WAS_STUCK_MIN_US) {
        since_us = receiver->signs.was_closed_us;
        stuck_us = receiver->signs.was_closed_for_us;
    }
    if (!since_us || stuck_us < STUCK_MIN_US || sender->signs.has_syn ||
        diagnosis->notes->len == NOTES_MAX)
        return;
    g_ptr_array_add(
        diagnosis->notes,
        g_strdup_printf("from %s, %s %s %s for %s. If that is replication, this is %s, but the "
                        "capture holds too little of it to tell",
                        log_time(since_us).text, tcp_end_text(&receiver->end).text,
                        is_losing ? "acknowledged nothing from" : "kept its window closed to",
                        tcp_end_text(&sender->end).text, time_phrase(stuck_us).text,
                        cause_name(is_losing ? CAUSE_NETWORK_SILENT : CAUSE_CLIENT_NOT_READING)));
}

/* A client that is refused says the very same each time that it tries again. */
static void note_if_retried(struct capture_diagnosis *diagnosis,
                            const struct conversation *conversation)
{
    if (conversation->state != CONVERSATION_ENCRYPTED || !conversation->number ||
        !conversation->records.has_refused[!conversation->client] ||
        !conversation_is_over(conversation))
        return;
    uint64_t size = conversation->records.sizes[conversation->client];
    diagnosis->like_attempts = size == diagnosis->attempt_size ? diagnosis->like_attempts + 1 : 1;
    diagnosis->attempt_size = size;
    if (diagnosis->like_attempts == LOOP_LENGTH && diagnosis->notes->len < NOTES_MAX)
        g_ptr_array_add(
            diagnosis->notes,
            g_strdup_printf("by %s, %d like connections to %s had ended after what looks like an "
                            "error. That may be slot-in-use, which TLS hides; see the server's log",
                            log_time(conversation->closed_at_us).text, LOOP_LENGTH,
                            conversation_address(conversation, SIDE_SERVER).text));
}

/* Other traffic is passed over, unless there is no stream that the capture could be about. */
static bool may_be_replication(const struct capture_diagnosis *diagnosis,
                               const struct conversation *conversation)
{
    return conversation->state != CONVERSATION_IGNORED &&
           (conversation->number || !conversation->audience->streams ||
            conversation->speakers[0].end.port == diagnosis->server_port ||
            conversation->speakers[1].end.port == diagnosis->server_port);
}

void capture_diagnosis_close(struct capture_diagnosis *diagnosis,
                             const struct conversation *conversation)
{
    struct observer *observer = g_hash_table_lookup(diagnosis->observers, conversation);
    if (observer) {
        observer_free(observer, conversation->audience->now_us);
        g_hash_table_remove(diagnosis->observers, conversation);
    } else if (may_be_replication(diagnosis, conversation)) {
        note_if_stuck(diagnosis, conversation, 0);
        note_if_stuck(diagnosis, conversation, 1);
        note_if_retried(diagnosis, conversation);
    }
}
