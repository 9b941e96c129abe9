#include "harness/verify/report/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static bool is_drawn(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void progress_draw(double fraction, const char *format, ...)
{
    static const char bar[] = "########################";
    enum { WIDTH = sizeof bar - 1 };
    if (!is_drawn())
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, ERASE_LINE "[%-*.*s] %s", WIDTH, (int)(CLAMP(fraction, 0, 1) * WIDTH), bar,
            text);
}

void progress_clear(void)
{
    if (is_drawn())
        fputs(ERASE_LINE, stderr);
}
