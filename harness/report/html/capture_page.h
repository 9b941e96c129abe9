/* capture_page.h: a diagnosed capture as one page, which needs no script and no other file. */
#pragma once

#include "base/status.h"
#include "proxy/diagnosis/diagnoser.h"

/* `notes` are the sentences about what could not be told. */
char *capture_as_html(const char *name, const struct diagnoser *diagnoser, const GPtrArray *notes,
                      enum status status);
