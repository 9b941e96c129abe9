/* gate.h: the point in the stream at which the next fault is to strike. No I/O.
 *
 * Once a gate is reached, nothing more goes to the consumer until it is set again or opened. So the
 * consumer has time to do all that it will with what it has, and luck plays no part. */
#pragma once

#include "harness/verify/record/ledger.h"
#include "harness/verify/trial/trial.h"

enum gate_state {
    GATE_OPEN,
    GATE_SET,
    GATE_REACHED,
    GATE_MISSED, /* the stream went past its part without coming to it */
};

struct gate {
    enum gate_state state;
    enum place place; /* one at the sink is the part's start */
    const struct stretch *stretch;
    event_types types;
    unsigned nth;
};

/* Where a connection stands. EVENT_RAW counts every WAL message. */
struct stream_place {
    struct stretch *stretch; /* NULL outside the workload's parts */
    unsigned counts[EVENT_TYPE_COUNT];
};

struct gate gate_for(const struct fault *fault, const struct stretch *stretch);

void stream_place_enter(struct stream_place *position, struct stretch *stretch);
void stream_place_count(struct stream_place *position, enum event_type type);

unsigned count_of_types(const unsigned counts[EVENT_TYPE_COUNT], event_types types);

/* For a message that is about to pass. Returns how much of it may. */
size_t gate_admit(struct gate *gate, const struct stream_place *position, enum event_type type,
                  size_t size);

/* For one that has passed, and was counted. */
void gate_pass(struct gate *gate, const struct stream_place *position);

/* The server has sent all that lies before `lsn`. */
void gate_note_sent(struct gate *gate, uint64_t lsn);
