#include "base/terminal.h"

#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

bool terminal_wants_colour(int fd)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fd) && !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void print_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new(NULL);
    append_printable(line, text, false);
    fprintf(stderr, "%s\n", line->str);
}
