/* markup.h: text on its way into XML and HTML. */
#pragma once

#include <glib.h>

/* Appends any bytes so that they stay text, in an element or a quoted attribute. What XML cannot
 * hold is spelled as \xNN. NULL is empty. */
void append_escaped(GString *out, const char *text);

/* Appends `before`, which is markup, then the text escaped, then `after`. */
void append_between(GString *out, const char *before, const char *text, const char *after);
