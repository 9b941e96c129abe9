#include "decoder/plugins/scratch.h"

#include <stdalign.h>

enum { BLOCK_SIZE_MIN = 4 << 10, KEPT_SIZE_MAX = 4 << 20 };

void *scratch_alloc(struct scratch *scratch, size_t size)
{
    size += alignof(max_align_t) - size % alignof(max_align_t);
    if (size > scratch->size - scratch->used) {
        scratch->outgrown = g_slist_prepend(scratch->outgrown, scratch->block);
        scratch->size = MAX(BLOCK_SIZE_MIN, size + MIN(2 * scratch->size, KEPT_SIZE_MAX));
        scratch->block = g_malloc(scratch->size);
        scratch->used = 0;
    }
    scratch->used += size;
    return scratch->block + scratch->used - size;
}

struct span scratch_copy(struct scratch *scratch, struct span bytes)
{
    uint8_t *copy = scratch_alloc(scratch, bytes.size);
    if (bytes.size)
        memcpy(copy, bytes.at, bytes.size);
    return (struct span){ copy, bytes.size };
}

void scratch_reset(struct scratch *scratch)
{
    if (scratch->size > KEPT_SIZE_MAX)
        scratch_clear(scratch);
    if (scratch->outgrown)
        g_slist_free_full(g_steal_pointer(&scratch->outgrown), g_free);
    scratch->used = 0;
}

void scratch_clear(struct scratch *scratch)
{
    g_slist_free_full(scratch->outgrown, g_free);
    g_free(scratch->block);
    *scratch = (struct scratch){ 0 };
}
