/* ack: has the reader acknowledge a position, and waits until that has had its effect. */
#include "decoder/events/scalars.h"
#include "harness/scenario/stage/history.h"
#include "harness/verbs/barrier.h"

static bool looks_like_position(const char *text)
{
    return g_ascii_isdigit(*text) || lsn_scan(text, &(uint64_t){ 0 });
}

static bool check_position_or_event(const char *text, GError **error)
{
    if (looks_like_position(text))
        return parse_position(text, &(uint64_t){ 0 }) ||
               bad_input(error, "expected an event or " POSITION_EXPECTED ", not \"%s\"", text);
    g_auto(Pattern) pattern = { 0 };
    return parse_expectation(&pattern, text, error);
}

static const char *const all_fields[] = { "write", "flush", "apply", NULL };

static bool check_field(const char *text, GError **error)
{
    return check_choice("field", text, all_fields, error);
}

static const struct key keys[] = {
    { "ack", SHAPE_TEXT, check_position_or_event,
      .about = "Acknowledges a position, or that of the last such event that expect has passed." },
    { "fields", SHAPE_TEXTS, check_field, .about = "Which of write, flush and apply to set." },
    READER_KEY,
    { 0 },
};

static bool find_position(const struct stage *stage, const struct reader *reader, const char *text,
                          uint64_t *lsn, GError **error)
{
    if (looks_like_position(text))
        return parse_position(text, lsn);
    return history_find_lsn(stage->readers, reader->slot, text, lsn, error);
}

static struct wal_event build_ack(const struct node *fields, uint64_t lsn)
{
    struct wal_event ack = { .type = EVENT_ACK };
    guint count = fields ? node_count(fields) : g_strv_length((char **)all_fields);
    for (guint i = 0; i < count; i++) {
        const char *name = fields ? node_item(fields, i)->text : all_fields[i];
        field_set_number(field_find(name, EVENTS(ACK)), &ack, lsn);
    }
    return ack;
}

struct delivery {
    struct stage *stage;
    struct reader *reader;
    uint64_t number;           /* of this ACK among the reader's */
    uint64_t forwarded_before; /* by the proxy */
    struct ack awaited;
    GError *error;
};

static bool proxy_has_handled(void *context)
{
    const struct delivery *delivery = context;
    const struct link *link = stage_link_of(delivery->stage, delivery->reader);
    if (!link)
        return true;
    enum motion motion = link_motion(link, SIDE_CLIENT);
    return motion == MOTION_IDLE ? link->relay.acks_seen >= delivery->number
                                 : motion != MOTION_MOVING;
}

/* The server shows the time of the last status update that it has begun on. If the connection has
 * ended instead, the walsender lets go of the slot only after it has taken all that came. */
static bool server_has_handled(void *context)
{
    struct delivery *delivery = context;
    g_autofree char *pid = g_strdup_printf("%u", delivery->reader->backend_pid);
    g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, delivery->awaited.sent_at);
    return server_affirms(
               stage_server_of(delivery->stage, delivery->reader),
               "select not exists ("
               "    select from pg_stat_replication join pg_replication_slots on active_pid = pid"
               "    where pid = $1 and (confirmed_flush_lsn < $2 or reply_time is null or"
               "        extract(epoch from reply_time - '2000-01-01Z') * 1000000 < $3))",
               (const char *[]){ pid, lsn_text(delivery->awaited.flush).text, time, NULL },
               &delivery->error) ||
           delivery->error;
}

/* Decides what the server has to show. Returns false if the ACK was dropped or is being held. */
static bool choose_evidence(struct delivery *delivery)
{
    struct link *link = stage_link_of(delivery->stage, delivery->reader);
    delivery->awaited = (struct ack){ .sent_at = INT64_MAX };
    if (!link)
        return true;
    if (link->relay.acks_forwarded == delivery->forwarded_before ||
        outbox_holds_bytes(&link->relay.flows[SIDE_CLIENT].outbox))
        return false;
    /* Updates are taken in order, so a probe behind the ACK proves that it is done with, and the
     * slot saved. Where a rule has stopped the link, the ACK's own marks have to do. */
    delivery->awaited = link->relay.last_ack;
    int64_t now = timestamp_from_unix(g_get_real_time()) + 1;
    if (probe_server(link, now, false))
        delivery->awaited = (struct ack){ .sent_at = now };
    return true;
}

static bool await_effect(struct delivery *delivery, const struct step *step, GError **error)
{
    struct loop *loop = delivery->stage->loop;
    if (!loop_wait(loop, proxy_has_handled, delivery, step->deadline_us))
        return fail(error, "the proxy did not pass the ACK on within %s", WITHIN(step));
    /* A server that is shutting down takes no queries. */
    if (stage_has_stopped(delivery->stage, stage_server_of(delivery->stage, delivery->reader)) ||
        !choose_evidence(delivery))
        return true;
    if (!loop_poll(loop, server_has_handled, delivery, step->deadline_us))
        return fail(error, "the server did not handle the ACK within %s", WITHIN(step));
    if (delivery->error)
        g_propagate_error(error, delivery->error);
    return !delivery->error;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct reader *reader = step_reader(stage, step, error);
    uint64_t lsn = 0;
    if (!reader || !find_position(stage, reader, step->value->text, &lsn, error))
        return false;
    reader_catch_up(reader);
    const struct link *link = stage_link_of(stage, reader);
    if (!link || !reader_acknowledge(reader, build_ack(node_get(step->map, "fields"), lsn)))
        return fail(error, "cannot acknowledge, since the stream has ended%s%s",
                    reader->close_text ? ", with " : "",
                    reader->close_text ? reader->close_text : "");
    struct delivery delivery = { stage, reader, reader->acks_sent,
                                 .forwarded_before = link->relay.acks_forwarded };
    return await_effect(&delivery, step, error);
}

const struct verb verb_ack = { keys, run, .traits = VERB_NEEDS_READER };
