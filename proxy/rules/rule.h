/* rule.h: one line of the rule language, parsed, and its counters.
 *
 *     ACTION [before|inside|after] TARGET [KEY=VALUE]... [to FIELD=VALUE...]
 *
 * A rule that parses can take effect: what could never apply is refused here, with the reason. */
#pragma once

#include "proxy/rules/patterns/pattern.h"

#define ACTIONS(ROW)                                                                               \
    ROW(DROP, drop)                                                                                \
    ROW(DELAY, delay)                                                                              \
    ROW(DUPLICATE, duplicate)                                                                      \
    ROW(REORDER, reorder)                                                                          \
    ROW(SET, set)                                                                                  \
    ROW(CORRUPT, corrupt)                                                                          \
    ROW(SPLIT, split)                                                                              \
    ROW(THROTTLE, throttle)                                                                        \
    ROW(CUT, cut)                                                                                  \
    ROW(RESET, reset)                                                                              \
    ROW(FREEZE, freeze)                                                                            \
    ROW(FAIL, fail)                                                                                \
    ROW(PING, ping)

#define NUMBER_ACTION(NAME, name) ACTION_##NAME,
enum action { ACTIONS(NUMBER_ACTION) ACTION_COUNT };
#undef NUMBER_ACTION

enum position { POSITION_BEFORE, POSITION_INSIDE, POSITION_AFTER };

/* A `for_us` that was not given: until the rule is removed. */
enum { UNTIL_REMOVED = -1 };

struct rule {
    char *text;
    enum action action;
    enum position position;
    struct pattern pattern;
    GArray *assignments; /* of struct term, for `set` */

    int64_t for_us;
    int64_t jitter_us;
    int64_t gap_us;
    uint64_t copies;
    uint64_t bytes;
    uint64_t size;
    uint64_t rate;
    bool spares[2]; /* by side: `cut` and `reset` leave that socket open */
    char *code;
    char *message;

    /* Zero, or a chance of one, sets no limit. */
    uint64_t nth;
    uint64_t skip;
    uint64_t every;
    uint64_t times;
    double chance;

    unsigned id;
    bool removed;
    char *obstacle; /* why it could not apply to some stream, or NULL */
    GRand *random;  /* NULL once it is removed */
    uint64_t matched;
    uint64_t chosen; /* by the counters. Its effect may come later, or never if the stream ends. */
    uint64_t fired;
};

struct rule *rule_parse(const char *line, GError **error);
void rule_free(struct rule *rule);

typedef struct rule Rule;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_free)

/* Returns its random sequence. What a removed rule still has queued draws from a common one, since
 * a sequence is most of a rule's memory. */
GRand *rule_random(const struct rule *rule);

/* Counts a match, and says whether the counters choose it. */
bool rule_count_match(struct rule *rule);

/* Whether the counters can choose no further match. */
bool rule_is_spent(const struct rule *rule);

bool rule_uses_chance(const struct rule *rule);

/* Appends `rule 1 "drop ack": matched 3, fired 3`. */
void rule_append_counts(GString *out, const struct rule *rule);
