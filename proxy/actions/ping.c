/* The client gets an extra keepalive that asks for a reply. */
#include "proxy/actions/strike.h"

#include "decoder/events/scalars.h"

/* Clients turn a keepalive's position into an ACK, so one that ran ahead would cause a loss. */
static void add_ping(struct flow *to_client, const struct rule *rule G_GNUC_UNUSED)
{
    const struct wal_event keepalive = {
        .type = EVENT_KEEPALIVE,
        .lsn = to_client->relay->client_position,
        .sent_at = timestamp_from_unix(g_get_real_time()),
        .flags = EVENT_FLAG_REPLY,
    };
    if (to_client->relay->watch)
        watch_own_ping(to_client->relay->watch);
    if (to_client->relay->observer)
        observer_own_ping(to_client->relay->observer);
    flow_add_feedback(to_client, &keepalive);
}

/* A client that is not reading gets no more pings, or they would pile up without limit. */
static enum effect_result ping(const struct strike *strike)
{
    struct relay *relay = strike->flow->relay;
    const struct flow *to_client = &relay->flows[SIDE_SERVER];
    bool backed_up = !outbox_accepts(&to_client->outbox) || to_client->deferred->len > 0;
    if (strike->flow != to_client && backed_up)
        return EFFECT_NONE;
    tell_client(relay, strike->rule);
    return EFFECT_FIRED;
}

const struct action_spec action_ping = {
    .name = "ping",
    .takes_position = true,
    .default_position = POSITION_AFTER,
    .types = EVENTS_STREAM,
    .types_reason = "a running replication stream",
    .act = ping,
    .speak = add_ping,
};
