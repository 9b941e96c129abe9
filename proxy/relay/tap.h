/* tap.h: a rule written in C. It sees every message whole, and says when each may go on.
 *
 * - A tap belongs to a rule set, and comes before its rules.
 * - It never changes a byte. What it holds back stays held even after the sender has closed.
 * - Its callbacks run inside the relay, and must not advance or close a link. */
#pragma once

#include "decoder/events/event.h"
#include "decoder/wire/frame.h"

struct flow;
struct relay;

struct tap {
    /* Returns how many of the frame's bytes may have been sent by now. While that is not all of
     * them, whatever follows waits, and the question is put again whenever the link advances. */
    size_t (*admit)(void *context, const struct flow *flow, const struct frame *frame);

    /* The frame has been admitted and read. One that holds several events comes once for each. */
    void (*pass)(void *context, const struct flow *flow, const struct frame *frame,
                 const struct wal_event *event);

    /* The connection is over. */
    void (*close)(void *context, const struct relay *relay);

    void *context;
};
