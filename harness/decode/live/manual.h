/* manual.h: `--ack manual`. Each line on stdin acknowledges one more of the printed events, and a
 * second connection shows what that did to the slot.
 *
 * Lines from a pipe or a file wait for their events. An Enter on a terminal does not. */
#pragma once

#include "decoder/events/event.h"
#include "harness/clients/sql.h"
#include "harness/decode/live/request.h"

/* Reading pauses while this many events wait for their Enter. */
enum { MANUAL_WAITING_MAX = 100000 };

struct manual {
    const struct slot_request *request;
    struct sql *sql;
    GQueue waiting;
    uint64_t enters; /* that have not been used yet */
    bool input_ended;
};

/* Sends a status update, or returns false with an error. */
typedef bool (*ack_sender)(void *context, uint64_t position, GError **error);

struct manual *manual_new(struct loop *loop, const struct slot_request *request, GError **error);
void manual_free(struct manual *manual);

void manual_note_printed(struct manual *manual, const struct wal_event *event);

/* Whether stdin is worth waiting for. */
bool manual_wants_input(const struct manual *manual);

/* Takes what has been typed, without waiting. Returns whether an event is due for its ACK. */
bool manual_is_due(struct manual *manual);

bool manual_acknowledge_next(struct manual *manual, ack_sender send, void *context, GError **error);
