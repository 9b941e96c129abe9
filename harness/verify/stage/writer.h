/* writer.h: runs the workload's SQL, with new tokens, and notes in the ledger where it lies.
 *
 * A user's statement that fails is their mistake, and is reported with its file and line. */
#pragma once

#include "harness/verify/stage/rig.h"

struct writer {
    struct rig *rig;
    struct ledger *ledger;
    struct sql *elsewhere; /* takes every statement in the publisher's place; may be NULL */
    unsigned transactions;
};

bool writer_run(struct writer *writer, const GPtrArray *script, struct stretch *stretch,
                GError **error);

/* Runs a script of one statement many times over, in one transaction. */
bool writer_repeat(struct writer *writer, const GPtrArray *script, struct stretch *stretch,
                   unsigned count, GError **error);

/* Creates the tables, the publication, and the rows that the ledger's parts need beforehand. */
bool writer_create_tables(struct writer *writer, GError **error);

bool writer_create_slot(struct writer *writer, const char *slot, const char *plugin,
                        GError **error);

bool writer_run_part(struct writer *writer, struct stretch *stretch, GError **error);

/* Gives the position after the last commit. */
bool writer_find_end(struct writer *writer, uint64_t *lsn, GError **error);

/* Writes WAL that holds no published change, and gives a position inside it. */
bool writer_pass_time(struct writer *writer, uint64_t *lsn, GError **error);
