#include "harness/verbs/barrier.h"

#include "decoder/events/scalars.h"

bool barrier_position(struct stage *stage, uint64_t *position, GError **error)
{
    /* A walsender sees only flushed WAL, and an open or asynchronous transaction may have left some
     * unflushed. Taking an xid ends this query with a commit record, which gets flushed soon and
     * decodes to nothing. */
    g_autoptr(PGresult) result = server_query(
        stage->publisher,
        "select lsn, case when lsn > pg_current_wal_flush_lsn() then txid_current() end"
        " from pg_current_wal_insert_lsn() as lsn",
        NULL, error);
    return result && lsn_parse(PQgetvalue(result, 0, 0), position);
}

bool probe_server(struct link *link, int64_t timestamp, bool wants_reply)
{
    if (!relay_probe(&link->relay, timestamp, wants_reply))
        return false;
    link_advance(link);
    return true;
}

void ask_for_position(struct link *link)
{
    probe_server(link, timestamp_from_unix(g_get_real_time()), true);
}
