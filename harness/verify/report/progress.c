#include "harness/verify/report/progress.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { LINE_SECONDS = 12 };

static struct {
    struct event *timer;
    bool is_drawn;
    double fraction;
    int64_t end_us;
    char *text; /* NULL while there is nothing to show */
} progress;

static void show(void)
{
    static const char bar[] = "########################";
    enum { WIDTH = sizeof bar - 1 };
    if (!progress.text)
        return;
    int64_t left_us = progress.end_us - g_get_monotonic_time();
    g_autofree char *left = progress.end_us == NEVER ? g_strdup("")
                            : left_us <= 0
                                ? g_strdup(", no time left")
                                : g_strdup_printf(", %.0fs left", (double)left_us / G_USEC_PER_SEC);
    if (progress.is_drawn)
        fprintf(stderr, ERASE_LINE "[%-*.*s] %s%s", WIDTH,
                (int)(CLAMP(progress.fraction, 0, 1) * WIDTH), bar, progress.text, left);
    else
        fprintf(stderr, "... %s%s\n", progress.text, left);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                     void *data G_GNUC_UNUSED)
{
    show();
}

void progress_begin(struct loop *loop)
{
    progress.is_drawn = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    progress.timer = event_new(loop->base, -1, EV_PERSIST, on_timer, NULL);
    event_add(progress.timer, &(struct timeval){ .tv_sec = progress.is_drawn ? 1 : LINE_SECONDS });
}

void progress_end(void)
{
    progress_clear();
    g_clear_pointer(&progress.timer, event_free);
}

void progress_show(double fraction, int64_t end_us, const char *format, ...)
{
    if (!progress.timer)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_free(progress.text);
    progress.text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress.fraction = fraction;
    progress.end_us = end_us;
    if (progress.is_drawn)
        show();
}

void progress_clear(void)
{
    if (progress.is_drawn && progress.text)
        fputs(ERASE_LINE, stderr);
    g_clear_pointer(&progress.text, g_free);
}
