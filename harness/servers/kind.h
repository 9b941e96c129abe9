/* kind.h: what a kind of source has to provide. Only the code under servers/ needs this. */
#pragma once

#include "harness/servers/server.h"

/* One of PostgreSQL's programs, to be run as the workspace's account. */
struct server_program {
    const char *const *arguments; /* the first is a bare name, such as "initdb" */
    const char *directory;        /* in the workspace */
    const char *const *variables; /* names and values in turn, ending with NULL */
    const struct log_file *log;
    int orphan_signal;
};

struct source_kind {
    /* Adds the sources. Its servers' version may be left for `postgres --version` to tell. */
    bool (*open)(struct source_set *set, const struct source_request *request, GError **error);
    /* Comes after `open`, once the PG* variables are gone. NULL makes the clusters' templates. */
    bool (*prepare)(struct source_set *set, GError **error);
    /* Comes only if set->state is set, and then also after an `open` that failed. */
    bool (*close)(struct source_set *set, GError **error);
    /* Fills set->spares. May be NULL. */
    void (*find_spares)(const struct source_set *set);

    /* Gets a server its place: a port, a container or a database. Sets its host and port. */
    bool (*claim)(struct server *server, const struct server_plan *plan, GError **error);
    /* Gives the place back, once the server has stopped. Comes only if server->state is set. */
    void (*release)(struct server *server);
    /* May be NULL, for a proxy without TLS to the server's host and port. */
    struct proxy *(*new_proxy)(const struct server *server, struct rule_set *rules,
                               struct journal_sink sink);

    /* For throw-away servers. The second is tried once for each source, and may be NULL. */
    bool (*start)(const struct server *server, const struct server_program *program,
                  struct process *process, GError **error);
    bool (*check)(struct server *server, GError **error);
};

extern const struct source_kind kind_local;
extern const struct source_kind kind_docker;
extern const struct source_kind kind_given;

/* Appends a source, with servers that reach us on loopback, to one of the set's lists. */
struct source *source_add(const struct source_set *set, GPtrArray *list, const char *origin);

/* Takes the version from a text such as "postgres (PostgreSQL) 15.4 (Debian 15.4-1)". */
bool source_set_version(struct source *source, const char *text, GError **error);

/* Returns a server that has its place, and nothing else yet. */
struct server *server_claim(struct loop *loop, const struct source *source,
                            const struct server_plan *plan, GError **error);
