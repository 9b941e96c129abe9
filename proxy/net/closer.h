/* closer.h: closes sockets only once their peers have taken what was written to them.
 *
 * A reset throws unsent bytes away, and so does a close while input is unread. Either would lose
 * messages that came before the fault. A peer that takes nothing is given up on after a while. */
#pragma once

#include "decoder/bytes.h"

#include <event2/event.h>

enum farewell { FAREWELL_FIN, FAREWELL_RST };

struct closer {
    struct event_base *base;
    GQueue lingering;
};

/* Takes `fd` over, and first sends a copy of `unsent`. */
void closer_close(struct closer *closer, int fd, struct span unsent, enum farewell farewell);

/* Closes at once whatever is still lingering. */
void closer_clear(struct closer *closer);
