#include "proxy/link.h"

#include "proxy/link_ending.h"

enum { READ_SIZE = 512 << 10, CARRY_SIZE_MAX = 8 << 10 };

/* One buffer serves every link of the process, so an idle link is small. */
static _Alignas(64) uint8_t read_buffer[CARRY_SIZE_MAX + READ_SIZE];
static uint8_t *const read_area = read_buffer + CARRY_SIZE_MAX;

static void on_socket(evutil_socket_t fd, short what, void *context);

void link_open_end(struct link *link, enum side side, int fd)
{
    endpoint_open(link_socket(link, side), link->pool->base, fd, on_socket, &link->ends[side]);
}

static size_t write_to_socket(void *context, const struct iovec *pieces, int count)
{
    struct link_end *end = context;
    struct link *link = end->link;
    if (end->socket.fd < 0 && !end->socket.broken) {
        upstream_dial(link);
        return 0;
    }
    size_t size = endpoint_write(&end->socket, pieces, count);
    if (end->side == SIDE_SERVER)
        upstream_note_sent(&link->upstream, pieces, size);
    if (!end->socket.broken) {
        if (link->testimony)
            testimony_delivered(link->testimony, end->side, pieces, count, size);
        link->traffic.forwarded[side_opposite(end->side)] += size;
        link->pool->traffic.forwarded[side_opposite(end->side)] += size;
    }
    return size;
}

static size_t write_to_chain(void *context, const struct iovec *pieces, int count)
{
    struct link_end *end = context;
    return chain_write(&end->chain, pieces, count, end->link->now_us);
}

static void arm_timer(struct link *link, int64_t wake_us, int64_t now_us)
{
    if (wake_us == link->timer_us)
        return;
    link->timer_us = wake_us;
    const struct timeval wait = timeval_from_us(wake_us - now_us);
    if (wake_us == NEVER)
        event_del(link->timer);
    else
        event_add(link->timer, &wait);
}

static void arm_events(struct link *link, int64_t now_us)
{
    int64_t wake_us = link->standstill ? link->standstill_end_us : NEVER;
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        const struct outbox *toward = &flow_from(link, side_opposite(side))->outbox;
        const struct flow *flow = flow_from(link, side);
        bool reading = link_is_half_closed(link) ? !flow->ended : flow_wants_input(flow);
        if (reading && side == SIDE_SERVER && link->batching.pausing) {
            wake_us = MIN(wake_us, link->batching.last_read_us + BATCH_PAUSE_US);
            reading = false;
        }
        const struct chain *chain = &link->ends[side].chain;
        bool writing = chain_is_bypassed(chain)
                           ? !link->standstill && toward->state == OUTBOX_BLOCKED
                           : chain_is_blocked(chain);
        endpoint_watch(link_socket(link, side), reading, writing);
        wake_us = MIN(wake_us, chain->wake_us);
        if (!link->standstill)
            wake_us = MIN(wake_us, toward->wake_us);
    }
    arm_timer(link, wake_us, now_us);
}

/* A rule that drops a client's messages stands in for a client that does not send them. */
static void testify_to_drops(struct link *link)
{
    if (link->testimony && link_motion(link, SIDE_CLIENT) == MOTION_IDLE &&
        chain_is_bypassed(chain_from(link, SIDE_CLIENT)))
        testimony_withholds(link->testimony, SIDE_CLIENT, false);
}

static void advance(struct link *link, int64_t now_us)
{
    link->now_us = now_us;
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        if (!chain_is_bypassed(chain_from(link, side)))
            chain_run(chain_from(link, side), now_us);
    }
    if (link_run_flows(link, now_us)) {
        testify_to_drops(link);
        arm_events(link, now_us);
        journal_flush(&link->pool->journal);
    }
}

void link_advance(struct link *link)
{
    advance(link, g_get_monotonic_time());
}

/* A plain link is left out until it turns out to be PostgreSQL's, whose secrets can be blanked. */
static void testify_to_input(struct link *link, struct span input)
{
    if (!link->testimony && !flow_from(link, SIDE_CLIENT)->opaque) {
        link->testimony =
            testimony_new(link->pool->witness, link->relay.id, link_socket(link, SIDE_CLIENT)->fd,
                          link->client_name, dialer_name(link->pool->dialer));
        link->relay.watch = testimony_watch(link->testimony);
        link->relay.observer = testimony_observer(link->testimony);
    }
    if (link->testimony)
        testimony_client_sent(link->testimony, input);
}

void link_take_input(struct link *link, enum side from, struct span input, int64_t now_us)
{
    struct flow *flow = flow_from(link, from);
    if (from == SIDE_CLIENT && link->pool->witness)
        testify_to_input(link, input);
    testimony_withholds(link->testimony, from, true);
    /* A few pending bytes are put in front of a read, so that it can be walked in place. */
    if (input.at == read_area && flow->pending) {
        uint8_t carry[CARRY_SIZE_MAX];
        size_t size = flow_take_pending(flow, carry, sizeof carry);
        input = (struct span){ memcpy(read_area - size, carry, size), size + input.size };
    }
    flow_feed(flow, input, now_us);
}

static void note_input(struct link *link, enum side from, size_t size, int64_t now_us)
{
    struct link_pool *pool = link->pool;
    link->traffic.received[from] += size;
    pool->traffic.received[from] += size;
    if (from == SIDE_CLIENT && size && pool->on_client_bytes)
        pool->on_client_bytes(pool->client_bytes_context, size);
    if (from == SIDE_SERVER && link->relay.session.phase == PHASE_STREAMING && size < READ_SIZE &&
        !link->standstill)
        batching_note_read(&link->batching, size, now_us);
    else
        link->batching = (struct batching){ 0 };
}

static void note_end_of_input(struct link *link, enum side from, int64_t now_us)
{
    const struct endpoint *socket = link_socket(link, from);
    if (upstream_awaits(&link->upstream, from))
        upstream_take(link, from, (struct span){ 0 }, now_us);
    flow_from(link, from)->ended = true;
    testimony_peer_closed(link->testimony, from, socket->was_reset);
    if (socket->tls && tls_failure(socket->tls))
        journal_note(&link->pool->journal, link->relay.id, "TLS with the %s failed: %s",
                     side_name(from), tls_failure(socket->tls));
    link_note_end(link, socket->was_reset ? "reset" : "closed", side_name(from));
}

static void read_from(struct link *link, enum side side, int64_t now_us)
{
    link->now_us = now_us;
    if (side == SIDE_CLIENT)
        greeting_prepare_read(link);
    ssize_t count = endpoint_read(link_socket(link, side), read_area, READ_SIZE);
    struct span input = { read_area, (size_t)MAX(count, 0) };
    note_input(link, side, input.size, now_us);
    if (count == ENDPOINT_ENDED)
        note_end_of_input(link, side, now_us);
    if (!input.size || link_is_half_closed(link))
        return;
    if (link->greeting.stage != GREETING_OVER)
        greeting_take(link, side, input, now_us);
    else if (upstream_awaits(&link->upstream, side))
        upstream_take(link, side, input, now_us);
    else
        link_take_input(link, side, input, now_us);
}

static void on_socket(evutil_socket_t fd G_GNUC_UNUSED, short what, void *context)
{
    struct link_end *end = context;
    int64_t now_us = g_get_monotonic_time();
    if (what & EV_WRITE)
        endpoint_flush(&end->socket);
    if (what & EV_READ)
        read_from(end->link, end->side, now_us);
    advance(end->link, now_us);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct link *link = context;
    int64_t now_us = g_get_monotonic_time();
    link->timer_us = NEVER;
    if (link->batching.pausing && now_us >= link->batching.last_read_us + BATCH_PAUSE_US &&
        link_socket(link, SIDE_SERVER)->fd >= 0 && flow_wants_input(flow_from(link, SIDE_SERVER)))
        read_from(link, SIDE_SERVER, now_us);
    advance(link, now_us);
}

void link_open(struct link_pool *pool, int fd, char *client_name)
{
    struct link *link = g_new0(struct link, 1);
    link->pool = pool;
    link->node.data = link;
    link->plain = pool->plain;
    link->client_name = client_name;
    link->timer = evtimer_new(pool->base, on_timer, link);
    link->timer_us = NEVER;
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        link->ends[side] = (struct link_end){ link, side, .socket.fd = -1 };
        chain_init(&link->ends[side].chain, write_to_socket, &link->ends[side]);
    }
    relay_init(&link->relay, &(struct relay_setup){
                                 .id = ++pool->last_id,
                                 .client_name = client_name,
                                 .rules = pool->rules,
                                 .journal = &pool->journal,
                                 .write = write_to_chain,
                                 .writer_contexts = { &link->ends[0], &link->ends[1] },
                             });
    g_queue_push_tail_link(&pool->links, &link->node);
    link_open_end(link, SIDE_CLIENT, fd);
    for (guint i = 0; i < pool->toxics->len; i++) {
        const struct toxic *toxic = pool->toxics->pdata[i];
        chain_attach(chain_from(link, toxic->from), toxic, pool->random, g_get_monotonic_time());
    }
    greeting_start(link);
    if (link->plain)
        upstream_dial(link); /* Its server may speak first. */
    link_advance(link);
}
