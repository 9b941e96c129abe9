/* drawing.h: the three views of a timeline, as markup that page.css styles: a list of its key
 * events, a plot of its positions and a sequence diagram. A key event has one number in all three.
 */
#pragma once

#include "harness/report/timeline.h"

/* Appends all three. The ids in them start with `id`, which is markup. */
void append_drawing(GString *out, const struct timeline *timeline, const char *id);

/* The rest is for the files that draw. */
enum { KEY_EVENTS_MAX = 15 };

struct drawing {
    const struct timeline *timeline;
    const char *id;
    unsigned *numbers; /* for each entry: its number as a key event, or 0 */
};

void append_diagram(GString *out, const struct drawing *drawing);

/* Appends nothing if there are no positions. */
void append_plot(GString *out, const struct drawing *drawing);

/* Appends the entry's label, or the first and the last of its run. */
void append_label(GString *out, const struct timeline_entry *entry);

/* Appends what the entry means for the failure, if anything. */
void append_remark(GString *out, const struct timeline_entry *entry);

/* Appends what the proxy's rules did to a message, if anything. */
void append_fate(GString *out, const struct timeline_entry *entry);

static inline bool entry_is_fault(const struct timeline_entry *entry)
{
    return entry->kind == MOMENT_FAULT || *entry->rules;
}

/* Returns the class that gives an entry its colour. */
const char *entry_class(const struct timeline_entry *entry);

/* Time is counted from the first entry. */
static inline double seconds_into(const struct timeline *timeline, guint index)
{
    return (double)(entry_at(timeline, index)->at_us - entry_at(timeline, 0)->at_us) /
           G_USEC_PER_SEC;
}
