/* batching.h: decides when a busy stream is better read once a millisecond.
 *
 * A walsender makes one send for each message, and waking a reader for each costs it more than the
 * decoding does. A pause lets messages gather. It is taken only after a run of small reads in quick
 * succession, so a quiet stream, or a question and its answer, never waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BATCH_PAUSE_US = 1000 };

/* Zero it to start, whenever the other side speaks, and after a read that filled the buffer. */
struct batching {
    unsigned quick_reads;
    int64_t last_read_us;
    bool pausing;
};

/* Notes a read of `size` bytes, and sets `pausing` if the next should wait for BATCH_PAUSE_US. */
void batching_note_read(struct batching *batching, size_t size, int64_t now_us);
