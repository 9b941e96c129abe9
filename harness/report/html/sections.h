/* sections.h: the parts of a page that `run` and `verify` share. */
#pragma once

#include "harness/report/outcome.h"

/* Starts a <details> with its heading, and leaves it open. `number` tells it from all others on the
 * page, `class` is a verdict's name or "advice", and `label` is markup in that colour. */
void open_section(GString *out, guint number, const char *class, const char *label,
                  const char *title, bool is_open);

/* Appends the outcome's drawing, if it has one and the page still has room. */
void append_outcome_drawing(GString *out, const struct outcome *outcome, guint number);

/* Appends a whole section: the outcome's name, message, drawing and details. */
void append_outcome_section(GString *out, const struct outcome *outcome, guint number,
                            bool is_open);

/* Appends an item of a <ul class="index">, which links to a section. Only the first line of
 * `message` is shown. */
void append_index_item(GString *out, guint number, const char *class, const char *label,
                       const char *title, const char *message);
