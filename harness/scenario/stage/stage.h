/* stage.h: everything that one running scenario has: its servers, the proxies in front of them, and
 * what its steps have opened or saved.
 *
 * The proxies run on the scenario's own loop, and share its rules. Readers reach them
 * through Unix sockets, where a write is in the peer's buffer when it returns; so once the proxy
 * has nothing queued, a reader that has caught up has seen everything. */
#pragma once

#include "harness/clients/reader.h"
#include "harness/report/timeline.h"
#include "harness/scenario/stage/program.h"
#include "harness/servers/server.h"

#define READER_APPLICATION "walfault-reader"

/* The proxy in front of one server. It listens on the source's proxy_host. */
struct entrance {
    struct server *server; /* changes when its standby takes over */
    struct proxy *proxy;
    uint16_t port;
    struct witness_setup witness;
};

struct stage {
    struct loop *loop;
    const struct source *source;
    struct timeline *timeline; /* borrowed; may be NULL */
    char *directory;
    GPtrArray *servers;
    /* The server of steps that name none. NULL, like all proxies, if no step needs a server. */
    struct server *publisher;
    struct server *subscriber; /* NULL if the scenario has no use for one */
    GPtrArray *stopped;        /* the servers that a step has told to stop, or could not start */

    struct rule_set *rules;
    GPtrArray *rule_steps; /* the step that added each rule */
    GPtrArray *entrances;
    bool is_witnessed; /* the proxies audit and diagnose; set it before the stage is opened */
    char *proxy_host_for_readers;
    struct log_file *proxy_log; /* the notes and the records of them all */
    GString *unwritten_log;
    bool log_failed;

    GHashTable *sessions;      /* "server/name" to struct sql */
    GPtrArray *readers;        /* every one so far, the newest last */
    GPtrArray *consumers;      /* likewise, as struct program */
    GHashTable *reader_places; /* each reader to the entrance and the server that it connected to */
    unsigned programs_started;
    uint64_t events_passed;
    GHashTable *saved;
    GHashTable *lines_claimed; /* how many lines steps have matched, by log, start and regex */
    GHashTable *label_offsets; /* see logs.h */
};

/* `directory` is created, and removed again unless the workspace is kept. */
struct stage *stage_new(struct loop *loop, const struct source *source, const char *directory,
                        GError **error);
void stage_free(struct stage *stage);

typedef struct stage Stage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* Add the servers, which starts them, then open the stage, which waits for them. */
bool stage_add_server(struct stage *stage, const struct server_plan *plan, GError **error);
bool stage_open(struct stage *stage, uint64_t seed, GError **error);

/* NULL is the publisher. Returns NULL for an unknown name. */
struct server *stage_server(const struct stage *stage, const char *name);

/* Starts the server's proxy if it has none yet. */
const struct entrance *stage_entrance(struct stage *stage, struct server *server, GError **error);

/* Has the address of a standby's primary lead to the standby, and cuts its connections. If that
 * primary was the publisher, the standby becomes the server of steps that name none. */
bool stage_take_over(struct stage *stage, struct server *standby, GError **error);

/* Whether a step has told it to stop, or could not start it. */
bool stage_has_stopped(const struct stage *stage, const struct server *server);

/* Returns the named connection to a server, opening it if there is none or it was lost. A NULL
 * `database` is the one that it is in, or else the usual one. */
struct sql *stage_session_in(struct stage *stage, struct server *server, const char *database,
                             const char *name, int64_t deadline_us, GError **error);
struct sql *stage_session(struct stage *stage, struct server *server, const char *name,
                          int64_t deadline_us, GError **error);
void stage_close_sessions(struct stage *stage, const struct server *server);

/* Hands the named connection over to the caller. Returns NULL if there is none. */
struct sql *stage_take_session(struct stage *stage, const struct server *server, const char *name);

/* Returns the newest reader of `slot`, or of any slot for NULL. Returns NULL if there is none. */
struct reader *stage_reader(const struct stage *stage, const char *slot);

/* Takes over a reader that has connected through `entrance`. */
void stage_add_reader(struct stage *stage, struct reader *reader, const struct entrance *entrance);

struct server *stage_server_of(const struct stage *stage, const struct reader *reader);

/* Turns a login to an entrance's server into a reader's, through its proxy. */
struct login stage_reader_login(const struct stage *stage, const struct entrance *entrance,
                                struct login login);

/* Closes the link from inside the proxy, so that no rule can hold the close back. */
void stage_close_reader(const struct stage *stage, struct reader *reader);

/* The same, for a reader that was not added to the stage. */
void entrance_close_reader(const struct entrance *entrance, struct reader *reader);

/* Returns NULL once the proxy has closed the reader's connection. */
struct link *stage_link_of(const struct stage *stage, const struct reader *reader);

/* Returns the newest consumer of that name, or NULL. */
struct program *stage_consumer(const struct stage *stage, const char *name);
