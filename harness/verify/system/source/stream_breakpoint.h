/* stream_breakpoint.h: the point in the stream at which the next fault is injected. No I/O.
 *
 * Once it is hit, nothing more goes to the consumer until another is set. So the consumer has time
 * to do all that it will with what it has, and luck plays no part. */
#pragma once

#include "harness/verify/check/state.h"

enum breakpoint_state {
    BREAKPOINT_NONE,
    BREAKPOINT_SET,
    BREAKPOINT_DUE, /* it is hit once the poll's result that is passing has ended */
    BREAKPOINT_HIT,
    BREAKPOINT_MISSED, /* the stream went past its part without coming to it */
};

struct stream_breakpoint {
    enum breakpoint_state state;
    enum place place; /* one at the sink is the part's start */
    const struct part_range *part;
    event_types types;
    unsigned nth;
    bool loses_acks;    /* the first ACK past the part's start goes no further, nor what follows */
    bool awaits_result; /* a poller does nothing with half a result, so it gets the rest */
    bool has_result;
    bool requests_acks; /* after each commit */
    /* For the first ACK of the commit at which it was hit. May be NULL. */
    void (*on_ack)(void *data);
    void *data;
};

#define LET_ALL_PASS ((struct stream_breakpoint){ .state = BREAKPOINT_NONE })
#define HOLD_ALL ((struct stream_breakpoint){ .state = BREAKPOINT_HIT })

/* Where a connection stands. EVENT_RAW counts every WAL message. */
struct stream_place {
    const struct part_range *part; /* NULL outside the workload's parts */
    unsigned counts[EVENT_TYPE_COUNT];
};

struct stream_breakpoint stream_breakpoint_for(const struct fault *fault,
                                               const struct part_range *part);

/* For a message that is about to pass. Returns how much of it may. */
size_t stream_breakpoint_admit(struct stream_breakpoint *breakpoint,
                               const struct stream_place *position, enum event_type type,
                               size_t size);

/* For one that has passed, and was counted. */
void stream_breakpoint_pass(struct stream_breakpoint *breakpoint,
                            const struct stream_place *position);

/* For a message of a poll's result that has passed, and for the end of that result. */
void stream_breakpoint_defer(struct stream_breakpoint *breakpoint);
void stream_breakpoint_end_result(struct stream_breakpoint *breakpoint);

/* The server has sent all that lies before `lsn`. */
void stream_breakpoint_note_sent(struct stream_breakpoint *breakpoint, uint64_t lsn);
