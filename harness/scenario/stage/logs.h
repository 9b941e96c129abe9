/* logs.h: the logs of a stage by name, and where each of them ended when a labelled step began. */
#pragma once

#include "harness/scenario/stage/stage.h"

struct named_log {
    const char *name; /* of a server or a consumer, or "proxy" */
    const struct log_file *file;
};

/* Returns an array of struct named_log, which borrows from the stage. */
GArray *stage_logs(const struct stage *stage);

/* A label that is set again moves. */
void stage_set_label(struct stage *stage, const char *label);

/* Returns where the lines since `label` begin. That is 0 for a NULL label, and for a log that was
 * begun later. */
off_t stage_log_offset(const struct stage *stage, const struct log_file *log, const char *label);
