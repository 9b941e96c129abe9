#include "harness/verify/system/source/source_proxy.h"

#include "decoder/events/scalars.h"
#include "harness/verify/system/links.h"
#include "harness/verify/system/source/source_tap.h"
#include "proxy/probe.h"
#include "proxy/relay/faults/passage.h"

struct source_proxy *source_proxy_new(const struct consumer_env *env, struct recorder *recorder)
{
    const char *slot = consumer_env_get(env, "slot");
    const struct settings *settings = env->context->settings;
    static const char *const closures[CLOSURE_COUNT] = { "cut any", "reset any",
                                                         "cut any side=client", "freeze any" };
    struct source_proxy *source = g_new(struct source_proxy, 1);
    *source = (struct source_proxy){
        .context = env->context,
        .env = env,
        .hook_ids = g_hash_table_new(NULL, NULL),
        .polls = { poll_queries_new(),
                   .decoder = settings->own_slot && !settings_given(settings, "plugin")
                                  ? stream_new_joined()
                                  : stream_new_named(settings->plugin) },
        .recorder = recorder,
        .tap = source_tap(source),
        .rules = rule_set_new(0),
        .given_slot = slot,
        .slot = g_strdup(slot),
        .copy.part = recorder_state(recorder)->existing,
        .messages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    source->rules->tap = &source->tap;
    for (enum closure closure = CLOSURE_CUT; closure < CLOSURE_COUNT; closure++)
        source->closures[closure] = rule_parse(closures[closure], NULL);
    return source;
}

void source_proxy_free(struct source_proxy *source)
{
    if (!source)
        return;
    proxy_free(source->proxy);
    rule_set_free(source->rules);
    client_tls_free(source->tls);
    for (enum closure closure = CLOSURE_CUT; closure < CLOSURE_COUNT; closure++)
        rule_free(source->closures[closure]);
    g_hash_table_unref(source->messages);
    g_hash_table_unref(source->hook_ids);
    g_queue_clear_full(&source->last_queries, g_free);
    poll_queries_free(source->polls.queries);
    stream_free(source->polls.decoder);
    g_free(source->slot);
    g_free(source->other_slot);
    g_free(source);
}

bool source_proxy_demand_tls(struct source_proxy *source, const char *root_path, GError **error)
{
    const char *const hosts[] = { source->context->settings->advertise, "localhost", NULL };
    if (!(source->tls = client_tls_generate(hosts, root_path, error)))
        return false;
    source->tls->required = true;
    proxy_set_tls(source->proxy, source->tls, proxy_pool(source->proxy)->upstream_tls);
    return true;
}

bool source_proxy_listen(struct source_proxy *source, const struct server *publisher,
                         GError **error)
{
    const struct settings *settings = source->context->settings;
    if (source->proxy)
        proxy_set_upstream(source->proxy, &(struct address){ publisher->host, publisher->port });
    else if (!(source->proxy = server_new_proxy(publisher, source->rules, silent_journal(), error)))
        return false;
    struct address address = { (char *)settings->listen, source->port };
    if (!proxy_listen(source->proxy, &address, error))
        return settings_locate(settings, "listen", error);
    source->port = address.port;
    source->stale_pid = 0;
    return true;
}

static struct link *stream_link(const struct source_proxy *source)
{
    return source->stream ? links_find(source->proxy, source->stream->id) : NULL;
}

/* A poller that made its own slot has named it only in SQL. */
uint64_t source_proxy_read_slot(const struct source_proxy *source, struct server *publisher)
{
    g_autoptr(PGresult) slot = server_query(
        publisher,
        "select confirmed_flush_lsn from pg_replication_slots where slot_name = $1"
        " or ($2 and database = current_database()) order by slot_name <> $1",
        (const char *[]){ source->slot, source->polls.id ? "true" : "false", NULL }, NULL);
    return slot && PQntuples(slot) ? lsn_of_span(span_of_text(PQgetvalue(slot, 0, 0))) : 0;
}

static void record_moved_slot(struct source_proxy *source, struct server *publisher)
{
    unsigned flags = source->polls.moved & POLL_GETS ? FLAG_POLLED : 0;
    source->polls.moved = 0;
    uint64_t lsn = source_proxy_read_slot(source, publisher);
    if (lsn > recorder_state(source->recorder)->acknowledged)
        RECORD(source->recorder, FACT_ACK, .flags = flags, .lsn = lsn);
}

void source_proxy_poll(struct source_proxy *source, struct server *publisher)
{
    if (source->polls.moved)
        record_moved_slot(source, publisher);
    if (source->request_is_due)
        source_proxy_request_ack(source);
    if (source->ack_pause_us)
        links_advance(source->proxy);
    links_close_abandoned(source->proxy);
    /* A link that has gone silent stays open after its client has left. */
    if (source->stream && source->stream->flows[SIDE_CLIENT].ended &&
        state_is_streaming(recorder_state(source->recorder)))
        RECORD(source->recorder, FACT_STREAM_ENDED);
    if (!source->command_waits)
        return;
    /* "The slot is active" would cost a client seconds of backing off, and only by bad luck. */
    g_autofree char *pid = g_strdup_printf("%u", source->stale_pid);
    server_await(publisher,
                 "select not exists (select from pg_replication_slots where active_pid = $1)", pid,
                 deadline_in(SERVER_STEP_US));
    source->stale_pid = 0;
    source->command_waits = false;
    links_advance(source->proxy);
}

void source_proxy_set_breakpoint(struct source_proxy *source, struct stream_breakpoint breakpoint)
{
    source->breakpoint = breakpoint;
    source->breakpoint_us = g_get_monotonic_time();
    source->has_ack = source->request_is_due = false;
    source->held_id = 0;
    source->polls.ended_us = 0;
    source->copy = (struct stream_place){ .part = source->copy.part };
    recorder_note_activity(source->recorder);
    links_advance(source->proxy);
}

void source_proxy_hold_polls(struct source_proxy *source, bool holds)
{
    source->polls.is_held = holds && source->polls.id;
    source->polls.ended_us = 0;
    links_advance(source->proxy);
}

void source_proxy_pace_acks(struct source_proxy *source, int64_t pause_us)
{
    source->ack_pause_us = pause_us;
    source->next_ack_us = 0;
}

void source_proxy_let_reply_go(struct source_proxy *source, bool holds_next)
{
    source->pauses_at_replies = holds_next;
    source->reply_may_go = source->reply_waits;
    source->reply_waits = false;
    links_advance(source->proxy);
}

bool source_proxy_handover_is_over(const struct source_proxy *source)
{
    int64_t now_us = g_get_monotonic_time();
    int64_t since_us = MAX(source->breakpoint_us, recorder_state(source->recorder)->copied_us);
    return (source_proxy_is_read(source) &&
            now_us > MAX(since_us, source->streaming_since_us) + COPY_OVER_US) ||
           now_us > since_us + source->context->settings->patience_us;
}

/* Returns the flow towards the consumer, if a message of ours can be put into it now. */
static struct flow *flow_between_messages(struct link *link)
{
    struct flow *flow = link ? &link->relay.flows[SIDE_SERVER] : NULL;
    return flow && !flow->sent_early && !flow->message_left && !flow->halted && !flow->opaque
               ? flow
               : NULL;
}

void source_proxy_request_ack(struct source_proxy *source)
{
    struct link *link = stream_link(source);
    struct flow *flow = flow_between_messages(link);
    if (!flow || source->context->is_batch || source->passed.sent.in_transaction ||
        !source->passed.lsn || link->standstill || flow->outbox.state != OUTBOX_EMPTY)
        return;
    const struct wal_event keepalive = { EVENT_KEEPALIVE, SIDE_SERVER, source->passed.lsn,
                                         .sent_at = timestamp_from_unix(g_get_real_time()),
                                         .flags = EVENT_FLAG_REPLY };
    /* Twice, since a blocking pgjdbc answers one message late. */
    flow_add_feedback(flow, &keepalive);
    flow_add_feedback(flow, &keepalive);
    source->request_is_due = false;
    RECORD(source->recorder, FACT_KEEPALIVE, .flags = FLAG_OURS, .lsn = keepalive.lsn);
    recorder_note_activity(source->recorder);
    link_advance(link);
}

void source_proxy_request_keepalive(const struct source_proxy *source)
{
    if (source->stream && !source->context->is_batch)
        ask_for_position(stream_link(source));
}

unsigned source_proxy_target(const struct source_proxy *source)
{
    if (source->breakpoint.state == BREAKPOINT_HIT && links_find(source->proxy, source->held_id))
        return source->held_id;
    if (source->stream)
        return source->stream->id;
    return links_find(source->proxy, source->polls.id) ? source->polls.id : 0;
}

void source_proxy_end(struct source_proxy *source, enum closure closure, const char *sqlstate,
                      const char *message)
{
    struct link *link = links_find(source->proxy, source_proxy_target(source));
    if (!link)
        return;
    if (sqlstate && flow_between_messages(link))
        flow_add_fatal(flow_between_messages(link), sqlstate, message);
    if (closure == CLOSURE_CLIENT_ONLY && &link->relay == source->stream)
        source_tap_end_stream(source);
    flow_stop(&link->relay.flows[SIDE_SERVER], source->closures[closure]);
    link_advance(link);
}

void source_proxy_close(struct source_proxy *source, unsigned id)
{
    struct link *link = links_find(source->proxy, id);
    if (link && link->relay.session.kind == CONNECTION_LOGICAL)
        source->stale_pid = link->relay.session.backend_pid;
    if (link)
        link_close(link);
}
