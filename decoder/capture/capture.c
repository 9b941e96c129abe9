#include "decoder/capture/capture.h"

#include "decoder/capture/remark.h"

/* It outlives its conversation, so that a late retransmission is not taken for a new stream. */
struct connection {
    struct tcp_end ends[2]; /* the lower one first */
    struct reassembly tcp;
    struct conversation *conversation; /* NULL once it is over */
    GList by_activity;
};

struct capture {
    struct audience audience;
    GTree *connections; /* by their ends; unlike a hash table, no choice of ports can slow it */
    GQueue by_activity; /* the latest at the tail */
    size_t held_bytes;
    uint64_t packets;
};

static int compare_ends(const void *a, const void *b)
{
    return memcmp(a, b, 2 * sizeof(struct tcp_end));
}

struct capture *capture_new(struct capture_sink sink, const char *plugin)
{
    struct capture *capture = g_new0(struct capture, 1);
    capture->audience = (struct audience){ .sink = sink, .plugin = plugin };
    capture->connections = g_tree_new(compare_ends);
    return capture;
}

static void deliver(void *context, const struct delivery *delivery)
{
    struct connection *connection = context;
    if (!connection->conversation)
        return;
    conversation_hear(connection->conversation, delivery);
    if (conversation_is_over(connection->conversation))
        g_clear_pointer(&connection->conversation, conversation_close);
}

static void give_up(struct capture *capture, struct connection *connection)
{
    capture->held_bytes -= connection->tcp.held_bytes;
    reassembly_give_up(&connection->tcp);
}

static void forget(struct capture *capture, struct connection *connection)
{
    give_up(capture, connection);
    g_clear_pointer(&connection->conversation, conversation_close);
    g_queue_unlink(&capture->by_activity, &connection->by_activity);
    g_tree_remove(capture->connections, connection->ends);
    g_free(connection);
}

static struct connection *add_connection(struct capture *capture, const struct tcp_end ends[2])
{
    if (capture->by_activity.length == CAPTURE_CONNECTIONS_MAX)
        forget(capture, capture->by_activity.head->data);
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .ends = { ends[0], ends[1] },
        .tcp = { .deliver = deliver, .context = connection },
        .conversation = conversation_new(&capture->audience, ends),
        .by_activity = { .data = connection },
    };
    g_tree_insert(capture->connections, connection->ends, connection);
    g_queue_push_tail_link(&capture->by_activity, &connection->by_activity);
    return connection;
}

static struct connection *connection_of(struct capture *capture, const struct segment *segment,
                                        unsigned end)
{
    struct tcp_end ends[2];
    ends[end] = segment->source;
    ends[!end] = segment->destination;
    struct connection *connection = g_tree_lookup(capture->connections, ends);
    if (connection && reassembly_is_superseded(&connection->tcp, end, segment))
        forget(capture, g_steal_pointer(&connection));
    if (!connection)
        return add_connection(capture, ends);
    g_queue_unlink(&capture->by_activity, &connection->by_activity);
    g_queue_push_tail_link(&capture->by_activity, &connection->by_activity);
    return connection;
}

/* Going down to half the limit keeps this walk rare. */
static void shed_held_bytes(struct capture *capture)
{
    for (GList *link = capture->by_activity.head;
         link && capture->held_bytes > CAPTURE_HELD_BYTES_MAX / 2; link = link->next)
        give_up(capture, link->data);
}

void capture_feed(struct capture *capture, const struct packet *packet)
{
    const struct place place = { ++capture->packets, packet->unix_us };
    capture->audience.now_us = packet->unix_us;
    struct segment segment;
    if (!segment_find(packet, &segment))
        return;
    unsigned end = memcmp(&segment.source, &segment.destination, sizeof segment.source) > 0;
    struct connection *connection = connection_of(capture, &segment, end);
    if (!connection->conversation)
        return;
    connection->conversation->is_waiting = connection->tcp.held_bytes != 0;
    conversation_see(connection->conversation, end, &segment);
    capture->held_bytes -= connection->tcp.held_bytes;
    reassembly_add(&connection->tcp, end, &segment, place);
    capture->held_bytes += connection->tcp.held_bytes;
    if (capture->held_bytes > CAPTURE_HELD_BYTES_MAX)
        shed_held_bytes(capture);
}

/* With nothing else to show, unreadable traffic is probably what was meant to be captured. */
static void explain_emptiness(struct audience *audience)
{
    uint64_t packet = audience->first_cut_off ? audience->first_cut_off : audience->first_encrypted;
    const char *cause =
        audience->first_cut_off
            ? "the packet is truncated by the snapshot length; " SNAPSHOT_ADVICE
            : "the connection is encrypted with TLS; if it is PostgreSQL's, " ENCRYPTION_ADVICE;
    if (!packet)
        return;
    g_autofree char *text = g_strdup_printf("packet %" G_GUINT64_FORMAT ": %s", packet, cause);
    audience->flaws++;
    audience->sink.remark(audience->sink.context, text, true);
}

struct capture_totals capture_finish(struct capture *capture)
{
    struct audience *audience = &capture->audience;
    while (capture->by_activity.head)
        forget(capture, capture->by_activity.head->data);
    if (!audience->streams && !audience->flaws)
        explain_emptiness(audience);
    const struct capture_totals totals = { capture->packets, audience->streams, audience->flaws };
    g_tree_unref(capture->connections);
    g_free(capture);
    return totals;
}
