/* state.h: what the facts of a history add up to, so far. The checks read it, and so does the
 * runner, to know what it has to wait for.
 *
 * - It depends on the facts alone, and only state_take changes it.
 * - It borrows its texts from the history. Facts are known by their numbers. */
#pragma once

#include "harness/verify/history/history.h"

/* What one part wrote, or what the harness wrote for one purpose. */
struct part_range {
    const char *name;
    bool is_workload;
    uint64_t start; /* of its WAL; UINT64_MAX until it is known, as is the end */
    uint64_t end;
    unsigned tokens;
    int64_t sent;      /* messages, on this connection */
    int64_t most_sent; /* on any */
};

enum txn_state { TXN_UNSEEN, TXN_OPEN, TXN_COMMITTED, TXN_ABORTED };

/* A change's `flags` hold these, and the flags of the facts that wrote it and first sent it. */
enum change_flag {
    OLDER_THAN_SLOT = FLAG_NEXT,
    WAS_COPIED = FLAG_NEXT << 1,
    WAS_LEFT_OPEN = FLAG_NEXT << 2,
    WAS_DISCARDED = FLAG_NEXT << 3,
    WAS_WRITTEN_TO_SINK = FLAG_NEXT << 4,
    IS_ADJACENT = FLAG_NEXT << 5,    /* its commit starts where the one before ends */
    IS_INTERLEAVED = FLAG_NEXT << 6, /* its row lies before the commit before */
    HAS_NEW_COLUMNS = FLAG_NEXT << 7,
};

/* How often a token should be in the sink, and what became of it without faults. */
struct expectation {
    unsigned flags;
    unsigned least;
    unsigned most; /* 0 if nothing is known */
};

/* One token. */
struct change {
    const struct part_range *part;
    unsigned ordinal; /* in its part; the same in every trial */
    unsigned line;
    int64_t statement; /* equal for tokens that one built-in statement writes; else 0 */
    unsigned flags;
    struct expectation expected;

    enum txn_state state;
    enum event_type op;
    const char *table; /* may be NULL */
    int64_t row;       /* equal for changes to one row; 0 if that is not known */
    uint32_t xid;
    uint32_t subxid;
    uint64_t commit_lsn;       /* or that of its prepare: a position past it gives the change up */
    uint64_t newest_lsn;       /* of a message that held it */
    unsigned sent;             /* in how many messages */
    unsigned later_changes;    /* how often it stood in changes after the first, replays aside */
    unsigned later_by_harness; /* those of them that a repeated statement brought about */
    bool is_later;             /* the last message that held it was such a change */
    bool is_in_later_copy;     /* after it was sent, a query read it while no stream was open */
    uint64_t last_message;     /* the number of that message */
    uint64_t message;          /* and of the one that committed it */
    unsigned commit_rank;      /* the order of first commits, which not every plugin's LSNs show */
    unsigned send_rank;        /* the order of sending since the sink was last set, from 1 */

    unsigned delivered;      /* occurrences in the sink */
    unsigned most_delivered; /* at any time */
    unsigned before_delete;  /* how many it had when the delete of its copied row was sent */
    unsigned survived;       /* the number of the last look at which it was in the tables */
    unsigned faults;         /* how many there had been when it last counted as progress */
};

struct state {
    const struct history *history;
    const struct terms *terms;
    guint facts;                      /* how many have been taken */
    unsigned counts[FACT_KIND_COUNT]; /* of each kind */
    guint last[FACT_KIND_COUNT];      /* one more than the number of the last of each kind, or 0 */

    GArray *changes;
    GArray *open;        /* the tokens whose transactions have not ended */
    GHashTable *ranges;  /* struct part_range, by name */
    GPtrArray *parts;    /* those of the workload that have begun, in the order of the WAL */
    GHashTable *columns; /* by table: their first count, or -1 once that has changed */
    const struct part_range *existing, *harness_writes, *sentinels;
    unsigned flags;        /* the union of those of the workload's changes */
    unsigned transactions; /* of the workload */
    uint64_t workload_end; /* 0 until it is written */

    uint64_t messages;
    unsigned commits;
    unsigned sendings;
    unsigned ranks_from; /* a token that was sent since this sending keeps its rank */
    uint64_t commit_end;
    uint64_t acknowledged; /* the highest flush position */
    bool has_copied_again; /* rows were read after the workload began */
    int64_t copied_us;     /* when an existing row was last copied for the first time */

    unsigned first_deliveries;
    unsigned sentinels_before;  /* those with lower numbers were written before the awaited one */
    unsigned sentinel_awaited;  /* the first token that counts as it */
    unsigned sentinels_arrived; /* one more than the newest in the sink */
    int64_t arrived_us;         /* when the awaited one came */
    int64_t progress_us;        /* when the workload last came nearer to the sink */
    int64_t longest_wait_us;    /* between two such moments, or for a probe's answer */
    unsigned idle_runs;         /* of a batch job, that have ended since then */
    int64_t run_us;             /* a batch job's longest run */
    unsigned crashes;           /* exits, but for a batch job's with 0 */
    bool has_streamed;          /* false for a consumer that has only polled */
    enum problem fault_advice;  /* what a finding becomes under the faults so far, if anything */
    unsigned fault_traits;      /* the union of those of the faults so far */
};

struct state *state_new(const struct history *history);
void state_free(struct state *state);

/* Takes the history's next fact, and returns it. */
const struct fact *state_take(struct state *state);

static inline struct change *state_change(const struct state *state, unsigned token)
{
    return &g_array_index(state->changes, struct change, token);
}

/* Each returns NULL if there is none. */
const struct fact *state_last(const struct state *state, enum fact_kind kind);
const struct part_range *state_part(const struct state *state, const char *name);
const struct part_range *state_part_at(const struct state *state, uint64_t lsn);

static inline bool state_is_streaming(const struct state *state)
{
    return state->last[FACT_STREAM] > state->last[FACT_STREAM_ENDED];
}

/* Whether the awaited sentinel is in the sink, so that all before it has had its chance. */
static inline bool state_has_sentinel(const struct state *state)
{
    return state->last[FACT_SENTINEL_AWAITED] && state->sentinels_arrived > state->sentinel_awaited;
}

/* Whether it is in the publisher's tables, where those were read for the last look. */
static inline bool change_survives(const struct state *state, const struct change *change)
{
    return change->survived && change->survived >= state->counts[FACT_LOOKED];
}

/* Whether its token is to be found in the sink once it has been delivered. */
static inline bool change_stays(const struct state *state, const struct change *change)
{
    bool has_rows = state->terms->compares_rows || state->terms->holds_rows;
    return !(change->flags & FLAG_OVERWRITTEN) &&
           !(has_rows && (change->op == EVENT_DELETE || change->later_changes));
}

/* Whether it stands in one change only, so that its deliveries are those of that change. */
static inline bool change_is_single(const struct change *change)
{
    return change->state == TXN_COMMITTED && !change->later_changes &&
           !(change->flags & WAS_COPIED);
}
