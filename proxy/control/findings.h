/* findings.h: keeps the latest findings of one proxy's audit, for the API to list.
 *
 * The witness writes to this journal, which passes everything on to the proxy's own. So findings
 * are kept without a log, which would have the proxy decode every message. */
#pragma once

#include "proxy/journal.h"

#define FINDING_RECORD_START "{\"type\":\"finding\""

enum { FINDINGS_KEPT_MAX = 1000 };

struct findings {
    struct journal journal;
    struct journal_sink next;
    GQueue records; /* lines of JSON, the oldest first */
};

/* It takes the sink and the name of `next`. */
struct findings *findings_new(const struct journal *next);
void findings_free(struct findings *findings);

void findings_forget(struct findings *findings);
