/* workload.h: writes the SQL of a random workload. No I/O: the same plan gives the same statements,
 * and they give the same rows on the same version of PostgreSQL.
 *
 * - Open transactions never share a table, so no statement waits for another session.
 * - The kinds of transaction take turns, so any WORKLOAD_ROUND in a row hold them all. */
#pragma once

#include "harness/rebuild/tables.h"

/* The last transaction writes one row to this table, and nothing else does. */
#define WORKLOAD_END_TABLE "the end"

enum { WORKLOAD_SESSIONS = 2, WORKLOAD_ROUND = 10 };

struct workload_plan {
    uint32_t seed;
    unsigned transactions;
    int major;
    bool may_prepare;
    bool may_truncate;
};

struct workload_statement {
    unsigned session;
    char *sql;
};

struct workload {
    GArray *setup;                         /* of struct workload_statement, before the slot */
    GArray *statements;                    /* likewise, after it */
    GArray *all_tables;                    /* of struct table: every one that is ever made */
    struct table tables[TABLE_KIND_COUNT]; /* as they are at the end */
};

struct workload *workload_new(const struct workload_plan *plan);
void workload_free(struct workload *workload);

typedef struct workload Workload;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)
