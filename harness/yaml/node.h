/* node.h: a YAML document as a tree that remembers its lines.
 *
 * - Every scalar is text, so 08006 and 1.10 stay as they were typed.
 * - Keys are scalars, are found in any letter case, and may not repeat.
 * - A merge key, "<<", has been replaced by the entries that it brings.
 * - Nodes are counted references, shared by aliases and never changed once built. */
#pragma once

#include "base/status.h"

/* Long text weighs as much as several nodes. */
enum { YAML_DEPTH_MAX = 32, YAML_NODES_MAX = 1000000, YAML_BYTES_PER_NODE = 64 };

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    const char *path; /* interned */
    unsigned line;
    unsigned last_line;
    char *text;       /* of a scalar */
    bool is_null;     /* nothing, ~ or null, unquoted */
    GPtrArray *items; /* of a list; of a map, its keys and values in turn */
    unsigned height;  /* how many lists and maps are nested here, its own included */
    size_t weight;    /* how many nodes it had in the file, with aliases expanded */
    bool is_final;    /* see references.h */
};

/* Reads a text with a single document. `path` is for messages. */
struct node *node_parse(const char *path, const char *text, GError **error);

/* Lines count from 1. Past the end it is the last one. */
const char *line_start(const char *text, size_t number);

/* Returns a node with the kind and place of `model`, but no text and no items. */
struct node *node_new_like(const struct node *model);
void node_unref(struct node *node);

typedef struct node Node;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_unref)

/* A list's items, a map's entries, a scalar as a list of one, or NULL as a list of none. */
guint node_count(const struct node *node);
const struct node *node_item(const struct node *node, guint index); /* of a map, the value */
const struct node *node_key(const struct node *map, guint index);

/* Each returns NULL if `map` is NULL, is no map, or lacks the key. */
const struct node *node_get(const struct node *map, const char *key);
const char *node_get_text(const struct node *map, const char *key);

/* Puts the node's file and line before the message of an error that is set, unless it names a place
 * in that file already. Is false. */
bool node_locate(const struct node *node, GError **error);

#define node_reject(node, error, ...)                                                              \
    (set_error(error, STATUS_BAD_INPUT, __VA_ARGS__), node_locate(node, error), false)
