#include "harness/clients/reader.h"

#include "decoder/events/scalars.h"

#include <poll.h>

static void close_with(struct reader *reader, const PGresult *outcome)
{
    const char *code = outcome ? PQresultErrorField(outcome, PG_DIAG_SQLSTATE) : NULL;
    reader->close_code = g_strdup(code);
    reader->close_text = code ? sql_error_text(outcome) : g_strdup("no error message");
    reader_disconnect(reader);
}

bool reader_acknowledge(struct reader *reader, struct wal_event ack)
{
    if (reader->closed)
        return false;
    ack.type = EVENT_ACK;
    ack.sent_at = timestamp_from_unix(g_get_real_time());
    g_autoptr(GByteArray) body = g_byte_array_new();
    stream_encode(NULL, &ack, body);
    reader->acks_sent++;
    return PQputCopyData(reader->sql->pg, (const char *)body->data, (int)body->len) == 1 &&
           PQflush(reader->sql->pg) >= 0;
}

static void receive(struct reader *reader, struct span body)
{
    struct received message = { g_bytes_new(body.at, body.size), 0 };
    g_array_append_val(reader->received, message);
    if (reader->silent || stream_classify(reader->stream, SIDE_SERVER, body) != EVENT_KEEPALIVE)
        return;
    struct wal_event keepalive;
    stream_read(reader->stream, SIDE_SERVER, body, &keepalive);
    if (keepalive.flags & EVENT_FLAG_REPLY)
        reader_acknowledge(reader, (struct wal_event){ 0 });
}

/* Takes the messages that libpq has buffered, and closes if the stream has ended. */
static void take_buffered(struct reader *reader, bool connected)
{
    PGconn *pg = reader->sql->pg;
    int size = 0;
    for (char *body = NULL; (size = PQgetCopyData(pg, &body, true)) > 0; PQfreemem(body))
        receive(reader, (struct span){ (const uint8_t *)body, (size_t)size });
    bool has_outcome = size == -1 && !PQisBusy(pg);
    if (size == 0 && connected && PQstatus(pg) == CONNECTION_OK)
        return;
    g_autoptr(PGresult) outcome = has_outcome ? PQgetResult(pg) : NULL;
    close_with(reader, outcome);
}

static void on_readable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct reader *reader = context;
    /* libpq closes the socket when it finds the end, so the event has to go first. */
    event_del(reader->readable);
    take_buffered(reader, PQconsumeInput(reader->sql->pg));
    if (!reader->closed)
        event_add(reader->readable, NULL);
}

void reader_catch_up(struct reader *reader)
{
    while (!reader->closed &&
           poll(&(struct pollfd){ PQsocket(reader->sql->pg), POLLIN, 0 }, 1, 0) != 0)
        on_readable(-1, EV_READ, reader);
}

static void clear_received(void *data)
{
    g_bytes_unref(((struct received *)data)->body);
}

struct reader *reader_start(struct loop *loop, const struct login *login,
                            const struct command *start, bool silent, int64_t deadline_us,
                            GError **error)
{
    g_autoptr(Sql) sql = sql_connect(loop, login, deadline_us, error);
    g_autofree char *command = command_format_start(start);
    g_autoptr(PGresult) result = sql ? sql_query(sql, command, NULL, deadline_us, error) : NULL;
    if (!result)
        return NULL;

    struct reader *reader = g_new0(struct reader, 1);
    reader->slot = g_strdup(start->slot);
    reader->backend_pid = (uint32_t)PQbackendPID(sql->pg);
    reader->readable = event_new(loop->base, PQsocket(sql->pg), EV_READ, on_readable, reader);
    reader->sql = g_steal_pointer(&sql);
    reader->silent = silent;
    reader->received = g_array_new(false, false, sizeof(struct received));
    g_array_set_clear_func(reader->received, clear_received);
    reader->stream = stream_new(plugin_for_command(start));
    on_readable(-1, EV_READ, reader);
    return reader;
}

void reader_disconnect(struct reader *reader)
{
    reader->closed = true;
    g_clear_pointer(&reader->readable, event_free);
    g_clear_pointer(&reader->sql, sql_free);
}

void reader_free(struct reader *reader)
{
    reader_disconnect(reader);
    g_free(reader->slot);
    g_array_unref(reader->received);
    stream_free(reader->stream);
    g_free(reader->close_code);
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
    stream_read(reader->stream, SIDE_SERVER, span_of_bytes(message->body), event);
    return message;
}
