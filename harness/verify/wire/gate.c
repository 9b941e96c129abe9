#include "harness/verify/wire/gate.h"

enum { INSIDE_HEADER_SIZE = 3 };

struct gate gate_for(const struct fault *fault, const struct stretch *stretch)
{
    struct gate gate = { GATE_SET, fault->place, stretch, EVENT_BIT(fault->message), fault->nth };
    if (fault->place == PLACE_ACK) {
        gate.place = PLACE_AFTER;
        gate.types = EVENTS_SETTLING;
    } else if (places_include(PLACES(START) | PLACES_AT_SINK, fault->place)) {
        gate.place = PLACE_START;
        gate.types = fault->part ? EVENTS(RAW) : EVENTS(COPY);
    }
    return gate;
}

void stream_place_enter(struct stream_place *position, struct stretch *stretch)
{
    if (position->stretch != stretch)
        *position = (struct stream_place){ .stretch = stretch };
}

void stream_place_count(struct stream_place *position, enum event_type type)
{
    struct stretch *stretch = position->stretch;
    if (stretch) {
        position->counts[type]++;
        stretch->messages[type] = MAX(stretch->messages[type], position->counts[type]);
    }
}

unsigned count_of_types(const unsigned counts[EVENT_TYPE_COUNT], event_types types)
{
    unsigned count = 0;
    for (enum event_type type = EVENT_BEGIN; type < EVENT_TYPE_COUNT; type++)
        count += types_include(types, type) ? counts[type] : 0;
    return count;
}

size_t gate_admit(struct gate *gate, const struct stream_place *position, enum event_type type,
                  size_t size)
{
    event_types is = EVENT_BIT(type) | (types_include(EVENTS_DATA, type) ? EVENTS(RAW) : 0);
    if (gate->state != GATE_SET || gate->stretch != position->stretch || !(gate->types & is) ||
        gate->place == PLACE_AFTER)
        return size;
    if (gate->place != PLACE_START &&
        count_of_types(position->counts, gate->types) + 1 != gate->nth)
        return size;
    gate->state = GATE_REACHED;
    return gate->place == PLACE_START    ? 0
           : gate->place == PLACE_HEADER ? INSIDE_HEADER_SIZE
                                         : size / 2;
}

void gate_pass(struct gate *gate, const struct stream_place *position)
{
    if (gate->state == GATE_SET && gate->place == PLACE_AFTER &&
        gate->stretch == position->stretch &&
        count_of_types(position->counts, gate->types) >= gate->nth)
        gate->state = GATE_REACHED;
}

void gate_note_sent(struct gate *gate, uint64_t lsn)
{
    if (gate->state == GATE_SET && gate->stretch->part && lsn >= gate->stretch->end)
        gate->state = GATE_MISSED;
}
