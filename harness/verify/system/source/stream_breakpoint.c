#include "harness/verify/system/source/stream_breakpoint.h"

enum { INSIDE_HEADER_SIZE = 3 };

struct stream_breakpoint stream_breakpoint_for(const struct fault *fault,
                                               const struct part_range *part)
{
    struct stream_breakpoint breakpoint = {
        .state = BREAKPOINT_SET,
        .place = fault->place,
        .part = part,
        .types = EVENT_BIT(fault->message),
        .nth = fault->nth,
        .loses_acks = fault->kind->traits & FAULT_LOSES_ACKS,
    };
    breakpoint.awaits_result =
        fault->place == PLACE_ACK || (breakpoint.loses_acks && fault->place == PLACE_AFTER);
    if (fault->part && fault->message == EVENT_QUERY) {
        /* The next message is the consumer's ACK, which is withheld. */
        breakpoint.types = EVENTS(RAW);
        breakpoint.awaits_result = breakpoint.loses_acks = true;
    } else if (fault->place == PLACE_ACK) {
        breakpoint.place = PLACE_AFTER;
        breakpoint.types = EVENTS_SETTLING;
    } else if (places_include(PLACES(START) | PLACES_AT_SINK | PLACES_AT_FILE, fault->place)) {
        breakpoint.place = PLACE_START;
        breakpoint.types = fault->part ? EVENTS(RAW) : EVENTS(COPY);
    }
    return breakpoint;
}

size_t stream_breakpoint_admit(struct stream_breakpoint *breakpoint,
                               const struct stream_place *position, enum event_type type,
                               size_t size)
{
    event_types is = EVENT_BIT(type) | (types_include(EVENTS_DATA, type) ? EVENTS(RAW) : 0);
    enum place place = breakpoint->place;
    if (breakpoint->state != BREAKPOINT_SET || breakpoint->part != position->part ||
        !(breakpoint->types & is) || place == PLACE_AFTER ||
        (place != PLACE_START &&
         count_of_types(position->counts, breakpoint->types) + 1 != breakpoint->nth))
        return size;
    breakpoint->state = BREAKPOINT_HIT;
    return place == PLACE_START ? 0 : place == PLACE_HEADER ? INSIDE_HEADER_SIZE : size / 2;
}

void stream_breakpoint_pass(struct stream_breakpoint *breakpoint,
                            const struct stream_place *position)
{
    if (breakpoint->state == BREAKPOINT_SET && breakpoint->place == PLACE_AFTER &&
        breakpoint->part == position->part &&
        count_of_types(position->counts, breakpoint->types) >= breakpoint->nth)
        breakpoint->state = BREAKPOINT_HIT;
}

void stream_breakpoint_defer(struct stream_breakpoint *breakpoint)
{
    if (breakpoint->state == BREAKPOINT_HIT && breakpoint->awaits_result && !breakpoint->has_result)
        breakpoint->state = BREAKPOINT_DUE;
}

void stream_breakpoint_end_result(struct stream_breakpoint *breakpoint)
{
    breakpoint->has_result |= breakpoint->state == BREAKPOINT_DUE;
    breakpoint->state = breakpoint->state == BREAKPOINT_DUE ? BREAKPOINT_HIT : breakpoint->state;
}

void stream_breakpoint_note_sent(struct stream_breakpoint *breakpoint, uint64_t lsn)
{
    if (breakpoint->state == BREAKPOINT_SET && lsn >= breakpoint->part->end)
        breakpoint->state = BREAKPOINT_MISSED;
}
