#include "proxy/control/metrics.h"

#include "proxy/control/views.h"
#include "proxy/rules/action.h"

/* The samples of one metric for one proxy. */
struct series {
    GString *out;
    const char *metric;
    const struct member *member;
};

static void append_label(GString *out, const char *name, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    g_string_append_printf(out, "%s=\"", name);
    for (const char *at = valid; *at; at++) {
        if (strchr("\\\"\n", *at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(out, '"');
}

/* `labels` holds names and values in turn, up to a NULL. */
static void add_sample(const struct series *series, const char *const *labels, uint64_t value)
{
    g_string_append_printf(series->out, "%s{", series->metric);
    append_label(series->out, "proxy", series->member->name);
    for (; *labels; labels += 2)
        append_label(g_string_append_c(series->out, ','), labels[0], labels[1]);
    g_string_append_printf(series->out, "} %" G_GUINT64_FORMAT "\n", value);
}

static void add_bytes(const struct series *series, const uint64_t *bytes)
{
    g_autofree char *listen = address_format(&series->member->listen);
    g_autofree char *upstream = address_format(&series->member->upstream);
    for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++) {
        const char *labels[] = { "direction", stream_name(from), "listener", listen,
                                 "upstream",  upstream,          NULL };
        add_sample(series, labels, bytes[from]);
    }
}

static void add_received(const struct series *series)
{
    add_bytes(series, member_pool(series->member)->traffic.received);
}

static void add_sent(const struct series *series)
{
    add_bytes(series, member_pool(series->member)->traffic.forwarded);
}

static void add_connections(const struct series *series)
{
    add_sample(series, (const char *[]){ NULL }, proxy_links(series->member->proxy)->length);
}

static void add_accepted(const struct series *series)
{
    add_sample(series, (const char *[]){ NULL }, member_pool(series->member)->last_id);
}

static void add_messages(const struct series *series)
{
    const uint64_t *counts = member_pool(series->member)->journal.messages;
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (counts[type])
            add_sample(series, (const char *[]){ "type", event_type_name(type), NULL },
                       counts[type]);
    }
}

/* Removed rules count too, since a counter must not fall. */
static void add_faults(const struct series *series)
{
    const GPtrArray *rules = series->member->rules->all;
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        bool is_used = false;
        uint64_t fired = 0;
        for (guint i = 0; i < rules->len; i++) {
            const struct rule *rule = rules->pdata[i];
            is_used |= rule->action == action;
            fired += rule->action == action ? rule->fired : 0;
        }
        if (is_used)
            add_sample(series, (const char *[]){ "action", actions[action]->name, NULL }, fired);
    }
}

/* Until the first ACK, what counts is where the stream began. */
static uint64_t unacknowledged_bytes(const struct relay *relay)
{
    uint64_t acknowledged = relay->last_ack.flush;
    if (!acknowledged)
        acknowledged = MAX(relay->session.command->start, relay->first_position);
    return relay->server_position - MIN(acknowledged, relay->server_position);
}

/* A connection that its server has given up can outlast the start of the next on that slot. */
static void add_unacknowledged(const struct series *series)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const GList *node = proxy_links(series->member->proxy)->tail; node; node = node->prev) {
        const struct relay *relay = &((const struct link *)node->data)->relay;
        if (relay->session.phase == PHASE_STREAMING && g_hash_table_add(seen, relay->session.slot))
            add_sample(series, (const char *[]){ "slot", relay->session.slot, NULL },
                       unacknowledged_bytes(relay));
    }
}

static const struct {
    const char *name;
    const char *help;
    void (*add)(const struct series *series);
} metrics[] = {
    { "toxiproxy_proxy_received_bytes_total", "Bytes read.", add_received },
    { "toxiproxy_proxy_sent_bytes_total", "Bytes written.", add_sent },
    { "walfault_connections", "Open connections.", add_connections },
    { "walfault_accepted_connections_total", "Connections accepted.", add_accepted },
    { "walfault_messages_total", "PostgreSQL messages that arrived.", add_messages },
    { "walfault_faults_total", "Times that a rule fired.", add_faults },
    { "walfault_slot_unacknowledged_bytes",
      "WAL that the server has sent beyond the last flush position forwarded to it.",
      add_unacknowledged },
};

void metrics_append(GString *out, const struct fleet *fleet)
{
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        const char *name = metrics[i].name;
        g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, metrics[i].help, name,
                               g_str_has_suffix(name, "_total") ? "counter" : "gauge");
        for (guint j = 0; j < fleet->members->len; j++)
            metrics[i].add(&(struct series){ out, name, fleet->members->pdata[j] });
    }
}
