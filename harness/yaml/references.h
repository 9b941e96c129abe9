/* references.h: ${NAME} and ${event.field} in a scenario's text.
 *
 * - A reference is replaced by its value as it is. A saved result is never searched again.
 * - ${$} stands for a dollar sign, so ${$}{HOME} gives ${HOME}.
 * - Two dollars before the brace, as in SQL's $${1,2}$$, are no reference. */
#pragma once

#include "harness/yaml/node.h"

/* Appends the value of `name` to `out`. Returns false with `error` set, or without to leave the
 * reference as it is. */
typedef bool (*resolver)(void *context, const char *name, GString *out, GError **error);

/* Returns a tree in which the values, but not the keys, have their references replaced. It keeps
 * ${$}, so it can be searched again. */
struct node *replace_references(const struct node *node, resolver resolve, void *context,
                                GError **error);

/* The same for the last time: what comes out is plain text, whatever it looks like. */
struct node *finish_references(const struct node *node, resolver resolve, void *context,
                               GError **error);

bool has_references(const struct node *scalar);

/* Returns what to write in a scenario in order to get exactly `text`. */
char *escape_references(const char *text);

/* A text check: whether `name` can be that of a matrix value or a saved result. */
bool check_variable_name(const char *name, GError **error);
