/* ledger.h: every token of one trial: where it was written, what the wire showed of it, and how
 * often it is in the sink. No I/O.
 *
 * A token is 16 lower-case letters and digits, so it survives any quoting. Part of it is drawn for
 * each trial, so one trial never counts another's. */
#pragma once

#include "harness/verify/workload/workload.h"

enum { TOKEN_SIZE = 16, NONCE_SIZE = 6, TOKENS_MAX = 9999999 };

#define EXISTING_ROWS "existing-rows"

/* What one part wrote, or what the harness wrote for one purpose. */
struct stretch {
    const char *name;
    const struct part *part; /* NULL for the harness's own */
    uint64_t start;          /* of a part's WAL; UINT64_MAX until it is known, as is the end */
    uint64_t end;
    unsigned token_count;
    unsigned messages[EVENT_TYPE_COUNT]; /* the most that one connection has carried */
};

enum fate {
    FATE_UNSEEN,
    FATE_OPEN, /* sent, in a transaction that has not ended */
    FATE_COMMITTED,
    FATE_ABORTED,
};

struct change {
    const struct stretch *stretch;
    unsigned ordinal; /* in its stretch; the same in every trial */
    unsigned line;
    bool is_older_than_slot;
    bool may_be_unpublished; /* of a repeated statement, only the first token is known not to be */

    enum fate fate;
    bool was_copied;
    bool survives;       /* see ledger_note_survivors */
    bool was_discarded;  /* by the http sink, for a key that it had seen */
    unsigned sent;       /* in how many messages */
    unsigned mentions;   /* in changes after the one that wrote it, replays aside */
    unsigned echoes;     /* those of them that a repeated statement brought about */
    uint64_t newest_lsn; /* of a message that held it */
    enum event_type op;
    const char *table; /* interned; may be NULL */
    uint32_t xid;
    uint32_t subxid;
    uint64_t commit_lsn;
    unsigned commit_rank; /* the order of first commits, which not every plugin's LSNs show */
    unsigned send_rank;   /* when it passed, from 1; see ranks_from */

    unsigned delivered;      /* occurrences in the sink */
    unsigned most_delivered; /* at any time */
    unsigned before_delete;  /* how many of them it had when its copied row's delete was sent */
    unsigned delivery_rank;  /* of its first delivery, from 1 */
    unsigned epoch;          /* in which it last counted as progress */
};

struct ledger {
    char nonce[NONCE_SIZE + 1];
    uint64_t large_rows;
    GArray *changes;
    GPtrArray *parts; /* their stretches, in the order of the WAL */
    struct stretch existing;
    struct stretch extras; /* always owed: writes during a hand-over, or after a fault */
    struct stretch sentinels;
    GArray *open;   /* the numbers of changes whose fate is open */
    bool has_slot;  /* what is written from now on is not older than it */
    unsigned epoch; /* grows with each fault, after which a repeat is progress again */

    unsigned commits;
    unsigned sendings;
    unsigned ranks_from; /* a token that has passed since this sending keeps its rank */
    unsigned first_deliveries;
    unsigned sentinels_before;  /* those with lower numbers stand before the one that is awaited */
    unsigned sentinels_arrived; /* one more than the number of the newest in the sink */
    int64_t progress_us;        /* when the workload last came nearer to the sink */
    int64_t activity_us;        /* when anything last happened */
};

struct ledger *ledger_new(uint64_t large_rows);
void ledger_free(struct ledger *ledger);

typedef struct ledger Ledger;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

static inline struct change *ledger_change(const struct ledger *ledger, unsigned number)
{
    return &g_array_index(ledger->changes, struct change, number);
}

static inline unsigned change_number(const struct ledger *ledger, const struct change *change)
{
    return (unsigned)(change - ledger_change(ledger, 0));
}

struct stretch *ledger_add_part(struct ledger *ledger, const struct part *part);

/* Each returns NULL if there is none. */
struct stretch *ledger_find_stretch(struct ledger *ledger, const char *name);
struct stretch *ledger_stretch_at(const struct ledger *ledger, uint64_t lsn);

/* Returns `text` with new tokens in place of its placeholders. */
char *ledger_fill(struct ledger *ledger, struct stretch *stretch, const char *text, unsigned line);

/* Orders changes as they were written. NULL comes last. */
int change_compare(const struct change *a, const struct change *b);

struct token_text {
    char text[TOKEN_SIZE + 1];
};

struct token_text token_of(const struct ledger *ledger, const struct change *change);

/* Returns the change of the first token in `*text`, and moves `*text` past it; or NULL. The pointer
 * is valid until the next ledger_fill. */
struct change *ledger_next(const struct ledger *ledger, struct span *text);

/* Each returns how many tokens the message holds. */
unsigned ledger_note_sent(struct ledger *ledger, struct span message,
                          const struct wal_event *event);
unsigned ledger_note_bound_for_sink(struct ledger *ledger, struct span message);

void ledger_note_copied(struct ledger *ledger, struct span message);

/* Returns the lowest send_rank of the text's tokens, or UINT_MAX. */
unsigned ledger_earliest_sent(const struct ledger *ledger, struct span text);

/* Ends a transaction, or only one of its subtransactions if `subxid` is not 0. */
void ledger_note_end(struct ledger *ledger, uint32_t xid, uint32_t subxid, enum fate fate,
                     uint64_t commit_lsn);

/* `rows` are in the publisher's tables now. */
void ledger_note_survivors(struct ledger *ledger, struct span rows);

/* Counts the tokens as delivered. Returns how many occurrences are news. */
unsigned ledger_note_delivered(struct ledger *ledger, struct span text);

/* Before all that the sink holds is counted again. */
void ledger_forget_deliveries(struct ledger *ledger);

void ledger_note_activity(struct ledger *ledger);
void ledger_note_progress(struct ledger *ledger);
