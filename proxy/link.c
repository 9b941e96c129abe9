#include "proxy/link.h"

static void on_socket(evutil_socket_t fd, short what, void *context);

static struct flow *flow_from(struct link *link, enum side side)
{
    return &link->relay.flows[side];
}

static struct endpoint *socket_of(struct link *link, enum side side)
{
    return &link->ends[side].socket;
}

static void open_end(struct link *link, enum side side, int fd)
{
    endpoint_open(socket_of(link, side), link->pool->base, fd, on_socket, &link->ends[side]);
}

static void close_end(struct link *link, enum side side, enum farewell farewell)
{
    if (side == SIDE_SERVER) {
        g_clear_pointer(&link->dial, dial_cancel);
        link->dialled = true;
    }
    endpoint_close(socket_of(link, side), &link->pool->closer, farewell);
}

/* Only the first cause of a connection's end is worth a line. */
static void note_end(struct link *link, const char *how, const char *by)
{
    if (!link->end_noted && (link->dialled || link->relay.session.phase != PHASE_OPENING))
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
    event_free(link->timer);
    g_queue_unlink(&pool->links, &link->node);
    g_free(link->client_name);
    g_free(link);
    journal_flush(&pool->journal);
}

static void on_dialled(void *context, int fd, const char *reason)
{
    struct link *link = context;
    link->dial = NULL;
    if (fd >= 0) {
        open_end(link, SIDE_SERVER, fd);
    } else {
        g_autofree char *message = g_strdup_printf("walfault cannot reach its upstream %s: %s",
                                                   dialer_name(link->pool->dialer), reason);
        journal_note(&link->pool->journal, link->relay.id, "%s", message);
        relay_refuse(&link->relay, "08001", message);
    }
    link_advance(link);
}

static size_t write_to_end(void *context, const struct iovec *pieces, int count)
{
    struct link_end *end = context;
    struct link *link = end->link;
    if (end->socket.fd >= 0 || end->socket.broken)
        return endpoint_write(&end->socket, pieces, count);
    if (!link->dialled)
        link->dial = dial_start(link->pool->dialer, on_dialled, link);
    link->dialled = true;
    return 0;
}

static bool is_half_closed(const struct link *link)
{
    return link->standstill && link->standstill->action != ACTION_FREEZE;
}

/* Carries out the freeze or close that a flow has reached. Returns whether the link lives on. */
static bool obey_stop(struct link *link, const struct rule *rule, int64_t now_us)
{
    if (!rule)
        return false;
    bool freezes = rule->action == ACTION_FREEZE;
    bool resets = rule->action == ACTION_RESET;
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
        anyone_there |= socket_of(link, side)->fd >= 0 && !flow_from(link, side)->ended;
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
            if (flow_from(link, side)->outbox.state == OUTBOX_STOPPED)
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
        return flow->pending || flow->message_left ? MOTION_MOVING : MOTION_IDLE;
    case OUTBOX_HELD:
        return flow->outbox.wake_us == NEVER ? MOTION_HELD : MOTION_DELAYED;
    case OUTBOX_SWAPPING:
        return MOTION_WAITING;
    default:
        return MOTION_MOVING;
    }
}

/* Passes one side's close on, if its time has come. Returns whether the link lives on. */
static bool pass_close_on(struct link *link, enum side from)
{
    enum side to = side_opposite(from);
    const struct flow *back = flow_from(link, to);
    if (!flow_is_done(flow_from(link, from))) {
        /* What a rule holds can no longer reach anyone once both sides have gone. */
        return !(flow_from(link, from)->ended && back->ended &&
                 link_motion(link, from) == MOTION_HELD);
    }
    if (socket_of(link, from)->was_reset) {
        close_end(link, to, FAREWELL_RST);
        return false;
    }
    endpoint_shut(socket_of(link, to));
    return socket_of(link, to)->fd >= 0 && !flow_is_done(back) && !socket_of(link, from)->broken &&
           link_motion(link, to) != MOTION_HELD;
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
        endpoint_watch(socket_of(link, side), reading,
                       !link->standstill && toward->state == OUTBOX_BLOCKED);
        if (!link->standstill)
            wake_us = MIN(wake_us, toward->wake_us);
    }
    arm_timer(link, wake_us, now_us);
}

static void advance(struct link *link, int64_t now_us)
{
    if (!run_flows(link, now_us) || !pass_close_on(link, SIDE_CLIENT) ||
        !pass_close_on(link, SIDE_SERVER)) {
        link_close(link);
        return;
    }
    arm_events(link, now_us);
    journal_flush(&link->pool->journal);
}

void link_advance(struct link *link)
{
    advance(link, g_get_monotonic_time());
}

static void read_from(struct link *link, enum side side, int64_t now_us)
{
    struct flow *flow = flow_from(link, side);
    struct endpoint *socket = socket_of(link, side);
    uint8_t *buffer = link->pool->buffer;
    size_t carried = flow_take_pending(flow, buffer, CARRY_SIZE_MAX);
    ssize_t count = endpoint_read(socket, buffer + carried, READ_SIZE);
    size_t size = (size_t)MAX(count, 0);

    bool may_batch = side == SIDE_SERVER && link->relay.session.phase == PHASE_STREAMING &&
                     size < READ_SIZE && !link->standstill;
    if (may_batch)
        batching_note_read(&link->batching, size, now_us);
    else
        link->batching = (struct batching){ 0 };
    if (!is_half_closed(link))
        flow_feed(flow, (struct span){ buffer, carried + size }, now_us);
    if (count == ENDPOINT_ENDED) {
        flow->ended = true;
        note_end(link, socket->was_reset ? "reset" : "closed", side_name(side));
    }
}

static void on_socket(evutil_socket_t fd G_GNUC_UNUSED, short what, void *context)
{
    struct link_end *end = context;
    int64_t now_us = g_get_monotonic_time();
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
        socket_of(link, SIDE_SERVER)->fd >= 0 && flow_wants_input(flow_from(link, SIDE_SERVER)))
        read_from(link, SIDE_SERVER, now_us);
    advance(link, now_us);
}

void link_open(struct link_pool *pool, int fd, char *client_name)
{
    struct link *link = g_new0(struct link, 1);
    link->pool = pool;
    link->node.data = link;
    link->client_name = client_name;
    link->timer = evtimer_new(pool->base, on_timer, link);
    link->timer_us = NEVER;
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++)
        link->ends[side] = (struct link_end){ link, side, { .fd = -1 } };
    relay_init(&link->relay, &(struct relay_setup){
                                 .id = ++pool->last_id,
                                 .client_name = client_name,
                                 .rules = pool->rules,
                                 .journal = &pool->journal,
                                 .write = write_to_end,
                                 .writer_contexts = { &link->ends[0], &link->ends[1] },
                             });
    g_queue_push_tail_link(&pool->links, &link->node);
    open_end(link, SIDE_CLIENT, fd);
    link_advance(link);
}
