/* scratch.h: memory that lasts until the next message is read.
 *
 * What it hands out never moves. Once it has grown to fit a stream's messages, it allocates no
 * more. */
#pragma once

#include "decoder/bytes.h"

/* Zero it to start. */
struct scratch {
    uint8_t *block;
    size_t size;
    size_t used;
    GSList *outgrown;
};

/* The result is aligned for any type. */
void *scratch_alloc(struct scratch *scratch, size_t size);

struct span scratch_copy(struct scratch *scratch, struct span bytes);

/* Ends the life of everything handed out. */
void scratch_reset(struct scratch *scratch);

void scratch_clear(struct scratch *scratch);
