#include "harness/verify/report/batch.h"

#include "base/text.h"

void batch_add(struct batch *batch, const struct change *change)
{
    /* A token that stands in several changes has only the transaction of the first. */
    uint32_t xid = change->later_changes || (change->flags & WAS_COPIED) ? 0 : change->xid;
    if (!batch->changes)
        *batch = (struct batch){ g_hash_table_new(NULL, NULL), xid, xid };
    g_hash_table_add(batch->changes, (void *)change);
    batch->lowest_xid = MIN(batch->lowest_xid, xid);
    batch->highest_xid = MAX(batch->highest_xid, xid);
}

void batch_clear(struct batch *batch)
{
    g_clear_pointer(&batch->changes, g_hash_table_unref);
}

char *batch_describe(const struct batch *batch, const char *adjective)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u %schange%s", batch_size(batch), adjective, plural(batch_size(batch)));
    if (batch->lowest_xid && batch->lowest_xid == batch->highest_xid)
        g_string_append_printf(text, " of transaction %u", batch->lowest_xid);
    else if (batch->lowest_xid)
        g_string_append_printf(text, " of transactions %u to %u", batch->lowest_xid,
                               batch->highest_xid);
    return g_string_free(text, false);
}
