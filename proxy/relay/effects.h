/* effects.h: what each action does to the message or transaction that its rule chose. */
#pragma once

#include "proxy/relay/relay.h"

struct strike {
    struct flow *flow;
    struct passage *passage;
    struct rule *rule;
    struct wal_event *event; /* only at POSITION_BEFORE */
};

enum effect_result {
    EFFECT_FIRED,
    EFFECT_PENDING, /* it fires later, if at all */
    EFFECT_NONE,    /* it could not apply */
};

struct effect {
    enum effect_result (*act)(const struct strike *strike);
    bool needs_whole; /* the message cannot be streamed through */
    bool needs_copy;
};

extern const struct effect effects[ACTION_COUNT];

/* Returns the frame as the `set` and `corrupt` rules that chose it leave it, or NULL if none did.
 */
GByteArray *effects_edit_frame(const struct flow *flow, const struct frame *frame,
                               const struct wal_event *event);

/* Sends the pings and errors that had to wait for the end of a message. */
void effects_run_deferred(struct flow *flow);
