/* stage.h: everything that one running scenario has: its servers, the proxy in front of the
 * publisher, and what its steps have opened or saved.
 *
 * The proxy runs on the scenario's own loop. Readers reach it through a Unix socket, where a write
 * is in the peer's buffer when it returns; so once the proxy has nothing queued, a reader that has
 * caught up has seen everything. */
#pragma once

#include "harness/clients/reader.h"
#include "harness/servers/server.h"
#include "proxy/proxy.h"

#define READER_APPLICATION "walfault-reader"

struct stage {
    struct loop *loop;
    const struct source *source;
    char *directory;
    struct server *publisher;
    struct server *subscriber; /* NULL if the scenario has no use for one */

    struct rule_set *rules;
    GPtrArray *rule_steps; /* the step that added each rule */
    struct proxy *proxy;
    uint16_t proxy_port;
    char *proxy_host_for_readers;
    struct log_file *proxy_log; /* its notes and its records */
    GString *unwritten_log;
    bool log_failed;

    GHashTable *sessions; /* "server/name" to struct sql */
    GPtrArray *readers;   /* every one so far, the newest last */
    uint64_t events_passed;
    GHashTable *saved;
    GHashTable *lines_claimed; /* "log/regex" to how many lines earlier steps have matched */
};

struct stage_plan {
    const char *directory; /* to create, and to remove again unless the workspace is kept */
    const GPtrArray *publisher_settings;
    const GPtrArray *subscriber_settings; /* NULL for no subscriber */
    uint64_t seed;
};

/* Free the stage whether or not stage_open succeeds. */
struct stage *stage_new(struct loop *loop, const struct source *source);
bool stage_open(struct stage *stage, const struct stage_plan *plan, GError **error);
void stage_free(struct stage *stage);

typedef struct stage Stage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* NULL is the publisher. */
struct server *stage_server(const struct stage *stage, const char *name);

/* Returns the named connection to a server, opening it if there is none or it was lost. */
struct sql *stage_session(struct stage *stage, struct server *server, const char *name,
                          int64_t deadline_us, GError **error);
void stage_close_sessions(struct stage *stage, const struct server *server);

/* Returns the newest reader of `slot`, or of any slot for NULL. Returns NULL if there is none. */
struct reader *stage_reader(const struct stage *stage, const char *slot);

/* Returns NULL once the proxy has closed the reader's connection. */
struct link *stage_link_of(const struct stage *stage, const struct reader *reader);

/* Appends the rules' counts and the ends of the logs. */
void stage_append_evidence(const struct stage *stage, GString *out);
