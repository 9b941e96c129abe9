/* progress.h: how far a stream has been read, judged from its events alone.
 *
 * `complete` is a position that is safe to acknowledge once the events so far are dealt with: every
 * transaction whose commit record starts below it has been seen whole. */
#pragma once

#include "decoder/events/event.h"

/* Zero it to start. */
struct progress {
    uint64_t complete;
    bool in_transaction; /* or in a stream block */
};

void progress_note(struct progress *progress, const struct wal_event *event);

/* Whether `event`, which comes next, starts something that ends only after `until`. */
bool progress_would_pass(const struct progress *progress, const struct wal_event *event,
                         uint64_t until);

static inline bool progress_has_reached(const struct progress *progress, uint64_t until)
{
    return !progress->in_transaction && progress->complete >= until;
}

/* The position that stands for an event in an ACK. It is 0 for one that has none. */
uint64_t event_ack_position(const struct wal_event *event);

/* Whether acknowledging that position stops the event, or its transaction, being sent again. */
bool event_completes(const struct wal_event *event);
