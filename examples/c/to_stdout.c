/* Prints each change as a line of JSON, at least once. */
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
            if (fflush(stdout) == EOF)
                err(1, "stdout");
            stream_acknowledge(stream, event);
        }
    }
}
