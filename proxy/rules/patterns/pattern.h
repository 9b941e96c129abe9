/* pattern.h: TARGET [FILTER=VALUE]..., which picks events out for rules and for expectations.
 *
 * Matching has no state and no side effect. */
#pragma once

#include "proxy/rules/patterns/term.h"

struct pattern {
    const char *target;
    event_types types; /* for a txn, the types that one holds */
    bool is_txn;       /* a transaction matches if one of its messages does */
    GArray *filters;
};

/* Takes the target from `words`. Clear the pattern afterwards, also if this fails. */
bool pattern_parse_target(struct pattern *pattern, struct words *words, GError **error);

/* `other_keys` may be NULL. It lists what else the word could have been, for the error message. */
bool pattern_parse_filter(struct pattern *pattern, const struct words *words,
                          const struct word *word, const GPtrArray *other_keys, GError **error);

void pattern_clear(struct pattern *pattern);

typedef struct pattern Pattern;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pattern, pattern_clear)

/* Returns the names of the targets. The strings are static. */
GPtrArray *pattern_target_names(void);

/* What an event's connection is known by. Either may be NULL. */
struct origin {
    const char *slot;
    const char *application;
};

bool pattern_matches(const struct pattern *pattern, const struct origin *origin,
                     const struct wal_event *event);

enum prospect { CANNOT_MATCH, MATCHES, DEPENDS_ON_REST };

/* Judges an event of which only the FIELD_IN_HEAD fields are known. */
enum prospect pattern_judge_head(const struct pattern *pattern, const struct origin *origin,
                                 const struct wal_event *head);

/* Judges a transaction by the event that opens it. */
enum prospect pattern_judge_begin(const struct pattern *pattern, const struct origin *origin,
                                  const struct wal_event *begin);

/* Whether a row of this table can match, as far as the table and the connection decide it. */
bool pattern_may_match_table(const struct pattern *pattern, const struct origin *origin,
                             const struct relation *relation);

/* Whether a filter names a column of a row that the event carries in binary form. */
bool pattern_tests_binary_value(const struct pattern *pattern, const struct wal_event *event);
