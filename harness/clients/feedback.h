/* feedback.h: the status updates of our own readers. */
#pragma once

#include "decoder/events/event.h"
#include "harness/clients/sql.h"

/* Gives `status` its type and the present time, and sends it on a connection that is streaming. */
bool feedback_send(struct sql *sql, struct wal_event *status);
