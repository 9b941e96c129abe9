/* tokens.h: judges a sink by how often each token is in it. No I/O.
 *
 * A token is owed if a stream carried it in a committed transaction, in this trial or in the
 * fault-free one. So one that was rolled back or never published is not. */
#pragma once

#include "harness/verify/sinks/sink.h"

struct terms {
    const struct baseline *baseline; /* NULL in the fault-free trial */
    enum promise promise;
    bool had_faults;
    bool owes_older_rows; /* every row of ours that is older than the slot */
    bool copies_rows;
    bool copied_again; /* so only what is still in the tables is owed */
};

void tokens_compare(const struct ledger *ledger, const struct terms *terms,
                    struct discrepancy *found);

/* Appends a few words on the change: what it is, and where it was written. */
void change_append(GString *out, const struct ledger *ledger, const struct change *change);
