/* result.h: how one trial ended. It travels from a worker to the main process. */
#pragma once

#include "base/status.h"
#include "harness/report/timeline.h"

enum finding_type {
    FINDING_NONE,
    FINDING_LOST,
    FINDING_DUPLICATED,
    FINDING_CORRUPT,
    FINDING_STALLED,
    FINDING_UNACKNOWLEDGED,
    FINDING_COUNT
};

enum advice {
    ADVICE_HALF_OPEN,
    ADVICE_IDLE_SLOT,
    ADVICE_SILENT,
    ADVICE_SHUTDOWN,
    ADVICE_ORDER,
    ADVICE_MEMORY,
    ADVICE_CLOSED_STDOUT,
    ADVICE_COUNT
};

extern const char *const finding_names[FINDING_COUNT];
extern const char *const advice_names[ADVICE_COUNT];

/* The plain part of a result. */
struct marks {
    enum status status; /* STATUS_FAILED goes with a finding */
    enum finding_type finding;
    unsigned fired;        /* a bit for each of the trial's faults that struck */
    unsigned transactions; /* of the workload */
    unsigned duplicates;   /* changes that were delivered again */
    bool is_skipped;
    bool never_started;     /* the consumer did not get as far as streaming */
    bool took_patience;     /* to come to its finding */
    bool stopped_loudly;    /* rather than go on over a gap */
    bool missed_its_lsns;   /* the shared or adjacent LSNs of a part did not come about */
    bool needs_fewer_parts; /* its finding may come from a part that the consumer is not sent */
    int64_t duration_us;
};

static inline bool marks_has_fired(const struct marks *marks, unsigned fault)
{
    return (marks->fired >> fault) & 1;
}

/* Owns its strings and its timeline. Any may be NULL. */
struct result {
    struct marks marks;
    char *summary; /* one sentence, or the message of an error */
    char *story;   /* ends with the cause */
    char *cause;   /* the likely one, and its fix */
    char *culprit; /* the part in which the finding lies */
    char *advice[ADVICE_COUNT];
    struct timeline *timeline;
};

struct result *result_of_error(const GError *error);
void result_free(struct result *result);

typedef struct result Result;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

GVariant *result_pack(const struct result *result);
struct result *result_unpack(GVariant *packed);
