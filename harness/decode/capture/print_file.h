/* print_file.h: prints the events of a capture, and on stderr what it lacks. */
#pragma once

#include "harness/decode/printer.h"

/* `plugin` may be NULL. Sets `error` if the file could not be read, or stdout written, to its end.
 */
enum status print_file(const char *path, const char *plugin, struct printer *printer,
                       GError **error);
