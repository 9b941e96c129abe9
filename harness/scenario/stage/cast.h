/* cast.h: the servers that a scenario declares or uses, known before any is started. */
#pragma once

#include "harness/scenario/stage/stage.h"
#include "harness/yaml/schema.h"

enum { SERVERS_MAX = 8 };

/* The keys of one server's declaration. */
extern const struct key server_keys[];

/* A text check, for a name under `servers:`. */
bool check_new_server_name(const char *text, GError **error);

struct role {
    const char *name;
    const struct node *declaration; /* may be NULL */
    bool is_used;                   /* one that is not is never started */
    const char *needs_own_server;   /* why a given server will not do, or NULL */
    const struct role *primary;     /* of a standby; it comes earlier in the cast */
};

/* Returns an array of struct role, the publisher first and the subscriber next. It borrows from
 * `root`, which has passed the schema's check. */
GArray *cast_new(const struct node *root, GError **error);

struct role *cast_find(const GArray *cast, const char *name);

/* The names are borrowed. */
GPtrArray *cast_names(const GArray *cast);
