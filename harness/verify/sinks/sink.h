/* sink.h: where the consumer delivers. Each kind has a file here and a row in sink.c.
 *
 * - A sink counts what it holds into the ledger.
 * - A snare waits for a delivery, and keeps the consumer at that point until it is released. */
#pragma once

#include "harness/verify/record/result.h"
#include "harness/verify/stage/handout.h"
#include "harness/verify/stage/rig.h"

enum snare {
    SNARE_NONE,
    SNARE_HOLD,   /* the delivery cannot finish */
    SNARE_TRAP,   /* it has finished, but the consumer gets no further */
    SNARE_REFUSE, /* it fails */
};

enum sink_ability {
    CAN_HOLD = 1 << 0,
    CAN_STALL = 1 << 1, /* what it holds waits, rather than fails */
    CAN_TRAP = 1 << 2,
    CAN_REFUSE = 1 << 3,
    CAN_CUT = 1 << 4,
};

struct sink {
    const struct sink_kind *kind;
    struct rig *rig;
    struct handout *handout; /* in which it sets {sink} */
    struct ledger *ledger;
    GArray *trace;
    const struct settings *settings;
    struct loop *loop;
    unsigned abilities;
    pid_t group; /* the consumer's, if we may stop and limit it; else 0 */

    enum snare snare;
    unsigned countdown;  /* the deliveries until it springs, that one included */
    unsigned first_rank; /* the send_rank of the first token since it was set */
    bool is_sprung;
    bool keeps_refusing; /* not only once */
    bool is_cut_off;     /* the consumer has to be started again to reach it */
    bool has_hampered;

    int64_t next_read_us;
    int64_t failing_since_us;
    char *hint; /* why nothing may have come; may be NULL */
};

/* How the sink differs from what it should hold. */
struct discrepancy {
    enum finding_type finding;
    unsigned count;
    bool is_final;    /* waiting cannot mend it */
    GString *details; /* a line for each of the first few */
    int culprit;      /* the number of a change that shows it, or -1 */
    unsigned duplicates;
};

struct tolerance {
    bool of_loss;    /* at-most-once, after a fault */
    bool of_repeats; /* at-least-once, after a fault or a reconnect: in a table without a key */
};

/* Only `open` and `close` are needed. */
struct sink_kind {
    const char *name;
    size_t size;    /* of its own struct, which starts with a struct sink */
    bool is_polled; /* it learns of deliveries only by reading */
    bool keeps_order;
    bool needs_server;    /* a second one, in the rig */
    bool sees_only_bytes; /* so it cannot tell one delivery from the next */

    /* Refuses settings that do not suit it. */
    bool (*check)(const struct settings *settings, GError **error);
    /* Returns a sentence on what a pass takes for granted, or NULL. */
    char *(*describe_assumption)(const struct settings *settings);

    bool (*open)(struct sink *sink, GError **error);
    void (*close)(struct sink *sink);
    /* Before each start of the consumer. May give it a stdout. */
    bool (*attach)(struct sink *sink, int *stdout_fd, GError **error);
    /* Brings the ledger up to date. */
    bool (*read)(struct sink *sink, GError **error);
    /* Whether a read could find anything new. */
    bool (*has_news)(const struct sink *sink);
    void (*tend)(struct sink *sink);
    bool (*is_busy)(const struct sink *sink);
    /* The snare has been set. */
    void (*arm)(struct sink *sink);
    /* The snare has been taken away. What it caught finishes, or is dropped with its connection. */
    void (*release)(struct sink *sink, bool finishes);
    /* For one that is judged by its contents, as last read, rather than by tokens. `remember` notes
     * the publisher's present contents as a state in which the sink may end. */
    bool (*remember)(struct sink *sink, GError **error);
    bool (*compare)(struct sink *sink, struct tolerance tolerance, struct discrepancy *found,
                    GError **error);
    /* Whether the newest sentinel may be in a store of the consumer's, and not yet in its place. */
    bool (*is_staged)(const struct sink *sink);
};

extern const struct sink_kind sink_stdout, sink_file, sink_http, sink_postgres, sink_command;

/* Returns NULL for an unknown name. */
const struct sink_kind *sink_kind_find(const char *name);
bool check_sink_name(const char *name, GError **error);

struct sink *sink_open(struct rig *rig, struct handout *handout, struct ledger *ledger,
                       GArray *trace, GError **error);
void sink_free(struct sink *sink);

void sink_arm(struct sink *sink, enum snare snare, unsigned nth);
void sink_release(struct sink *sink, bool finishes);

/* Returns whether the ledger is up to date. A read may fail for a while, as when a topic or a table
 * is not there yet; only one that keeps failing sets `error`. */
bool sink_read(struct sink *sink, GError **error);

/* For the kinds. Counts the text as delivered, and returns whether it holds any token. */
bool sink_record(struct sink *sink, struct span text);

/* For the kinds. Counts a delivery against the snare if that is `snare`, and says if it springs. */
bool sink_springs(struct sink *sink, enum snare snare);

/* For the kinds. Whether a delivery whose earliest token has this send_rank has overtaken the first
 * one. A hold lets it by, since it is the slow writer whom a fast one may acknowledge past. */
bool sink_lets_overtake(const struct sink *sink, unsigned rank);

/* Returns the address at which the consumer finds a port of ours. */
char *sink_advertise(const struct sink *sink, uint16_t port);

/* Adds a line to the details, unless there are enough. */
void discrepancy_add(struct discrepancy *found, const char *line, const struct change *change,
                     const struct ledger *ledger);
