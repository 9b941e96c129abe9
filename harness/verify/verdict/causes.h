/* causes.h: the likely cause of a finding. It is a guess from the trace, and never decides whether
 * there is a finding. */
#pragma once

#include "harness/verify/trial/scene.h"

struct evidence {
    enum finding_type finding;
    const struct change *culprit;          /* may be NULL, as may the next three */
    const struct part *part;               /* in which it lies */
    const struct fault *last_fault;        /* that struck */
    const struct entry *giving_up;         /* the first ACK or start that covers the culprit */
    const struct fault_kind *telling_kind; /* one that struck and has a cause of its own, or NULL */
    bool gave_up_with_later;               /* and covers the next transaction too */
    bool was_sent_again;                   /* on the last connection, after a fault */
    bool is_in_handover;
    bool was_hampered;
    bool has_stream;
    size_t timeouts;
    unsigned exits;
};

struct cause {
    const char *cause;
    const char *fix;
};

struct evidence evidence_gather(struct scene *scene, enum finding_type finding,
                                const struct change *culprit);
struct cause cause_find(const struct evidence *evidence);
