/* workload.h: what is written to the publisher: the built-in parts, or a user's own SQL.
 *
 * A user's workload has a part for each transaction, named after its line. Those may depend on one
 * another, so a trial runs them from the first on, without a gap. */
#pragma once

#include "harness/verify/model/settings/settings.h"
#include "harness/verify/model/workload/builtin.h"
#include "harness/verify/model/workload/script.h"

/* The most faults in a chain. The typical part has as many copies, itself included. */
enum { CHAIN_SIZE_MAX = 16 };

/* The scripts are arrays of struct script_statement, and none is NULL. */
struct part {
    char *name;
    GPtrArray *before;
    GPtrArray *script;
    GPtrArray *tables; /* those of a part on request; others are the workload's */
    GPtrArray *sink_tables;
    const struct part *original; /* of which it is a copy, for chains; or NULL */
    enum problem advice;
    unsigned traits;
    event_types needs;
    const char *left_out; /* the reason, or NULL */
};

void part_leave_out(struct part *part, const char *reason);

static inline bool part_is_used(const struct part *part)
{
    return !part->left_out && !(part->traits & PART_ON_REQUEST);
}

struct workload {
    bool is_builtin;
    GPtrArray *tables;
    GPtrArray *sink_tables;
    GPtrArray *parts;
    GPtrArray *existing_rows;
    /* Each holds one statement that can be run any number of times. Those of a user's workload are
     * empty until its dry run. */
    GPtrArray *sentinel;
    GPtrArray *handover; /* stays empty if each would overwrite the last one's token */
    bool sentinel_lasts; /* a sentinel's token stays in the tables after later sentinels */
};

struct workload *workload_new(const struct settings *settings, bool is_given_server,
                              GError **error);
void workload_free(struct workload *workload);

typedef struct workload Workload;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* Leaves out the built-in parts that `word` names, as --without does. Returns whether the
 * workload still has a part. */
bool workload_leave_out(struct workload *workload, const char *word, const char *reason);

/* Gives a user's workload its sentinel, or its hand-over statement. */
void workload_set_sentinel(struct workload *workload, const GPtrArray *script, bool lasts);
void workload_set_handover(struct workload *workload, const GPtrArray *script);

/* Returns NULL, with a message that offers the nearest name, if there is no such part. */
struct part *workload_find(const struct workload *workload, const char *name, GError **error);
