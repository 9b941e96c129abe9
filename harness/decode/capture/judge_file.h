/* judge_file.h: `decode --audit` and `--diagnose`. Prints the findings and the diagnoses of a
 * capture in place of its events, from one pass over it. */
#pragma once

#include "harness/decode/printer.h"

struct judge_request {
    const char *path;
    const char *plugin; /* may be NULL */
    bool audits;
    bool diagnoses;
    const char *html; /* where to draw the diagnosed capture, or NULL */
    int64_t sender_timeout_us;
};

/* Returns STATUS_FAILED for a finding, a diagnosis or, in an audit, a flaw. Returns
 * STATUS_NO_VERDICT if no stream is in the file, or too little of one to diagnose. `error` is set
 * if the file could not be read to its end, or the output written. */
enum status judge_file(const struct judge_request *request, struct printer *printer,
                       GError **error);
