/* reassembly.h: puts the segments of one TCP connection back into two streams of bytes.
 *
 * - Each byte is delivered once and in order, however the segments were repeated, split or
 *   shuffled. A segment also waits for the bytes that it acknowledges, so that an answer never
 *   comes before its question.
 * - What is waited for may never have been captured. Giving up on it delivers a hole. */
#pragma once

#include "decoder/capture/segment.h"

/* Where in a capture something is. Packets count from 1, as in Wireshark. */
struct place {
    uint64_t packet;
    int64_t unix_us;
};

/* The next stretch of what one end sent: a hole, then data, then another hole or an ending. */
struct delivery {
    unsigned end; /* 0 or 1 */
    struct place place;
    uint64_t missed; /* bytes of packets that are not in the capture */
    struct span data;
    size_t cut_off; /* bytes beyond the snapshot length */
    uint8_t ending; /* SEGMENT_FIN, SEGMENT_RST or 0 */
};

struct tcp_half {
    bool started;
    bool ended;
    bool given_up_on; /* the other end's segments no longer wait for it */
    uint32_t first_sequence;
    int64_t delivered;    /* this and the next count from `first_sequence` */
    int64_t acknowledged; /* by the other end */
    GSequence *held;      /* NULL until it is needed */
};

/* Zero it and set the first two members to start. */
struct reassembly {
    void (*deliver)(void *context, const struct delivery *delivery);
    void *context;
    struct tcp_half halves[2];
    size_t held_bytes;
    unsigned segments_while_holding;
    int64_t holding_since_us;
};

void reassembly_add(struct reassembly *tcp, unsigned end, const struct segment *segment,
                    struct place place);

/* Delivers everything that is held, and frees its memory. More segments may follow. */
void reassembly_give_up(struct reassembly *tcp);

/* Whether the segment opens another connection between the same two ports. */
bool reassembly_is_superseded(const struct reassembly *tcp, unsigned end,
                              const struct segment *segment);
