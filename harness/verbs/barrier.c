#include "harness/verbs/barrier.h"

#include "decoder/events/scalars.h"

bool query_position(struct server *server, const char *query, uint64_t *position, GError **error)
{
    g_autoptr(PGresult) result = server_query(server, query, NULL, error);
    return result && lsn_parse(PQgetvalue(result, 0, 0), position);
}

bool barrier_position(const struct stage *stage, struct server *server, uint64_t *position,
                      GError **error)
{
    /* A walsender sees only flushed WAL, and an open or asynchronous transaction may have left some
     * unflushed. Taking an xid ends this query with a commit record, which gets flushed soon and
     * decodes to nothing. */
    static const char written[] =
        "select lsn, case when lsn > pg_current_wal_flush_lsn() then txid_current() end"
        " from pg_current_wal_insert_lsn() as lsn";
    static const char received[] =
        "select greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())";
    struct server *primary = server_followed(server);
    if (!primary)
        return query_position(server, written, position, error);
    return stage_has_stopped(stage, primary) ? query_position(server, received, position, error)
                                             : barrier_position(stage, primary, position, error);
}

static void ask_through(const struct proxy *proxy)
{
    for (const GList *next, *node = proxy_links(proxy)->head; node; node = next) {
        struct link *link = node->data;
        next = node->next;
        if (g_strcmp0(link->relay.session.application, READER_APPLICATION) != 0 &&
            link_motion(link, SIDE_SERVER) == MOTION_IDLE)
            ask_for_position(link);
    }
}

void ask_for_keepalives(const struct stage *stage, const struct server *server)
{
    for (guint i = 0; i < stage->entrances->len; i++) {
        const struct entrance *entrance = stage->entrances->pdata[i];
        if (entrance->server == server)
            ask_through(entrance->proxy);
    }
}
