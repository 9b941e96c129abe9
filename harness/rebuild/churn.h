/* churn.h: writes the SQL of a random workload. No I/O: the same plan gives the same statements,
 * and they give the same rows on the same version of PostgreSQL.
 *
 * - Open transactions never share a table, so no statement waits for another session.
 * - The kinds of transaction take turns, so any CHURN_ROUND in a row hold them all. */
#pragma once

#include "harness/rebuild/tables.h"

/* The last transaction writes one row to this table, and nothing else does. */
#define CHURN_END_TABLE "the end"

enum { CHURN_SESSIONS = 2, CHURN_ROUND = 10 };

struct churn_plan {
    uint32_t seed;
    unsigned transactions;
    int major;
    bool may_prepare;
    bool may_truncate;
};

struct churn_statement {
    unsigned session;
    char *sql;
};

struct churn {
    GArray *setup;                         /* of struct churn_statement, before the slot */
    GArray *statements;                    /* likewise, after it */
    GArray *all_tables;                    /* of struct table: every one that is ever made */
    struct table tables[TABLE_KIND_COUNT]; /* as they are at the end */
};

struct churn *churn_new(const struct churn_plan *plan);
void churn_free(struct churn *workload);

typedef struct churn Churn;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Churn, churn_free)
