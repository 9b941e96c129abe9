#include "proxy/link.h"

#include "proxy/rules/action.h"

enum { READ_SIZE = 512 << 10, CARRY_SIZE_MAX = 8 << 10 };

/* One buffer serves every link of the process, so an idle link is small. */
static _Alignas(64) uint8_t read_buffer[CARRY_SIZE_MAX + READ_SIZE];
static uint8_t *const read_area = read_buffer + CARRY_SIZE_MAX;

static void on_socket(evutil_socket_t fd, short what, void *context);

static struct flow *flow_from(struct link *link, enum side side)
{
    return &link->relay.flows[side];
}

static struct chain *chain_from(struct link *link, enum side side)
{
    return &link->ends[side_opposite(side)].chain;
}

void link_open_end(struct link *link, enum side side, int fd)
{
    endpoint_open(link_socket(link, side), link->pool->base, fd, on_socket, &link->ends[side]);
}

static void close_end(struct link *link, enum side side, enum farewell farewell)
{
    if (side == SIDE_SERVER)
        upstream_clear(&link->upstream);
    testimony_proxy_closes(link->testimony, side, farewell == FAREWELL_RST);
    endpoint_close(link_socket(link, side), &link->pool->closer, farewell);
}

/* Only the first cause of a connection's end is worth a line. */
static void note_end(struct link *link, const char *how, const char *by)
{
    if (!link->end_noted && (link->upstream.dialled || link->relay.session.phase != PHASE_OPENING))
        journal_note(&link->pool->journal, link->relay.id, "%s by the %s", how, by);
    link->end_noted = true;
}

void link_close(struct link *link)
{
    struct link_pool *pool = link->pool;
    note_end(link, "closed", "proxy");
    close_end(link, SIDE_CLIENT, FAREWELL_FIN);
    close_end(link, SIDE_SERVER, FAREWELL_FIN);
    relay_clear(&link->relay);
    testimony_free(link->testimony);
    chain_clear(chain_from(link, SIDE_CLIENT));
    chain_clear(chain_from(link, SIDE_SERVER));
    greeting_clear(&link->greeting);
    event_free(link->timer);
    g_queue_unlink(&pool->links, &link->node);
    g_free(link->client_name);
    g_free(link);
    journal_flush(&pool->journal);
}

void link_reset(struct link *link)
{
    note_end(link, "reset", "proxy");
    close_end(link, SIDE_CLIENT, FAREWELL_RST);
    close_end(link, SIDE_SERVER, FAREWELL_RST);
    link_close(link);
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
            testimony_delivered(link->testimony, end->side, pieces, size);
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

static bool is_half_closed(const struct link *link)
{
    return link->standstill && action_of(link->standstill)->stop != STOP_FREEZE;
}

/* Carries out the freeze or close that a flow has reached. Returns whether the link lives on. */
static bool obey_stop(struct link *link, const struct rule *rule, int64_t now_us)
{
    if (!rule)
        return false;
    bool freezes = action_of(rule)->stop == STOP_FREEZE;
    bool resets = action_of(rule)->stop == STOP_RESET;
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER && !freezes; side++) {
        note_end(link, resets ? "reset" : "closed", "proxy");
        if (!rule->spares[side])
            close_end(link, side, resets ? FAREWELL_RST : FAREWELL_FIN);
    }
    link->batching = (struct batching){ 0 };
    link->relay.frozen = true;
    link->standstill = rule;
    link->standstill_end_us = rule->for_us == UNTIL_REMOVED ? NEVER : now_us + rule->for_us;
    return true;
}

/* Returns whether the link lives on. */
static bool sit_out_standstill(struct link *link, int64_t now_us)
{
    bool anyone_there = false;
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++)
        anyone_there |= link_socket(link, side)->fd >= 0 && !flow_from(link, side)->ended;
    if (!link->standstill->removed && now_us < link->standstill_end_us)
        return anyone_there;
    if (is_half_closed(link))
        return false;
    link->standstill = NULL;
    link->relay.frozen = false;
    return true;
}

/* Feeds both flows until neither can go on. Returns whether the link lives on. */
static bool run_flows(struct link *link, int64_t now_us)
{
    for (;;) {
        if (link->standstill && !sit_out_standstill(link, now_us))
            return false;
        if (link->standstill)
            return true;
        struct flow *stopped = NULL;
        for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER && !stopped; side++) {
            flow_feed(flow_from(link, side), (struct span){ 0 }, now_us);
            if (flow_from(link, side)->outbox.state == OUTBOX_STOPPED &&
                !chain_holds_bytes(chain_from(link, side)))
                stopped = flow_from(link, side);
        }
        if (!stopped)
            return true;
        if (!obey_stop(link, outbox_take_stop(&stopped->outbox), now_us))
            return false;
    }
}

enum motion link_motion(const struct link *link, enum side from)
{
    const struct flow *flow = &link->relay.flows[from];
    if (link->standstill)
        return link->standstill_end_us == NEVER ? MOTION_HELD : MOTION_DELAYED;
    switch (flow->outbox.state) {
    case OUTBOX_EMPTY:
        if (flow->halted)
            return MOTION_HELD;
        return flow->pending || flow->message_left ||
                       chain_holds_bytes(&link->ends[side_opposite(from)].chain)
                   ? MOTION_MOVING
                   : MOTION_IDLE;
    case OUTBOX_HELD:
        return flow->outbox.wake_us == NEVER ? MOTION_HELD : MOTION_DELAYED;
    case OUTBOX_SWAPPING:
        return MOTION_WAITING;
    default:
        return MOTION_MOVING;
    }
}

static bool is_through(struct link *link, enum side from)
{
    return flow_is_done(flow_from(link, from)) && chain_ending(chain_from(link, from));
}

/* Passes one side's close on, if its time has come. Returns whether the link lives on. */
static bool pass_close_on(struct link *link, enum side from)
{
    enum side to = side_opposite(from);
    if (!flow_is_done(flow_from(link, from))) {
        /* What a rule holds can no longer reach anyone once both sides have gone. */
        return !(flow_from(link, from)->ended && flow_from(link, to)->ended &&
                 link_motion(link, from) == MOTION_HELD);
    }
    chain_end(chain_from(link, from), link->now_us);
    if (chain_ending(chain_from(link, from)) != ENDING_PASSED_ON)
        return true;
    if (link_socket(link, from)->was_reset) {
        close_end(link, to, FAREWELL_RST);
        return false;
    }
    endpoint_shut(link_socket(link, to));
    testimony_proxy_closes(link->testimony, to, false);
    return link_socket(link, to)->fd >= 0 && !is_through(link, to) &&
           !link_socket(link, from)->broken && link_motion(link, to) != MOTION_HELD;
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
        bool reading = is_half_closed(link) ? !flow->ended : flow_wants_input(flow);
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

static void advance(struct link *link, int64_t now_us)
{
    link->now_us = now_us;
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        if (!chain_is_bypassed(chain_from(link, side)))
            chain_run(chain_from(link, side), now_us);
    }
    bool lives = run_flows(link, now_us) && pass_close_on(link, SIDE_CLIENT) &&
                 pass_close_on(link, SIDE_SERVER);
    enum ending ending = MAX(chain_ending(chain_from(link, SIDE_CLIENT)),
                             chain_ending(chain_from(link, SIDE_SERVER)));
    if (ending == ENDING_RESET) {
        link_reset(link);
    } else if (!lives || ending == ENDING_CUT) {
        link_close(link);
    } else {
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
                          dialer_name(link->pool->dialer));
        link->relay.watch = testimony_watch(link->testimony);
    }
    if (link->testimony)
        testimony_client_sent(link->testimony, input);
}

void link_take_input(struct link *link, enum side from, struct span input, int64_t now_us)
{
    struct flow *flow = flow_from(link, from);
    if (from == SIDE_CLIENT && link->pool->witness)
        testify_to_input(link, input);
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
    note_end(link, socket->was_reset ? "reset" : "closed", side_name(from));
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
    if (!input.size || is_half_closed(link))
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
