/* schema.h: which keys a YAML map may have, and what their values must look like.
 *
 * Text that still holds a reference is not checked. Check again once it has been replaced. */
#pragma once

#include "harness/yaml/node.h"

enum shape {
    SHAPE_TEXT,
    SHAPE_TEXTS,     /* text, or a list of them */
    SHAPE_ARGUMENTS, /* the same, but items after the first may be empty */
    SHAPE_SETTINGS,  /* a map of names to text; the check is for the names */
    SHAPE_ROWS,      /* a value, a list of values, or a list of such lists */
    SHAPE_MAP,       /* with the keys in `keys` */
    SHAPE_MAPS,      /* a map of names to such maps; the check is for the names */
    SHAPE_STEPS,     /* left to steps.h */
    SHAPE_ANY,
};

enum key_trait {
    KEY_REQUIRED = 1 << 0,
    KEY_MAY_BE_EMPTY = 1 << 1,
    KEY_NAMES_SERVER = 1 << 2,
    KEY_NAMES_LOG = 1 << 3, /* a server, a consumer or the proxy */
};

typedef bool (*text_check)(const char *text, GError **error);

/* Tables of keys end with one that has no name. */
struct key {
    const char *name;
    enum shape shape;
    text_check check;
    unsigned traits;
    const struct key *keys;
    const char *about; /* a sentence for editors to show */
};

/* `more` is a second table, or NULL. */
bool schema_check(const struct node *map, const struct key *keys, const struct key *more,
                  GError **error);

bool check_boolean(const char *text, GError **error);
bool check_count(const char *text, GError **error);
bool check_duration(const char *text, GError **error);
bool check_sqlstate(const char *text, GError **error);
bool check_regex(const char *text, GError **error);

/* For matching a line: the line break that ends a block scalar is left out. */
GRegex *compile_regex(const char *text, GError **error);

/* Whether `text` is one of `choices`, which end with NULL, in any letter case. */
bool check_choice(const char *kind, const char *text, const char *const *choices, GError **error);

/* For keys that have passed the matching check. An absent flag is false. */
bool get_flag(const struct node *map, const char *key);
int64_t get_duration(const struct node *map, const char *key, int64_t default_us);
