/* watch.h: what the checks of an audit share. Each check is one file, and one row in watch.c.
 *
 * A check sees an event before the shared state takes it in. */
#pragma once

#include "base/clock.h"
#include "base/text.h"
#include "proxy/audit/audit.h"
#include "proxy/audit/phrases.h"

struct audit {
    int64_t timeout_us; /* the server's, or a stand-in where that is unknown or off */
    bool timeout_is_known;
    bool timeout_is_off;
    finding_reporter report;
    void *context;
    GHashTable *slots; /* by server and name */
    GQueue watches;
    unsigned streams;
    unsigned findings;
};

/* A slot, across connections. Counted, since a dropped slot may still have a watch. */
struct slot {
    char *name;
    unsigned streams;
    uint64_t reached;      /* the furthest position that the client was given, or started from */
    uint64_t acknowledged; /* the furthest flush position */
    uint64_t remembered; /* the first that the client named, which may stem from before the audit */
    int64_t first_sent_at; /* by the server's clock */
    uint64_t first_commit; /* the lowest and highest positions of those delivered */
    uint64_t last_commit;
    GQueue owed; /* of struct commit, in order: known to exist, and not delivered */

    struct {
        uint64_t place; /* where the last streams began, or 0 */
        char *last_message;
        bool ends_alike;
        unsigned count;
        unsigned timeouts; /* how many of them ended so */
    } loop;
};

enum quiet_level { QUIET_UNREPORTED, QUIET_NEARING, QUIET_REACHED };

struct quiet {
    int64_t since_us;
    int64_t asked_us;   /* when the other side first asked it for a reply since then, or NEVER */
    int64_t excused_us; /* how long of that time it waited for an answer */
    enum quiet_level reported;
    struct mention last;
};

/* One stream, from CopyBothResponse to its end. */
struct run {
    struct slot *slot; /* NULL between streams */
    uint64_t start;
    uint64_t first_position; /* that the server named */
    uint64_t first_data;
    uint64_t flush;
    uint64_t first_commit;
    uint64_t last_commit;
    uint32_t open_xid;
    bool in_txn;
    bool client_is_done; /* it has sent CopyDone or Terminate */
    struct quiet quiet[2];
    bool timed_out;
    const char *cause; /* of that, if one shows */

    struct {
        bool caught_up;
        bool reported;
    } coverage;
    struct {
        unsigned count;
        unsigned acknowledged;
        uint64_t acknowledged_before;
        struct commit first;
        bool twice_reported;
    } repeats;
    struct {
        int64_t since_us; /* 0 while the slot keeps up */
        uint64_t position;
        bool reported;
    } idle;
    struct {
        int64_t since_us;        /* 0 if there is no sign of one */
        int64_t client_pause_us; /* before its last word */
        bool was_answered;       /* that word answered a request */
        uint64_t position;
        uint64_t confirmed;
        unsigned requests;
        unsigned reactions; /* those that came straight after an answer */
        bool reported;
    } shutdown;
};

struct watch {
    struct audit *audit;
    GList node;
    unsigned connection;
    char *server;
    int64_t now_us;
    bool in_doubt;
    bool client_is_full;
    int64_t full_since_us;
    int64_t undelivered_us[2]; /* by the side that sent it; 0 if all got through */
    enum parting parting;
    struct run run;
    struct mention last_data;
    GString *error; /* that ended the stream */
    GString *fault;
    int64_t fault_us;
    unsigned own_pings;
    bool is_own_ping; /* the event at hand */
};

/* Any member may be NULL. */
struct check {
    void (*start)(struct watch *watch);
    void (*event)(struct watch *watch, const struct wal_event *event);
    void (*tick)(struct watch *watch);
    void (*close)(struct watch *watch, enum parting parting); /* of the connection */
    void (*end)(struct watch *watch, enum parting parting);   /* of the stream */
};

extern const struct check check_coverage, check_idle, check_loop, check_repeats, check_shutdown,
    check_silence;

/* Whether the stream has yet to get past the place where the last ones timed out. */
bool run_repeats_timeout(const struct run *run);

/* A timeout, and a loop of them, get the cause that the stream has. */
void watch_report(struct watch *watch, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Returns a new reference. A NULL name gives a slot that no other stream shares. */
struct slot *slot_get(struct audit *audit, const char *server, const char *name);
void slot_forget(struct audit *audit, const char *server, const char *name);
void slot_unref(void *slot);

/* Notes that a commit exists, unless it has been delivered. */
void slot_owe(struct slot *slot, struct commit commit);
GList *slot_find_owed(const struct slot *slot, uint64_t position);
