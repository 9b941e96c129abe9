/* source.h: where servers come from: an installation on this machine, a Docker image, or servers
 * that were given.
 *
 * Sources are opened and freed by the main process. Its workers create servers from them. */
#pragma once

#include "base/loop.h"
#include "harness/system/workspace.h"

/* What the command line asked for. Zeroed, it is the newest local installation. */
struct source_request {
    char **installations; /* bin folders or major versions */
    char **images;        /* "" is the default image */
    char *publisher;
    char *subscriber;
};

void source_request_clear(struct source_request *request);

/* Refuses flags that do not go together. */
bool source_request_check(const struct source_request *request, GError **error);

struct source {
    const struct source_kind *kind;
    const struct source_set *set;
    const struct workspace *workspace;
    char *version; /* such as "15.4" */
    int major;
    char *origin; /* for people: the bin folder, the image or the address */
    char *bin;    /* where its programs are on this machine; NULL if they are not */
    /* The address of ours that its servers can reach. A proxy that they use listens there. */
    char *proxy_host;
    /* Given servers are shared by everyone who creates one: slot names clash, and they cannot be
     * restarted. */
    bool is_given;
    char *identity; /* differs between builds of PostgreSQL */
};

struct source_set {
    struct loop *loop;
    const struct source_kind *kind;
    struct workspace *workspace;
    struct nursery *nursery;
    GPtrArray *sources; /* one for each --pg or --docker; never empty */
    GPtrArray *spares;  /* other installations, looked for when a plan names a version */
    char *password;     /* of the superuser of every throw-away server */
    void *state;        /* the kind's own */
};

/* Makes the workspace and every source ready, and removes what killed runs have left. Afterwards
 * this process has no PG* variables. With `keep`, the servers' files and logs stay. */
struct source_set *source_set_open(struct loop *loop, const struct source_request *request,
                                   bool keep, GError **error);

/* Removes containers and scratch databases, whatever has interrupted the loop. Call it once the
 * workers have ended. The error tells what had to be left. */
bool source_set_close(struct source_set *set, GError **error);

/* Closes the set if that has not been done, and removes the workspace. Call it before
 * die_by_signal. */
void source_set_free(struct source_set *set);

typedef struct source_set SourceSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceSet, source_set_free)

/* Returns the source of a major version such as "14", or for "other" the one furthest from
 * `source`. NULL is `source` itself. The error is a skip. */
const struct source *source_of_version(const struct source *source, const char *version,
                                       GError **error);
