/* Appends each change to a file exactly once. The file's last line says how far it has come. */
#include "json.h"
#include "pgoutput.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct position {
    uint64_t commit_lsn, count;
};

/* Removes a line that a crash cut short, and returns the position of the last whole one. */
static struct position recover(FILE *file)
{
    struct position last = { 0 };
    char *line = NULL;
    size_t capacity = 0;
    off_t whole = 0;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n';) {
        char *at = strchr(line, '[');
        if (!at)
            errx(1, "the file holds a line without a position");
        last.commit_lsn = strtoull(at + 1, &at, 10);
        last.count = strtoull(at + 1, NULL, 10);
        whole += size;
    }
    free(line);
    if (ferror(file) || ftruncate(fileno(file), whole) != 0 || fseek(file, 0, SEEK_END) != 0)
        err(1, "cannot repair the file");
    return last;
}

static bool is_after(const struct event *change, struct position stored)
{
    return change->commit_lsn != stored.commit_lsn ? change->commit_lsn > stored.commit_lsn
                                                   : change->count > stored.count;
}

int main(void)
{
    const char *path = setting("WALFAULT_SINK");
    FILE *file = fopen(path, "a+");
    if (!file)
        err(1, "%s", path);
    struct position stored = recover(file);

    struct stream *stream = stream_open();
    for (;;) {
        const struct event *event = stream_next(stream);
        if (is_change(event) && is_after(event, stored)) {
            g_autofree char *line = change_to_json(event);
            if (fprintf(file, "%s\n", line) < 0)
                err(1, "%s", path);
        } else if (event->kind == COMMIT) {
            if (fflush(file) == EOF || fdatasync(fileno(file)) != 0)
                err(1, "%s", path);
            stream_acknowledge(stream, event);
        }
    }
}
