#include "harness/system/log_file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHOWN_LINES = 16, SHOWN_LINE_SIZE_MAX = 300 };

struct log_file *log_file_new(const char *path, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) {
        set_error(error, STATUS_NO_VERDICT, "cannot create %s: %s", path, g_strerror(errno));
        return NULL;
    }
    struct log_file *log = g_new(struct log_file, 1);
    *log = (struct log_file){ g_strdup(path), fd, 0 };
    return log;
}

void log_file_free(struct log_file *log)
{
    if (!log)
        return;
    close(log->fd);
    g_free(log->path);
    g_free(log);
}

void log_file_mark(struct log_file *log)
{
    log->mark = lseek(log->fd, 0, SEEK_END);
}

/* Visits each complete line from `offset` on, and returns the offset after the last. */
static off_t visit_lines(const struct log_file *log, off_t offset,
                         void (*visit)(const char *line, void *context), void *context)
{
    offset = MAX(offset, log->mark);
    FILE *file = fopen(log->path, "re");
    if (!file)
        return offset;
    char *line = NULL;
    size_t capacity = 0;
    fseeko(file, offset, SEEK_SET);
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n';) {
        line[size - 1] = '\0';
        visit(line, context);
        offset += size;
    }
    free(line);
    fclose(file);
    return offset;
}

static void count_if_matching(const char *line, void *context)
{
    struct log_search *search = context;
    g_autofree char *repaired =
        g_utf8_validate(line, -1, NULL) ? NULL : g_utf8_make_valid(line, -1);
    line = repaired ? repaired : line;
    if (!g_regex_match(search->regex, line, 0, NULL))
        return;
    search->matches++;
    if (search->last_match)
        g_string_assign(search->last_match, line);
}

size_t log_file_count(const struct log_file *log, struct log_search *search)
{
    search->offset = visit_lines(log, search->offset, count_if_matching, search);
    return search->matches;
}

struct tail {
    GString *lines[SHOWN_LINES];
    size_t count;
};

static void keep_line(const char *line, void *context)
{
    struct tail *tail = context;
    GString **slot = &tail->lines[tail->count++ % SHOWN_LINES];
    *slot = *slot ? g_string_truncate(*slot, 0) : g_string_new(NULL);
    append_shortened(*slot, line, SHOWN_LINE_SIZE_MAX);
}

void log_file_append_section(const struct log_file *log, const char *title, GString *out)
{
    struct tail tail = { 0 };
    visit_lines(log, 0, keep_line, &tail);
    if (tail.count > SHOWN_LINES)
        g_string_append_printf(out, "%s, last %d of %zu lines:\n", title, SHOWN_LINES, tail.count);
    else if (tail.count)
        g_string_append_printf(out, "%s:\n", title);
    for (size_t i = tail.count - MIN(tail.count, SHOWN_LINES); i < tail.count; i++) {
        append_indented(out, "  ", tail.lines[i % SHOWN_LINES]->str);
        g_string_free(tail.lines[i % SHOWN_LINES], true);
    }
}
