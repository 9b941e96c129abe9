/* references.h: ${NAME} and ${event.field} in a scenario's text.
 *
 * A reference is replaced by its value as it is, and the value is not searched again. Two dollars
 * before the brace, as in SQL's $${1,2}$$, are no reference. */
#pragma once

#include "harness/scenario/node.h"

/* Appends the value of `name` to `out`. Returns false with `error` set, or without to leave the
 * reference as it is. */
typedef bool (*resolver)(void *context, const char *name, GString *out, GError **error);

/* Returns a tree in which the values, but not the keys, have their references replaced. */
struct node *replace_references(const struct node *node, resolver resolve, void *context,
                                GError **error);

bool has_references(const char *text);

/* A text check: whether `name` can be that of a matrix value or a saved result. */
bool check_variable_name(const char *name, GError **error);
