#include "harness/clients/feedback.h"

#include "decoder/events/scalars.h"

bool feedback_send(struct sql *sql, struct wal_event *status)
{
    status->type = EVENT_ACK;
    status->sent_at = timestamp_from_unix(g_get_real_time());
    g_autoptr(GByteArray) body = g_byte_array_new();
    stream_encode(NULL, status, body);
    return PQputCopyData(sql->pg, (const char *)body->data, (int)body->len) == 1 &&
           PQflush(sql->pg) >= 0;
}

void stream_follow_settings(struct stream *stream, const struct sql *sql)
{
    context_set_zone(&stream->context, PQparameterStatus(sql->pg, "TimeZone"));
    stream->context.charset =
        charset_of_server_encoding(PQparameterStatus(sql->pg, "server_encoding"));
}
