/* strike.h: all that the file of an action needs. Its `act` is called with a strike. */
#pragma once

#include "proxy/relay/faults/effects.h"
#include "proxy/relay/faults/passage.h"

struct strike {
    struct flow *flow;
    struct passage *passage;
    struct rule *rule;
    struct wal_event *event; /* only at POSITION_BEFORE */
};
