/* filter.h: one KEY=VALUE of a pattern: a filter with a meaning of its own, or an event's field. */
#pragma once

#include "proxy/rules/patterns/pattern.h"

/* How much has to be seen before a filter can be judged, from least to most. */
enum filter_scope { SCOPE_TRANSACTION, SCOPE_HEAD, SCOPE_WHOLE };

struct filter {
    bool (*holds)(const struct filter *, const struct origin *, const struct wal_event *);
    enum filter_scope scope;
    struct term term;
    GRegex *text_regex;
    GRegex *byte_regex; /* for text that is not UTF-8 */
};

/* Clear the filter afterwards, also if this fails. */
bool filter_parse(struct filter *filter, const struct pattern *pattern, const struct words *words,
                  const struct word *word, const GPtrArray *other_keys, GError **error);
void filter_clear(void *data);

/* Whether the filter fails for every row of this table on this connection. */
bool filter_excludes_table(const struct filter *filter, const struct origin *origin,
                           const struct relation *relation);
