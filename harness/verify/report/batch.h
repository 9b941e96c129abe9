/* batch.h: the changes in a run of deliveries, in words. Zeroed, it is empty. */
#pragma once

#include "harness/verify/check/state.h"

struct batch {
    GHashTable *changes; /* a consumer may print one token several times */
    uint32_t lowest_xid; /* 0 if that of any change is not known */
    uint32_t highest_xid;
};

void batch_add(struct batch *batch, const struct change *change);
void batch_clear(struct batch *batch);

static inline unsigned batch_size(const struct batch *batch)
{
    return batch->changes ? g_hash_table_size(batch->changes) : 0;
}

/* Returns "3 changes of transactions 792 to 794", with `adjective` before "changes". */
char *batch_describe(const struct batch *batch, const char *adjective);
