/* signs.h: what TCP's headers show of the two ends of a connection: who speaks, who has stopped
 * reading, whose bytes get no acknowledgement, and who closed.
 *
 * - It needs no payload, so it also works under encryption, and where packets are missing or cut.
 * - Times are microseconds since 1970. A time of 0 means that there is none. */
#pragma once

#include "decoder/capture/segment.h"

struct tcp_signs {
    int64_t packet_us;        /* its last packet of any kind */
    int64_t spoke_us;         /* when it last sent new bytes */
    int64_t missed_us;        /* when some of its bytes last turned out not to be captured */
    int64_t window_closed_us; /* since when it has taken no more */
    int64_t waiting_us;       /* since when its bytes have waited, with none being acknowledged */
    unsigned retransmissions; /* during that wait */
    int64_t ended_us;         /* its first FIN or RST */
    bool is_reset;
    bool has_syn;
    /* The longest time that is over in which its window was closed, and it said nothing. */
    int64_t was_closed_us;
    int64_t was_closed_for_us;

    bool has_sequence;
    uint32_t next_sequence;
    uint32_t acknowledged; /* by the other end */
    int64_t sent_us;       /* when it last sent any bytes, new or not */
};

void signs_note(struct tcp_signs *sender, struct tcp_signs *receiver, const struct segment *segment,
                int64_t unix_us);

/* Whether the sender repeats bytes that the receiver has room for, but does not acknowledge. */
static inline bool signs_show_loss(const struct tcp_signs *sender, const struct tcp_signs *receiver)
{
    return sender->retransmissions && !receiver->window_closed_us;
}
