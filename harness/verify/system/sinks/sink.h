/* sink.h: where the consumer delivers. Each kind has a file here and a row in sink.c.
 *
 * - A sink records what it gets or holds, and never judges it.
 * - Its breakpoint waits for a delivery, and keeps the consumer at that point until it is released.
 * - Only sink.c writes to a struct sink. A kind keeps the rest in a struct that starts with one. */
#pragma once

#include "harness/verify/system/consumer_env.h"
#include "harness/verify/system/recorder.h"
#include "harness/verify/system/servers.h"

/* What the breakpoint does to its delivery. */
enum sink_action {
    SINK_PASSES,
    SINK_HOLDS,       /* it cannot finish */
    SINK_STOPS_AFTER, /* it has finished, but the consumer gets no further */
    SINK_REFUSES,     /* it fails */
};

struct sink {
    const struct sink_kind *kind;
    struct servers *servers;
    struct consumer_env *env; /* in which it sets {sink} */
    struct recorder *recorder;
    const struct settings *settings;
    struct loop *loop;
    const GPtrArray *parts; /* of the trial */
    unsigned wrong_forms;   /* a bit for each of value_forms that has been recorded */
    pid_t group;            /* the consumer's, if we may stop and limit it; else 0 */
    GArray *held;           /* the tokens in it, as far as they have been recorded */
    int64_t next_read_us;
    int64_t failing_since_us;
    GError *failure; /* it got something that it cannot read, so there can be no verdict */

    enum sink_action action;
    unsigned countdown;  /* the deliveries until the breakpoint is hit, that one included */
    unsigned first_rank; /* the send_rank of the first token since it was set */
    bool is_hit;
    const struct sink_refusal *refusal; /* NULL for the sink's usual one */
    bool lands_late;                    /* what is held outlives its sender */
    bool keeps_refusing;                /* not only once */
};

/* Of the functions, only `abilities`, `open` and `close` are needed. */
struct sink_kind {
    const char *name;
    const char *hint;   /* on why nothing may have come */
    size_t size;        /* of its own struct */
    bool is_polled;     /* it learns of deliveries only by reading */
    bool may_hold_rows; /* rather than a log */
    bool keeps_order;
    bool needs_server;

    /* Refuses settings that do not suit it. */
    bool (*check)(const struct settings *settings, GError **error);
    /* Returns a sentence on what a pass takes for granted once it has discarded a repeat. */
    char *(*describe_assumption)(const struct settings *settings);
    /* See enum sink_ability. It is asked once the consumer has delivered something. */
    unsigned (*abilities)(const struct sink *sink);

    bool (*open)(struct sink *sink, GError **error);
    void (*close)(struct sink *sink);
    /* Before each start of the consumer. May give it a stdout. */
    bool (*attach)(struct sink *sink, int *stdout_fd, GError **error);
    /* Brings the history up to date. */
    bool (*read)(struct sink *sink, GError **error);
    /* Whether a read could find anything new. */
    bool (*has_news)(const struct sink *sink);
    void (*poll)(struct sink *sink);
    bool (*is_busy)(const struct sink *sink);
    /* The breakpoint has been set. */
    void (*set)(struct sink *sink);
    /* It has been taken away. What hit it finishes, or is dropped with its connection. */
    void (*release)(struct sink *sink, bool finishes);
    /* For one that is judged by its rows. `compare` records how they differed when last read.
     * `remember` keeps the publisher's present rows, to be compared with as well. */
    bool (*compare)(struct sink *sink, GError **error);
    bool (*remember)(struct sink *sink, GError **error);
};

/* Checks the settings that concern the sink. */
const struct sink_kind *sink_kind_for(const struct settings *settings, GError **error);

struct sink *sink_open(struct servers *servers, struct consumer_env *env, struct recorder *recorder,
                       const GPtrArray *parts, GError **error);
void sink_free(struct sink *sink);

void sink_set_group(struct sink *sink, pid_t group);
void sink_set_breakpoint(struct sink *sink, const struct fault *fault);
void sink_release(struct sink *sink, bool finishes);

/* Returns whether the history is up to date. A read may fail for a while, as when a topic or a
 * table is not there yet; only one that keeps failing sets `error`. */
bool sink_read(struct sink *sink, GError **error);

/* The rest is for the kinds. This records one more delivery, and says if it holds any token. */
bool sink_record(struct sink *sink, struct span text);

/* Takes `error` over. Only the first counts. */
void sink_fail(struct sink *sink, GError *error);

/* Records how all that the sink holds now differs from before. `tokens` is taken over. */
void sink_record_contents(struct sink *sink, GArray *tokens);
GArray *sink_append_tokens(struct sink *sink, GArray *tokens, struct span text);

/* Counts a delivery against the breakpoint if that has this action, and says if it is hit. */
bool sink_counts_down(struct sink *sink, enum sink_action action);
void sink_hit(struct sink *sink);

/* Returns the lowest send_rank of the text's tokens, or UINT_MAX. */
unsigned sink_earliest_sent(const struct sink *sink, struct span text);

/* Whether a delivery whose earliest token has this send_rank has overtaken the first one. A hold
 * lets it by, since it is the slow writer whom a fast one may acknowledge past. */
static inline bool sink_lets_overtake(const struct sink *sink, unsigned rank)
{
    return rank != UINT_MAX && rank > sink->first_rank;
}

/* Returns the address at which the consumer finds a port of ours. */
char *sink_advertise(const struct sink *sink, uint16_t port);
