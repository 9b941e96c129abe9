/* reading.h: proxies and toxics from JSON, for requests and for the configuration file.
 *
 * Reading changes nothing and never waits. If a host to listen on has to be looked up, it fails
 * with `wanted_host` set, and the caller reads again once the answer is in `hosts`. */
#pragma once

#include "proxy/control/document.h"
#include "proxy/control/fleet.h"

enum { NAME_SIZE_MAX = 255 };

/* The kinds of error that Toxiproxy words or numbers in a way of their own. */
enum mistake { MISTAKE_OTHER, MISTAKE_MALFORMED, MISTAKE_MISSING_FIELD, MISTAKE_NAME_TAKEN };

struct reading {
    const struct fleet *fleet;
    GHashTable *hosts;    /* from a name to its numeric address, or to "" if it has none; or NULL */
    char *wanted_host;    /* the caller's to free */
    GPtrArray *warnings;  /* set only for a file, which may have toxics and whose typos matter */
    enum mistake mistake; /* after a failure */
};

struct member_plan *read_member_plan(struct reading *reading, yajl_val value, GError **error);

/* Returns an array that owns its plans. */
GPtrArray *read_member_plans(struct reading *reading, yajl_val value, GError **error);

/* Reads `listen`, `upstream` and `enabled` over those that `plan` has. */
bool read_member_changes(struct reading *reading, yajl_val value, struct member_plan *plan,
                         GError **error);

/* Reads a toxic that is to join `toxics`. */
struct toxic *read_toxic(struct reading *reading, yajl_val value, const GPtrArray *toxics,
                         GError **error);

/* Reads `toxicity` and `attributes` over those that `toxic` has, or changes nothing. */
bool read_toxic_settings(struct reading *reading, yajl_val value, struct toxic *toxic,
                         GError **error);

/* Reads {"rule": TEXT}, and returns the text, which `value` owns. */
const char *read_rule_text(struct reading *reading, yajl_val value, GError **error);
