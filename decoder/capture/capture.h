/* capture.h: turns captured packets into the events of every logical replication connection among
 * them. No I/O: harness/decode/capture/capture_file.h reads the packets from a file.
 *
 * - Other traffic is passed over, on whatever port.
 * - Feeding never fails. What cannot be read is remarked on, and reading goes on after it.
 * - Memory is bounded by the limits below and by the longest message. */
#pragma once

#include "decoder/capture/conversation.h"

enum {
    /* Beyond this, the connection that has been quiet for longest is taken to be over. */
    CAPTURE_CONNECTIONS_MAX = 1 << 16,
    /* Beyond this much data out of order, what it waits for is taken to be missing. */
    CAPTURE_HELD_BYTES_MAX = 32 << 20,
};

/* With a `plugin`, which is borrowed, every stream is read as that one's. */
struct capture *capture_new(struct capture_sink sink, const char *plugin);

void capture_feed(struct capture *capture, const struct packet *packet);

struct capture_totals {
    uint64_t packets;
    unsigned streams;
    unsigned flaws;
};

/* Reads what was held back, closes every connection, and frees the capture. */
struct capture_totals capture_finish(struct capture *capture);
