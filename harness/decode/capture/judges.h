/* judges.h: the sink that hands a capture to an audit, a diagnoser, or both. */
#pragma once

#include "proxy/audit/captured.h"
#include "proxy/diagnosis/captured.h"

struct judges {
    struct capture_audit audit;
    struct capture_diagnosis diagnosis;
    void *context; /* the owner's, for its `remark` */
};

/* Borrows both, and either may be NULL. The sink's context is `judges`. */
struct capture_sink judges_init(struct judges *judges, struct audit *audit,
                                struct diagnoser *diagnoser,
                                void (*remark)(void *judges, const char *text, bool is_flaw));

void judges_clear(struct judges *judges);
