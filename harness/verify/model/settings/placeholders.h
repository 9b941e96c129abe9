/* placeholders.h: {dsn} and its kin, in arguments, hooks, templates and SQL.
 *
 * Braces that hold no known name stay as they are, and so do ${name} and {{name}}, which belong to
 * other languages. Only {token} counts there too, as in $${token}$$. */
#pragma once

#include "base/status.h"

struct placeholder {
    const char *start;
    const char *end;
    char name[32];
};

/* Finds the first {name} at or after `from`, which lies in `text`. */
bool placeholder_find(const char *text, const char *from, struct placeholder *found);

/* `values` maps names to text. */
char *placeholders_fill(const char *text, GHashTable *values);

/* The same for a shell command, in which each value stays one piece of text, whether its
 * placeholder stands in quotes or not. */
char *placeholders_fill_for_shell(const char *text, GHashTable *values);

/* Refuses a name that is one slip away from one of `names`. `line` is set to where it stands. */
bool placeholders_check_spelling(const char *text, const GPtrArray *names, unsigned *line,
                                 GError **error);

/* Returns the line of the first placeholder of that name, or 0. */
unsigned placeholder_line(const char *text, const char *name);
