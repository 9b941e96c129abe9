/* history.h: all that happened in one trial, in order, and the terms on which it is judged.
 *
 * - Facts are only added. Their times never go back, and their numbers are their places.
 * - A run of like facts about consecutive tokens becomes one, but only while nobody has read it.
 * - It owns every text. Equal texts of one history are the same pointer. */
#pragma once

#include "harness/verify/history/fact.h"

/* The parts that hold the harness's own tokens, beside EXISTING_ROWS. Its writes during a hand-over
 * or after a fault are always owed, and its sentinels never. */
#define HARNESS_WRITES "harness-writes"
#define SENTINELS "sentinels"

enum { HISTORY_VERSION = 1, FACTS_MAX = 5000000 };

struct terms {
    const char *title; /* of the trial */
    const char *nonce;
    const char *sink;
    const char *postgres;
    enum promise promise;
    enum problem advice; /* what a finding becomes because of the trial's parts, if anything */
    int64_t patience_us;
    int64_t grace_us; /* 0 leaves it to the checker */
    bool is_builtin;  /* the workload is the built-in one */
    bool copies_rows;
    bool compares_rows; /* the sink is judged by its rows, rather than by its tokens */
    bool keeps_order;
    bool is_brief;
    bool is_batch;
    bool holds_rows; /* the sink has the present rows, rather than all that was delivered */

    /* From the fault-free trial, unless this is it. */
    bool has_baseline;
    bool exits_by_itself;
    int64_t sentinel_unit; /* how often a sentinel's token is in one delivery */
    int64_t greatest_unit; /* the most often that any token is in one delivery */
    int64_t delay_us;      /* from a commit to its delivery, at the most */
    int64_t startup_us;
    int64_t workload_us;
};

struct history {
    struct terms terms;
    GArray *facts;
    GStringChunk *texts;
    guint read;   /* the facts before this one no longer change */
    bool is_full; /* facts past FACTS_MAX were left out, so it cannot be judged */
};

struct history *history_new(struct terms terms);
void history_free(struct history *history);

typedef struct history History;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Copies the fact. A message that only repeats the last, as an ACK may, is left out. */
void history_add(struct history *history, struct fact fact);

/* Returns the number of facts, all of which stay as they are from now on. */
guint history_seal(struct history *history);

static inline const struct fact *history_fact(const struct history *history, guint number)
{
    return &g_array_index(history->facts, struct fact, number);
}

/* JSON lines: the version and the terms, then a line for each fact. */
char *history_as_json(const struct history *history);

/* The text is untrusted, and errors name its `origin`. What is returned names only tokens that were
 * written, and known faults. */
struct history *history_parse(const char *origin, struct span text, GError **error);
