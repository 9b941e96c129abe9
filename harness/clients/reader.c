#include "harness/clients/reader.h"

#include "decoder/events/scalars.h"
#include "harness/clients/feedback.h"

#include <poll.h>

static void close_with(struct reader *reader, const PGresult *outcome)
{
    const char *code = outcome ? PQresultErrorField(outcome, PG_DIAG_SQLSTATE) : NULL;
    reader->close_code = g_strdup(code);
    if (outcome && PQresultStatus(outcome) == PGRES_COMMAND_OK)
        reader->close_tag = g_strdup(PQcmdStatus((PGresult *)outcome));
    reader->close_text = code                ? sql_error_text(outcome)
                         : reader->close_tag ? g_strdup_printf("the tag \"%s\"", reader->close_tag)
                         : sql_ran_out_of_memory(reader->sql) ? g_strdup(OUT_OF_MEMORY_TEXT)
                                                              : g_strdup("no error message");
    reader_disconnect(reader);
}

bool reader_acknowledge(struct reader *reader, struct wal_event ack)
{
    if (reader->closed)
        return false;
    reader->acks_sent++;
    return feedback_send(reader->sql, &ack);
}

/* A message with several events is listed once for each, which only reading it can tell. */
static void keep(struct reader *reader, struct span body)
{
    struct received message = { .body = g_bytes_new(body.at, body.size) };
    g_array_append_val(reader->received, message);
    if (!stream_is_untagged(reader->arrivals))
        return;
    struct wal_event event;
    stream_read(reader->arrivals, SIDE_SERVER, body, &event);
    while (event.is_bundled && stream_read_next(reader->arrivals, &event)) {
        const struct received next = { g_bytes_ref(message.body), .continues = true };
        g_array_append_val(reader->received, next);
    }
}

void received_read(const struct received *message, struct stream *stream, struct wal_event *event)
{
    if (message->continues)
        stream_read_next(stream, event);
    else
        stream_read(stream, SIDE_SERVER, span_of_bytes(message->body), event);
}

static void receive(struct reader *reader, struct span body)
{
    keep(reader, body);
    enum event_type type = stream_classify(reader->stream, SIDE_SERVER, body);
    if (reader->habits.per_row_us && types_include(EVENTS_ROW | EVENTS(RAW), type)) {
        const struct timeval pause = timeval_from_us(reader->habits.per_row_us);
        evtimer_add(reader->row_timer, &pause);
    }
    if (reader->habits.silent || type != EVENT_KEEPALIVE)
        return;
    struct wal_event keepalive;
    stream_read(reader->stream, SIDE_SERVER, body, &keepalive);
    if (keepalive.flags & EVENT_FLAG_REPLY)
        reader_acknowledge(reader, (struct wal_event){ 0 });
}

bool reader_is_busy(const struct reader *reader)
{
    return reader->row_timer && evtimer_pending(reader->row_timer, NULL);
}

/* Takes the messages that libpq has buffered, and closes if the stream has ended. */
static void take_buffered(struct reader *reader, bool connected)
{
    PGconn *pg = reader->sql->pg;
    int size = 0;
    for (char *body = NULL; (size = PQgetCopyData(pg, &body, true)) > 0;) {
        receive(reader, (struct span){ (const uint8_t *)body, (size_t)size });
        PQfreemem(body);
        if (reader_is_busy(reader))
            return;
    }
    bool has_outcome = size == -1 && !PQisBusy(pg);
    if (size == 0 && connected && PQstatus(pg) == CONNECTION_OK)
        return;
    g_autoptr(PGresult) outcome = has_outcome ? PQgetResult(pg) : NULL;
    close_with(reader, outcome);
}

/* Runs when the socket is readable, and when the work on a row is over. */
static void on_ready(evutil_socket_t fd G_GNUC_UNUSED, short what, void *context)
{
    struct reader *reader = context;
    /* libpq closes the socket when it finds the end, so the event has to go first. */
    event_del(reader->readable);
    take_buffered(reader, what == EV_TIMEOUT || PQconsumeInput(reader->sql->pg));
    if (!reader->closed && !reader_is_busy(reader))
        event_add(reader->readable, NULL);
}

static void on_feedback_due(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                            void *reader)
{
    reader_acknowledge(reader, (struct wal_event){ 0 });
}

void reader_catch_up(struct reader *reader)
{
    while (!reader->closed && !reader_is_busy(reader) &&
           poll(&(struct pollfd){ PQsocket(reader->sql->pg), POLLIN, 0 }, 1, 0) != 0)
        on_ready(-1, EV_READ, reader);
}

static void clear_received(void *data)
{
    g_bytes_unref(((struct received *)data)->body);
}

struct reader *reader_start(struct loop *loop, const struct login *login,
                            const struct command *start, struct reader_habits habits,
                            int64_t deadline_us, GError **error)
{
    g_autoptr(Sql) sql = sql_connect(loop, login, deadline_us, error);
    g_autofree char *command = command_format_start(start);
    g_autoptr(PGresult) result = sql ? sql_query(sql, command, NULL, deadline_us, error) : NULL;
    if (!result)
        return NULL;

    struct reader *reader = g_new0(struct reader, 1);
    reader->slot = g_strdup(start->slot);
    reader->backend_pid = (uint32_t)PQbackendPID(sql->pg);
    reader->readable = event_new(loop->base, PQsocket(sql->pg), EV_READ, on_ready, reader);
    reader->row_timer = evtimer_new(loop->base, on_ready, reader);
    reader->feedback_timer = event_new(loop->base, -1, EV_PERSIST, on_feedback_due, reader);
    reader->sql = g_steal_pointer(&sql);
    reader->habits = habits;
    reader->received = g_array_new(false, false, sizeof(struct received));
    g_array_set_clear_func(reader->received, clear_received);
    reader->stream = stream_new(plugin_for_command(start));
    stream_follow_settings(reader->stream, reader->sql);
    reader->arrivals = stream_new_like(reader->stream);
    const struct timeval interval = timeval_from_us(habits.feedback_us);
    if (habits.feedback_us)
        event_add(reader->feedback_timer, &interval);
    on_ready(-1, EV_READ, reader);
    return reader;
}

void reader_disconnect(struct reader *reader)
{
    reader->closed = true;
    g_clear_pointer(&reader->readable, event_free);
    g_clear_pointer(&reader->row_timer, event_free);
    g_clear_pointer(&reader->feedback_timer, event_free);
    g_clear_pointer(&reader->sql, sql_free);
}

void reader_free(struct reader *reader)
{
    reader_disconnect(reader);
    g_free(reader->slot);
    g_array_unref(reader->received);
    g_clear_pointer(&reader->searches, g_hash_table_unref);
    stream_free(reader->stream);
    stream_free(reader->arrivals);
    g_free(reader->close_code);
    g_free(reader->close_tag);
    g_free(reader->close_text);
    g_free(reader);
}

bool reader_has_news(void *context)
{
    const struct reader *reader = context;
    return reader->closed || reader->taken < reader->received->len;
}

struct received *reader_take(struct reader *reader, struct wal_event *event)
{
    if (reader->taken == reader->received->len)
        return NULL;
    struct received *message = &g_array_index(reader->received, struct received, reader->taken++);
    received_read(message, reader->stream, event);
    return message;
}
