#include "proxy/control/views.h"

#include "decoder/events/json.h"
#include "decoder/events/scalars.h"

/* Starts an element or a member, with a comma unless it is the first. */
static GString *next(GString *out)
{
    return strchr("[{", out->str[out->len - 1]) ? out : g_string_append_c(out, ',');
}

static GString *key(GString *out, const char *name)
{
    json_append_string(next(out), span_of_text(name));
    return g_string_append_c(out, ':');
}

/* An absent text is left out. */
static void put_text(GString *out, const char *name, const char *text)
{
    if (text)
        json_append_string(key(out, name), span_of_text(text));
}

static void put_count(GString *out, const char *name, uint64_t count)
{
    append_decimal(key(out, name), count, 1);
}

static void put_boolean(GString *out, const char *name, bool value)
{
    g_string_append(key(out, name), value ? "true" : "false");
}

static void put_address(GString *out, const char *name, const struct address *address)
{
    g_autofree char *text = address_format(address);
    put_text(out, name, text);
}

/* Fifteen digits give back what was typed. */
static void put_fraction(GString *out, const char *name, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(key(out, name), g_ascii_formatd(text, sizeof text, "%.15g", number));
}

/* As a double, the largest integer is one too large. */
static void put_whole(GString *out, const char *name, double number)
{
    append_signed(key(out, name), number >= (double)INT64_MAX ? INT64_MAX : (int64_t)number);
}

void view_toxic(GString *out, const struct toxic *toxic)
{
    const struct toxic_kind *kind = toxic->kind;
    g_string_append(out, "{\"attributes\":{");
    for (size_t i = 0; i < TOXIC_ATTRIBUTES_MAX && kind->attributes[i]; i++)
        (kind->takes_fractions ? put_fraction : put_whole)(out, kind->attributes[i],
                                                           toxic->attributes[i]);
    g_string_append_c(out, '}');
    put_text(out, "name", toxic->name);
    put_text(out, "type", kind->name);
    put_text(out, "stream", toxic->stream);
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
                view_toxic(next(out), toxics->pdata[i]);
        }
    }
    g_string_append_c(out, ']');
}

void view_member(GString *out, const struct member *member)
{
    g_string_append_c(out, '{');
    put_text(out, "name", member->name);
    put_address(out, "listen", &member->listen);
    put_address(out, "upstream", &member->upstream);
    put_boolean(out, "enabled", member->enabled);
    put_text(out, "protocol", member_pool(member)->plain ? NULL : "postgres");
    view_toxics(key(out, "toxics"), member);
    g_string_append_c(out, '}');
}

void view_members(GString *out, const GPtrArray *members)
{
    g_string_append_c(out, '[');
    for (guint i = 0; i < members->len; i++)
        view_member(next(out), members->pdata[i]);
    g_string_append_c(out, ']');
}

void view_fleet(GString *out, const struct fleet *fleet)
{
    g_string_append_c(out, '{');
    for (guint i = 0; i < fleet->members->len; i++) {
        const struct member *member = fleet->members->pdata[i];
        view_member(key(out, member->name), member);
    }
    g_string_append_c(out, '}');
}

void view_rule(GString *out, const struct rule *rule)
{
    g_string_append_c(out, '{');
    put_count(out, "id", rule->id);
    put_text(out, "rule", rule->text);
    put_count(out, "matched", rule->matched);
    put_count(out, "fired", rule->fired);
    g_string_append_c(out, '}');
}

void view_rules(GString *out, const struct member *member)
{
    g_string_append_c(out, '[');
    for (guint i = 0; i < member->rules->all->len; i++) {
        const struct rule *rule = member->rules->all->pdata[i];
        if (!rule->removed)
            view_rule(next(out), rule);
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
    put_text(out, "state", states[session->phase]);
    put_text(out, "kind", session->phase == PHASE_OPENING ? NULL : kinds[session->kind]);
    put_text(out, "app", session->application);
    put_text(out, "slot", session->slot);
    if (session->backend_pid)
        put_count(out, "pid", session->backend_pid);
    if (session->phase == PHASE_STREAMING) {
        put_text(out, "sent_lsn", lsn_text(relay->server_position).text);
        put_text(out, "flush_lsn", lsn_text(relay->last_ack.flush).text);
    }
}

static void put_active_toxics(GString *out, const struct link *link)
{
    g_string_append_c(key(out, "toxics"), '[');
    for (enum side from = SIDE_CLIENT; from <= SIDE_SERVER; from++) {
        const GQueue *stages = &link->ends[side_opposite(from)].chain.stages;
        for (const GList *node = stages->head; node; node = node->next) {
            const struct chain_stage *stage = node->data;
            if (stage->active)
                json_append_string(next(out), span_of_text(stage->toxic->name));
        }
    }
    g_string_append_c(out, ']');
}

static void view_connection(GString *out, const struct link *link)
{
    bool opaque = link->relay.flows[SIDE_CLIENT].opaque;
    g_string_append_c(out, '{');
    put_count(out, "id", link->relay.id);
    put_text(out, "client", link->client_name);
    put_text(out, "protocol", opaque ? "tcp" : "postgres");
    if (!opaque)
        put_session(out, &link->relay);
    put_boolean(out, "client_tls", link->ends[SIDE_CLIENT].socket.tls != NULL);
    put_boolean(out, "upstream_tls", link->ends[SIDE_SERVER].socket.tls != NULL);
    put_count(out, "bytes_from_client", link->traffic.received[SIDE_CLIENT]);
    put_count(out, "bytes_from_server", link->traffic.received[SIDE_SERVER]);
    put_active_toxics(out, link);
    g_string_append_c(out, '}');
}

void view_connections(GString *out, const struct member *member)
{
    g_string_append_c(out, '[');
    for (const GList *node = proxy_links(member->proxy)->head; node; node = node->next)
        view_connection(next(out), node->data);
    g_string_append_c(out, ']');
}
