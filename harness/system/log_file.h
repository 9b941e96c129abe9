/* log_file.h: a text file that something keeps appending to, searched without being held in memory.
 *
 * Only complete lines count, and only those after the mark. Of a line, only the first megabyte
 * does. A NUL in it is read as the four characters \x00. */
#pragma once

#include "base/loop.h"
#include "base/status.h"

#include <sys/types.h>

struct log_file {
    char *path;
    int fd; /* open for appending, to give to the writer */
    off_t mark;
    struct event *guard;
    const pid_t *writers;
    bool overflowed;
};

/* Creates the file, readable by the present user alone. */
struct log_file *log_file_new(const char *path, GError **error);
void log_file_free(struct log_file *log);

typedef struct log_file LogFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogFile, log_file_free)

enum { LOG_SIZE_MAX = 256 << 20 };
#define LOG_OVERFLOW_MESSAGE "a program was killed for printing over the limit of 256 MB"

/* Kills the process group `*writers`, unless that is 0, soon after the file passes LOG_SIZE_MAX,
 * and sets `overflowed`. A program that floods its output then cannot fill the disk. */
void log_file_guard(struct log_file *log, struct loop *loop, const pid_t *writers);

/* Hides everything that has been written so far. */
void log_file_mark(struct log_file *log);

/* Visits each complete line from `offset` on, and returns the offset after the last. */
off_t log_file_visit(const struct log_file *log, off_t offset,
                     void (*visit)(const char *line, void *context), void *context);

/* Returns the offset after the last complete line. */
off_t log_file_end(const struct log_file *log);

/* A count of matching lines that can be brought up to date. Start with `regex` and zeros. */
struct log_search {
    const GRegex *regex;
    off_t offset;
    size_t matches;
    GString *last_match; /* if it is not NULL, is given each matching line in turn */
};

size_t log_file_count(const struct log_file *log, struct log_search *search);

/* Appends a title and the last lines, each cut to a readable length, unless there are none. */
void log_file_append_section(const struct log_file *log, const char *title, GString *out);
