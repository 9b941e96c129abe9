/* prepared.h: the prepared statements and portals of one connection, so that an Execute can be told
 * by its statement's text.
 *
 * Memory is bounded: those that have gone unused longest are forgotten, and then have no text. */
#pragma once

#include "decoder/events/event.h"
#include "decoder/wire/frame.h"

/* Of a longer Parse, the text is not kept. */
enum { PREPARED_SIZE_MAX = 1 << 20 };

/* Zero it to start. */
struct prepared {
    GHashTable *recent;
    GHashTable *older;
    size_t recent_size;
    struct statement *executed; /* kept for the last event, which borrows its text */
};

void prepared_clear(struct prepared *prepared);

/* Takes a Parse or a Bind, or as much of a long one as has come. */
void prepared_note(struct prepared *prepared, const struct frame *frame);

/* Takes an Execute, and fills in the event's `content` and `step`. */
void prepared_execute(struct prepared *prepared, const struct frame *frame,
                      struct wal_event *event);
