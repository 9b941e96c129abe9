#include "harness/verify/wire/wire.h"

#include "decoder/events/scalars.h"
#include "harness/verbs/barrier.h"
#include "harness/verify/record/trace.h"
#include "harness/verify/wire/links.h"
#include "proxy/relay/faults/passage.h"

enum { HANDOVER_LULL_SECONDS = 3 };

struct wire *wire_new(const struct exam *exam, struct ledger *ledger, GArray *trace,
                      const char *slot)
{
    static const char *const closures[CLOSURE_COUNT] = { "cut any", "reset any",
                                                         "cut any side=client", "freeze any" };
    struct wire *wire = g_new(struct wire, 1);
    *wire = (struct wire){
        exam,
        ledger,
        trace,
        wire_tap(wire),
        rule_set_new(0),
        .acks_lost_beyond = UINT64_MAX,
        .given_slot = slot,
        .slot = g_strdup(slot),
        .copy.stretch = &ledger->existing,
    };
    wire->rules->tap = &wire->tap;
    for (enum closure closure = CLOSURE_CUT; closure < CLOSURE_COUNT; closure++)
        wire->closures[closure] = rule_parse(closures[closure], NULL);
    return wire;
}

void wire_free(struct wire *wire)
{
    if (!wire)
        return;
    proxy_free(wire->proxy);
    rule_set_free(wire->rules);
    client_tls_free(wire->tls);
    for (enum closure closure = CLOSURE_CUT; closure < CLOSURE_COUNT; closure++)
        rule_free(wire->closures[closure]);
    g_free(wire->slot);
    g_free(wire->other_slot);
    g_free(wire->refusal);
    g_free(wire);
}

bool wire_demand_tls(struct wire *wire, const char *root_path, GError **error)
{
    const char *const hosts[] = { wire->exam->settings->advertise, "localhost", NULL };
    if (!(wire->tls = client_tls_generate(hosts, root_path, error)))
        return false;
    wire->tls->required = true;
    proxy_set_tls(wire->proxy, wire->tls, proxy_pool(wire->proxy)->upstream_tls);
    return true;
}

bool wire_listen(struct wire *wire, const struct server *publisher, GError **error)
{
    const struct settings *settings = wire->exam->settings;
    if (wire->proxy)
        proxy_set_upstream(wire->proxy, &(struct address){ publisher->host, publisher->port });
    else if (!(wire->proxy = server_new_proxy(publisher, wire->rules, silent_journal(), error)))
        return false;
    struct address address = { (char *)settings->listen, wire->port };
    if (!proxy_listen(wire->proxy, &address, error))
        return settings_locate(settings, "listen", error);
    wire->port = address.port;
    wire->stale_pid = 0;
    return true;
}

struct link *wire_link(const struct wire *wire, unsigned id)
{
    return links_find(wire->proxy, id);
}

static struct link *stream_link(const struct wire *wire)
{
    return wire->stream ? wire_link(wire, wire->stream->id) : NULL;
}

struct departure {
    struct server *publisher;
    const char *pid;
};

static bool has_let_go(void *context)
{
    const struct departure *departure = context;
    return !server_affirms(departure->publisher,
                           "select exists (select from pg_replication_slots where active_pid = $1)",
                           (const char *[]){ departure->pid, NULL }, NULL);
}

/* "The slot is active" would cost many a client seconds of backing off, and only by bad luck. */
static void await_free_slot(struct wire *wire, struct server *publisher)
{
    g_autofree char *pid = g_strdup_printf("%u", wire->stale_pid);
    loop_poll(wire->exam->loop, has_let_go, &(struct departure){ publisher, pid },
              deadline_in(SECONDS(5)));
    wire->stale_pid = 0;
    wire->is_awaited = false;
    links_advance(wire->proxy);
}

void wire_tend(struct wire *wire, struct server *publisher)
{
    if (wire->poke_is_due)
        wire_poke(wire);
    if (wire->ack_pause_us)
        links_advance(wire->proxy);
    links_close_abandoned(wire->proxy);
    if (wire->is_awaited)
        await_free_slot(wire, publisher);
}

void wire_set_gate(struct wire *wire, struct gate gate)
{
    wire->gate = gate;
    wire->handover_us = g_get_monotonic_time();
    wire->ack_caught = false;
    wire->held_id = 0;
    wire->copy = (struct stream_place){ .stretch = wire->copy.stretch };
    ledger_note_activity(wire->ledger);
    links_advance(wire->proxy);
}

void wire_let_reply_go(struct wire *wire)
{
    wire->reply_waits = false;
    wire->reply_may_go = true;
    links_advance(wire->proxy);
}

bool wire_handover_is_over(const struct wire *wire)
{
    int64_t now_us = g_get_monotonic_time();
    int64_t lull_us = now_us - MAX(wire->handover_us, wire->streaming_since_us);
    return (wire->stream && lull_us > SECONDS(HANDOVER_LULL_SECONDS)) ||
           now_us > wire->handover_us + wire->exam->settings->patience_us;
}

/* Returns the flow towards the consumer, if a message of ours can be put into it now. */
static struct flow *flow_between_messages(struct link *link)
{
    struct flow *flow = link ? &link->relay.flows[SIDE_SERVER] : NULL;
    return flow && !flow->sent_early && !flow->message_left && !flow->halted && !flow->opaque
               ? flow
               : NULL;
}

void wire_poke(struct wire *wire)
{
    struct link *link = stream_link(wire);
    struct flow *flow = flow_between_messages(link);
    if (!flow || wire->passed.in_transaction || !wire->passed.lsn || link->standstill ||
        flow->outbox.state != OUTBOX_EMPTY)
        return;
    const struct wal_event keepalive = { EVENT_KEEPALIVE, SIDE_SERVER, wire->passed.lsn,
                                         .sent_at = timestamp_from_unix(g_get_real_time()),
                                         .flags = EVENT_FLAG_REPLY };
    /* Twice, since a blocking pgjdbc answers one message late. */
    flow_add_feedback(flow, &keepalive);
    flow_add_feedback(flow, &keepalive);
    wire->poke_is_due = false;
    trace_add(wire->trace, DEED_POKE, keepalive.lsn, "A keepalive at %s asked for a reply.",
              lsn_text(keepalive.lsn).text);
    ledger_note_activity(wire->ledger);
    link_advance(link);
}

void wire_probe(struct wire *wire)
{
    if (wire->stream)
        ask_for_position(stream_link(wire));
}

struct link *wire_struck_link(const struct wire *wire)
{
    struct link *held = wire->gate.state == GATE_REACHED ? wire_link(wire, wire->held_id) : NULL;
    return held ? held : stream_link(wire);
}

unsigned wire_end(struct wire *wire, enum closure closure)
{
    struct link *link = wire_struck_link(wire);
    if (!link)
        return 0;
    unsigned id = link->relay.id;
    if (closure == CLOSURE_CLIENT_ONLY && &link->relay == wire->stream)
        wire->stream = NULL;
    flow_stop(&link->relay.flows[SIDE_SERVER], wire->closures[closure]);
    link_advance(link);
    return id;
}

unsigned wire_fail(struct wire *wire, const char *sqlstate, const char *message)
{
    struct flow *flow = flow_between_messages(wire_struck_link(wire));
    if (flow)
        flow_add_fatal(flow, sqlstate, message);
    return wire_end(wire, CLOSURE_CUT);
}
