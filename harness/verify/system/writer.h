/* writer.h: runs the workload's SQL with new tokens, and records where it lies.
 *
 * A user's statement that fails is their mistake, and is reported with its file and line. */
#pragma once

#include "harness/verify/system/recorder.h"
#include "harness/verify/system/servers.h"

struct writer {
    struct servers *servers;
    struct recorder *recorder;
    struct sql *elsewhere; /* takes every statement in the publisher's place; may be NULL */
};

/* The tokens belong to the part with that name. */
bool writer_run(const struct writer *writer, const GPtrArray *script, const char *part,
                GError **error);

/* Returns the text of a script of one statement, with new tokens of the harness's own. */
char *writer_fill(const struct writer *writer, const GPtrArray *script);

/* Runs a script of one statement many times over, in one transaction. */
bool writer_repeat(const struct writer *writer, const GPtrArray *script, const char *part,
                   unsigned count, GError **error);

/* Those of the workload and of these parts, and the publication. */
bool writer_create_tables(const struct writer *writer, const GPtrArray *parts, GError **error);

/* Writes the rows that the parts need beforehand. */
bool writer_prepare_parts(const struct writer *writer, const GPtrArray *parts, GError **error);

bool writer_create_slot(const struct writer *writer, const char *slot, const char *plugin,
                        GError **error);

bool writer_run_part(const struct writer *writer, const struct part *part, GError **error);

/* Records that the workload now ends with the last commit. */
bool writer_record_end(const struct writer *writer, const char *part, unsigned transactions,
                       GError **error);

/* Writes WAL that holds no published change, and gives a position inside it. */
bool writer_pass_time(const struct writer *writer, uint64_t *lsn, GError **error);
