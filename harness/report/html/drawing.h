/* drawing.h: the two pictures of a timeline, as markup that page.css styles. */
#pragma once

#include "harness/report/timeline.h"

/* Appends the sequence diagram. Its rows have the ids "PREFIX-INDEX". */
void append_diagram(GString *out, const struct timeline *timeline, const char *id_prefix);

/* Appends a list of the first faults that links to those rows, unless there are none. */
void append_fault_list(GString *out, const struct timeline *timeline, const char *id_prefix);

/* Appends the plot of positions over time, unless there are none. */
void append_plot(GString *out, const struct timeline *timeline);

static inline bool entry_is_fault(const struct timeline_entry *entry)
{
    return entry->kind == MOMENT_FAULT || *entry->fault;
}

/* Both pictures count time from the first entry. */
static inline double seconds_into(const struct timeline *timeline, int64_t at_us)
{
    return (double)(at_us - entry_at(timeline, 0)->at_us) / G_USEC_PER_SEC;
}
