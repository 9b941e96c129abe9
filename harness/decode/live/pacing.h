/* pacing.h: how long to leave a busy stream unread.
 *
 * A walsender makes one send for each message. A short pause spares it waking the reader each time
 * (see proxy/net/batching.h). Over TCP a longer one does better still: once the receive window is
 * full, a send only adds to a queue, which later goes out in a few large packets. */
#pragma once

#include "proxy/net/batching.h"

struct pacing {
    struct batching batching;
    int64_t pause_us;
    int64_t pause_us_max;
};

struct pacing pacing_new(int fd);

/* Notes that `size` bytes emptied the socket. Returns the pause to take, or 0 to wait for data. */
int64_t pacing_next_pause(struct pacing *pacing, size_t size, int64_t now_us);
