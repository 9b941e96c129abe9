#include "proxy/control/views.h"

#include "decoder/events/json.h"
#include "decoder/events/scalars.h"

static void put_address(GString *out, const char *name, const struct address *address)
{
    g_autofree char *text = address_format(address);
    json_put_text(out, name, text);
}

/* Fifteen digits give back what was typed. */
static void put_fraction(GString *out, const char *name, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(json_put_key(out, name), g_ascii_formatd(text, sizeof text, "%.15g", number));
}

/* As a double, the largest integer is one too large. */
static void put_whole(GString *out, const char *name, double number)
{
    append_signed(json_put_key(out, name),
                  number >= (double)INT64_MAX ? INT64_MAX : (int64_t)number);
}

void view_toxic(GString *out, const struct toxic *toxic)
{
    const struct toxic_kind *kind = toxic->kind;
    g_string_append(out, "{\"attributes\":{");
    for (size_t i = 0; i < TOXIC_ATTRIBUTES_MAX && kind->attributes[i]; i++)
        (kind->takes_fractions ? put_fraction : put_whole)(out, kind->attributes[i],
                                                           toxic->attributes[i]);
    g_string_append_c(out, '}');
    json_put_text(out, "name", toxic->name);
    json_put_text(out, "type", kind->name);
    json_put_text(out, "stream", toxic->stream);
    put_fraction(out, "toxicity", toxic->toxicity);
    g_string_append_c(out, '}');
}

void view_toxics(GString *out, const struct member *member)
{
    const GPtrArray *toxics = member_pool(member)->toxics;
    g_string_append_c(out, '[');
    for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++) {
        for (guint i = 0; i < toxics->len; i++) {
            if (((const struct toxic *)toxics->pdata[i])->from == from)
                view_toxic(json_next(out), toxics->pdata[i]);
        }
    }
    g_string_append_c(out, ']');
}

void view_member(GString *out, const struct member *member)
{
    g_string_append_c(out, '{');
    json_put_text(out, "name", member->name);
    put_address(out, "listen", &member->listen);
    put_address(out, "upstream", &member->upstream);
    json_put_boolean(out, "enabled", member->enabled);
    json_put_text(out, "protocol", member_pool(member)->plain ? NULL : "postgres");
    view_toxics(json_put_key(out, "toxics"), member);
    g_string_append_c(out, '}');
}

void view_members(GString *out, const GPtrArray *members)
{
    g_string_append_c(out, '[');
    for (guint i = 0; i < members->len; i++)
        view_member(json_next(out), members->pdata[i]);
    g_string_append_c(out, ']');
}

void view_fleet(GString *out, const struct fleet *fleet)
{
    g_string_append_c(out, '{');
    for (guint i = 0; i < fleet->members->len; i++) {
        const struct member *member = fleet->members->pdata[i];
        view_member(json_put_key(out, member->name), member);
    }
    g_string_append_c(out, '}');
}

void view_rule(GString *out, const struct rule *rule)
{
    g_string_append_c(out, '{');
    json_put_count(out, "id", rule->id);
    json_put_text(out, "rule", rule->text);
    json_put_count(out, "matched", rule->matched);
    json_put_count(out, "fired", rule->fired);
    g_string_append_c(out, '}');
}

void view_rules(GString *out, const struct member *member)
{
    g_string_append_c(out, '[');
    for (guint i = 0; i < member->rules->all->len; i++) {
        const struct rule *rule = member->rules->all->pdata[i];
        if (!rule->removed)
            view_rule(json_next(out), rule);
    }
    g_string_append_c(out, ']');
}

static void put_session(GString *out, const struct relay *relay)
{
    static const char *const kinds[] = { [CONNECTION_ORDINARY] = "sql",
                                         [CONNECTION_PHYSICAL] = "physical",
                                         [CONNECTION_LOGICAL] = "logical" };
    static const char *const states[] = { [PHASE_OPENING] = "opening",
                                          [PHASE_COMMANDS] = "commands",
                                          [PHASE_TABLE_SYNC] = "copying",
                                          [PHASE_STREAMING] = "streaming" };
    const struct session *session = &relay->session;
    json_put_text(out, "state", states[session->phase]);
    json_put_text(out, "kind", session->phase == PHASE_OPENING ? NULL : kinds[session->kind]);
    json_put_text(out, "app", session->application);
    json_put_text(out, "slot", session->slot);
    if (session->backend_pid)
        json_put_count(out, "pid", session->backend_pid);
    if (session->phase == PHASE_STREAMING) {
        json_put_text(out, "sent_lsn", lsn_text(relay->server_position).text);
        json_put_text(out, "flush_lsn", lsn_text(relay->last_ack.flush).text);
    }
}

static void put_active_toxics(GString *out, const struct link *link)
{
    g_string_append_c(json_put_key(out, "toxics"), '[');
    for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++) {
        const GQueue *stages = &link->ends[side_opposite(from)].chain.stages;
        for (const GList *node = stages->head; node; node = node->next) {
            const struct chain_stage *stage = node->data;
            if (stage->active)
                json_append_string(json_next(out), span_of_text(stage->toxic->name));
        }
    }
    g_string_append_c(out, ']');
}

static void view_connection(GString *out, const struct link *link)
{
    bool opaque = link->relay.flows[SIDE_CLIENT].opaque;
    g_string_append_c(out, '{');
    json_put_count(out, "id", link->relay.id);
    json_put_text(out, "client", link->client_name);
    json_put_text(out, "protocol", opaque ? "tcp" : "postgres");
    if (!opaque)
        put_session(out, &link->relay);
    json_put_boolean(out, "client_tls", link->ends[SIDE_CLIENT].socket.tls != NULL);
    json_put_boolean(out, "upstream_tls", link->ends[SIDE_SERVER].socket.tls != NULL);
    json_put_count(out, "bytes_from_client", link->traffic.received[SIDE_CLIENT]);
    json_put_count(out, "bytes_from_server", link->traffic.received[SIDE_SERVER]);
    put_active_toxics(out, link);
    g_string_append_c(out, '}');
}

void view_connections(GString *out, const struct member *member)
{
    g_string_append_c(out, '[');
    for (const GList *node = proxy_links(member->proxy)->head; node; node = node->next)
        view_connection(json_next(out), node->data);
    g_string_append_c(out, ']');
}

void view_findings(GString *out, const struct member *member)
{
    g_string_append_c(out, '[');
    for (const GList *node = member->findings->records.head; node; node = node->next)
        g_string_append(json_next(out), node->data);
    g_string_append_c(out, ']');
}

void view_diagnoses(GString *out, const struct member *member)
{
    g_autoptr(GPtrArray) diagnoses = witness_diagnoses(member_pool(member)->witness);
    g_string_append_c(out, '[');
    for (guint i = 0; i < diagnoses->len; i++)
        diagnosis_append_json(json_next(out), diagnoses->pdata[i]);
    g_string_append_c(out, ']');
}
