/* audit_file.h: `decode --audit`. Prints the findings of a capture in place of its events. */
#pragma once

#include "harness/decode/printer.h"

/* Returns STATUS_FAILED for a finding or a flaw, and STATUS_NO_VERDICT if no stream is in the file.
 * `error` is set if the file could not be read or the output written. `plugin` may be NULL. */
enum status audit_file(const char *path, const char *plugin, int64_t sender_timeout_us,
                       struct printer *printer, GError **error);
