#include "proxy/link_ending.h"

#include "proxy/rules/action.h"

static void close_end(struct link *link, enum side side, enum farewell farewell)
{
    if (side == SIDE_SERVER)
        upstream_clear(&link->upstream);
    testimony_proxy_closes(link->testimony, side, farewell == FAREWELL_RST);
    endpoint_close(link_socket(link, side), &link->pool->closer, farewell);
}

/* Only the first cause of a connection's end is worth a line. */
void link_note_end(struct link *link, const char *how, const char *by)
{
    if (!link->end_noted && (link->upstream.dialled || link->relay.session.phase != PHASE_OPENING))
        journal_note(&link->pool->journal, link->relay.id, "%s by the %s", how, by);
    link->end_noted = true;
}

void link_close(struct link *link)
{
    struct link_pool *pool = link->pool;
    link_note_end(link, "closed", "proxy");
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
    link_note_end(link, "reset", "proxy");
    close_end(link, SIDE_CLIENT, FAREWELL_RST);
    close_end(link, SIDE_SERVER, FAREWELL_RST);
    link_close(link);
}

bool link_is_half_closed(const struct link *link)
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
        link_note_end(link, resets ? "reset" : "closed", "proxy");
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
    if (link_is_half_closed(link))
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
        const struct rule *rule = NULL;
        if (flow_take_stop(stopped, &rule) && !obey_stop(link, rule, now_us))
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

bool link_run_flows(struct link *link, int64_t now_us)
{
    bool lives = run_flows(link, now_us) && pass_close_on(link, SIDE_CLIENT) &&
                 pass_close_on(link, SIDE_SERVER);
    enum ending ending = MAX(chain_ending(chain_from(link, SIDE_CLIENT)),
                             chain_ending(chain_from(link, SIDE_SERVER)));
    lives &= ending < ENDING_CUT;
    if (!lives)
        (ending == ENDING_RESET ? link_reset : link_close)(link);
    return lives;
}
