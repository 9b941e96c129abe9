/* fleet.h: the named proxies of one process, whether the command line, a file or the API made them.
 *
 * - A member is what the API and the manual call a proxy: a struct proxy with a name and addresses.
 * - A member keeps its toxics and rules while it is disabled, and when it moves.
 * - A change that has returned has reached every open connection. */
#pragma once

#include "proxy/control/findings.h"
#include "proxy/proxy.h"

enum { MEMBERS_MAX = 1000, TOXICS_MAX = 100 };

#define DEFAULT_PROXY_NAME "default"

struct member {
    char *name;
    struct address listen; /* once it has listened, with the port that it got */
    struct address upstream;
    bool enabled;
    struct rule_set *rules;
    struct proxy *proxy;
    struct findings *findings;
};

/* What every member is made with. The fleet borrows all of it. TLS and the witness are optional. */
struct fleet_setup {
    struct event_base *base;
    struct journal_sink sink;
    uint64_t seed;
    const struct client_tls *client_tls;
    const struct upstream_tls *upstream_tls;
    const struct witness_setup *witness;
    /* NULL means proxy_listen. With another, a test can keep clear of sockets. */
    bool (*listen)(struct proxy *proxy, struct address *address, GError **error);
};

struct fleet {
    struct fleet_setup setup;
    struct journal journal;  /* for what is about no one member */
    GPtrArray *members;      /* in order of creation */
    const char *listen_host; /* for a member that names no address at all */
};

struct fleet *fleet_new(const struct fleet_setup *setup);
void fleet_free(struct fleet *fleet);

typedef struct fleet Fleet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_free)

/* Borrows `tls`, for the members that there are and for those to come. */
void fleet_set_client_tls(struct fleet *fleet, const struct client_tls *tls);

struct member *fleet_find(const struct fleet *fleet, const char *name);

/* A member before it is made. It owns everything that it points to. */
struct member_plan {
    char *name;
    struct address listen;
    struct address upstream;
    bool enabled;
    bool is_postgres;
    struct rule_set *rules;
    GPtrArray *toxics;
};

struct member_plan *member_plan_new(const struct fleet *fleet);
void member_plan_free(struct member_plan *plan);

typedef struct member_plan MemberPlan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemberPlan, member_plan_free)

/* Empties `plan`, whose name must be free. Returns NULL, and adds nothing, if it cannot listen. */
struct member *fleet_add(struct fleet *fleet, struct member_plan *plan, GError **error);
void fleet_remove(struct fleet *fleet, struct member *member);

/* A member that cannot listen stays disabled. */
bool member_enable(const struct fleet *fleet, struct member *member, bool enabled, GError **error);

/* Disables the member if either address differs from its own. */
void member_move(struct member *member, const struct address *listen,
                 const struct address *upstream);

/* From then on, the member's new connections are read as PostgreSQL. */
struct rule *member_add_rule(struct member *member, const char *text, GError **error);
void member_remove_rule(struct member *member, struct rule *rule);

/* Removes every toxic and rule. */
void member_heal(struct member *member);

static inline struct link_pool *member_pool(const struct member *member)
{
    return proxy_pool(member->proxy);
}

/* Returns NULL if none has that name. */
struct toxic *toxics_find(const GPtrArray *toxics, const char *name);

static inline bool check_limit(size_t count, size_t limit, const char *things, GError **error)
{
    return count <= limit ||
           bad_input(error, "there are more %s than the limit of %zu", things, limit);
}
