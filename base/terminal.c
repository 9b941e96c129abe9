#include "base/terminal.h"

#include <glib.h>
#include <unistd.h>

bool terminal_wants_colour(int fd)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fd) && !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
