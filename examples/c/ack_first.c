/* WRONG on purpose: to_stdout.c, but it acknowledges before it flushes, so a crash loses rows. */
#include "json.h"
#include "pgoutput.h"

#include <err.h>
#include <stdio.h>

int main(void)
{
    struct stream *stream = stream_open();
    for (;;) {
        const struct event *event = stream_next(stream);
        if (is_change(event)) {
            g_autofree char *line = change_to_json(event);
            if (puts(line) == EOF)
                err(1, "stdout");
        } else if (event->kind == COMMIT) {
            stream_acknowledge(stream, event);
            if (fflush(stdout) == EOF)
                err(1, "stdout");
        }
    }
}
