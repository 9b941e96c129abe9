/* feedback.h: what our own readers share: status updates, and the settings of their streams. */
#pragma once

#include "decoder/stream.h"
#include "harness/clients/sql.h"

/* Gives `status` its type and the present time, and sends it on a connection that is streaming. */
bool feedback_send(struct sql *sql, struct wal_event *status);

/* Gives a stream the time zone and the encoding that its server has reported. */
void stream_follow_settings(struct stream *stream, const struct sql *sql);
