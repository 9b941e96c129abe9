#include "proxy/control/fleet.h"

static void member_free(void *data)
{
    struct member *member = data;
    proxy_free(member->proxy);
    findings_free(member->findings);
    rule_set_free(member->rules);
    address_clear(&member->listen);
    address_clear(&member->upstream);
    g_free(member->name);
    g_free(member);
}

struct fleet *fleet_new(const struct fleet_setup *setup)
{
    struct fleet *fleet = g_new(struct fleet, 1);
    *fleet = (struct fleet){ .setup = *setup,
                             .members = g_ptr_array_new_with_free_func(member_free),
                             .listen_host = "127.0.0.1" };
    journal_init(&fleet->journal, setup->sink);
    if (!setup->listen)
        fleet->setup.listen = proxy_listen;
    return fleet;
}

void fleet_free(struct fleet *fleet)
{
    if (!fleet)
        return;
    g_ptr_array_unref(fleet->members);
    journal_clear(&fleet->journal);
    g_free(fleet);
}

void fleet_set_client_tls(struct fleet *fleet, const struct client_tls *tls)
{
    fleet->setup.client_tls = tls;
    for (guint i = 0; i < fleet->members->len; i++)
        proxy_set_tls(((struct member *)fleet->members->pdata[i])->proxy, tls,
                      fleet->setup.upstream_tls);
}

struct member *fleet_find(const struct fleet *fleet, const char *name)
{
    for (guint i = 0; i < fleet->members->len; i++) {
        struct member *member = fleet->members->pdata[i];
        if (strcmp(member->name, name) == 0)
            return member;
    }
    return NULL;
}

struct toxic *toxics_find(const GPtrArray *toxics, const char *name)
{
    for (guint i = 0; i < toxics->len; i++) {
        struct toxic *toxic = toxics->pdata[i];
        if (g_strcmp0(toxic->name, name) == 0)
            return toxic;
    }
    return NULL;
}

struct member_plan *member_plan_new(const struct fleet *fleet)
{
    struct member_plan *plan = g_new0(struct member_plan, 1);
    plan->enabled = true;
    plan->rules = rule_set_new(fleet->setup.seed);
    plan->toxics = g_ptr_array_new_with_free_func((GDestroyNotify)toxic_free);
    return plan;
}

void member_plan_free(struct member_plan *plan)
{
    if (!plan)
        return;
    g_free(plan->name);
    address_clear(&plan->listen);
    address_clear(&plan->upstream);
    rule_set_free(plan->rules);
    g_ptr_array_unref(plan->toxics);
    g_free(plan);
}

static struct member *member_new(const struct fleet_setup *setup, struct member_plan *plan)
{
    struct member *member = g_new(struct member, 1);
    *member = (struct member){
        .name = g_steal_pointer(&plan->name),
        .listen = { g_steal_pointer(&plan->listen.host), plan->listen.port },
        .upstream = { g_steal_pointer(&plan->upstream.host), plan->upstream.port },
        .rules = g_steal_pointer(&plan->rules),
    };
    member->proxy = proxy_new(setup->base, &member->upstream, member->rules, setup->sink);
    proxy_set_plain(member->proxy, !plan->is_postgres && !member->rules->all->len);
    proxy_set_tls(member->proxy, setup->client_tls, setup->upstream_tls);
    struct link_pool *pool = member_pool(member);
    if (strcmp(member->name, DEFAULT_PROXY_NAME) != 0)
        pool->journal.name = member->name;
    member->findings = findings_new(&pool->journal);
    if (setup->witness)
        pool->witness = witness_new(setup->base, &member->findings->journal, setup->witness);
    while (plan->toxics->len)
        proxy_add_toxic(member->proxy, g_ptr_array_steal_index(plan->toxics, 0));
    return member;
}

struct member *fleet_add(struct fleet *fleet, struct member_plan *plan, GError **error)
{
    if (!check_limit(fleet->members->len + 1, MEMBERS_MAX, "proxies", error))
        return NULL;
    struct member *member = member_new(&fleet->setup, plan);
    if (!member_enable(fleet, member, plan->enabled, error)) {
        member_free(member);
        return NULL;
    }
    g_ptr_array_add(fleet->members, member);
    return member;
}

void fleet_remove(struct fleet *fleet, struct member *member)
{
    g_ptr_array_remove(fleet->members, member);
}

bool member_enable(const struct fleet *fleet, struct member *member, bool enabled, GError **error)
{
    if (enabled == member->enabled)
        return true;
    member->enabled = enabled && fleet->setup.listen(member->proxy, &member->listen, error);
    if (!member->enabled)
        proxy_stop(member->proxy);
    return member->enabled == enabled;
}

static void replace_address(struct address *address, const struct address *by)
{
    struct address copy = address_copy(by);
    address_clear(address);
    *address = copy;
}

void member_move(struct member *member, const struct address *listen,
                 const struct address *upstream)
{
    if (address_equal(listen, &member->listen) && address_equal(upstream, &member->upstream))
        return;
    replace_address(&member->listen, listen);
    replace_address(&member->upstream, upstream);
    proxy_set_upstream(member->proxy, &member->upstream);
    member->enabled = false;
}

struct rule *member_add_rule(struct member *member, const char *text, GError **error)
{
    struct rule *rule = rule_set_add(member->rules, text, error);
    if (!rule)
        return NULL;
    proxy_set_plain(member->proxy, false);
    for (const GList *node = proxy_links(member->proxy)->head; node; node = node->next) {
        const struct link *link = node->data;
        if (link->relay.flows[SIDE_CLIENT].opaque && link->greeting.stage == GREETING_OVER)
            journal_note(&member_pool(member)->journal, link->relay.id,
                         "rule %u \"%s\" cannot apply here: the connection is encrypted from end "
                         "to end, or is not PostgreSQL's",
                         rule->id, rule->text);
    }
    return rule;
}

void member_remove_rule(struct member *member, struct rule *rule)
{
    rule_set_remove(member->rules, rule);
    proxy_resume(member->proxy);
}

/* Faults are removed against the flow, so that none gets to drop what an earlier one lets go. */
void member_heal(struct member *member)
{
    const GPtrArray *toxics = member_pool(member)->toxics;
    while (toxics->len)
        proxy_remove_toxic(member->proxy, toxics->pdata[toxics->len - 1]);
    for (guint i = 0; i < member->rules->all->len; i++) {
        struct rule *rule = member->rules->all->pdata[i];
        if (!rule->removed)
            rule_set_remove(member->rules, rule);
    }
    proxy_resume(member->proxy);
}
