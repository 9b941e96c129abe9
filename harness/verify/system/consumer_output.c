#include "harness/verify/system/consumer_output.h"

#include "base/secrets.h"
#include "base/text.h"

#include <glib-unix.h>
#include <unistd.h>

#define LEFT_OUT "\n[walfault has left out the middle of this log]\n"

enum {
    LOG_KEPT_SIZE = 16 << 20,
    SHAPES_MAX = 10000,
    SHOWN_ERRORS_MAX = 4,
    SHOWN_LINES_MAX = 12,
    SHOWN_LINE_SIZE_MAX = 300
};

/* A hash of its words. Those with a digit are left out, since times, positions and ids differ at
 * every start. */
static guint shape_of(const char *line, const char *end)
{
    guint shape = 0;
    guint word = 0;
    bool has_digit = false;
    for (; line <= end; line++) {
        if (line < end && (g_ascii_isalnum(*line) || (*line & 0x80))) {
            word = word * 33 + (guchar)*line;
            has_digit |= g_ascii_isdigit(*line);
            continue;
        }
        shape = word && !has_digit ? shape * 31 + word : shape;
        word = has_digit = false;
    }
    return shape;
}

static void append_line(GString *out, const char *line, const char *end)
{
    g_autoptr(GString) text = g_string_new_len(line, end - line);
    secrets_hide(text);
    append_shortened(out, text->str, SHOWN_LINE_SIZE_MAX);
}

static void note_line(struct consumer_output *output, const char *line, const char *end)
{
    if (g_hash_table_size(output->shapes) == SHAPES_MAX)
        g_hash_table_remove_all(output->shapes);
    if (line == end || !g_hash_table_add(output->shapes, GUINT_TO_POINTER(shape_of(line, end))))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    append_line(text, line, end);
    RECORD(output->recorder, FACT_PRINTED, .text = text->str);
}

static void on_output(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    struct consumer_output *output = data;
    GString *log = output->log;
    char buffer[64 << 10];
    for (ssize_t i = 0, count = read(fd, buffer, sizeof buffer); i < count; i++) {
        if (buffer[i] == '\n')
            note_line(output, log->str + log->len - output->unfinished, log->str + log->len);
        if (!buffer[i] || buffer[i] == '\r')
            continue;
        g_string_append_c(log, buffer[i]);
        output->unfinished = buffer[i] == '\n' ? 0 : MIN(output->unfinished + 1, sizeof buffer);
    }
    if (log->len > LOG_KEPT_SIZE)
        g_string_overwrite(g_string_erase(log, LOG_KEPT_SIZE / 2, LOG_KEPT_SIZE / 4),
                           LOG_KEPT_SIZE / 2, LEFT_OUT);
}

void consumer_output_read(struct consumer_output *output)
{
    on_output(output->read_fd, EV_READ, output);
    const char *end = output->log->str + output->log->len;
    note_line(output, end - output->unfinished, end);
    output->unfinished = 0;
}

/* The first few that differ, since a later error often follows from an earlier one. */
static void append_errors(const struct consumer_output *output, GString *out, const char *end)
{
    const char *log = output->log->str;
    g_autoptr(GRegex) regex = g_regex_new(
        "^.*?(" ERROR_WORDS ").*", G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    for (const char *line = end, *next; *line; line = next + !!*next)
        g_hash_table_add(shapes, GUINT_TO_POINTER(shape_of(line, next = strchrnul(line, '\n'))));
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(regex, log, end - log, 0, 0, &match, NULL);
    for (int shown = 0, from = 0, to = 0; shown < SHOWN_ERRORS_MAX && g_match_info_matches(match) &&
                                          g_match_info_fetch_pos(match, 0, &from, &to);
         g_match_info_next(match, NULL)) {
        if (!g_hash_table_add(shapes, GUINT_TO_POINTER(shape_of(log + from, log + to))))
            continue;
        g_string_append(out, shown++ ? "  | " : "Errors earlier in the consumer's output:\n  | ");
        append_line(out, log + from, log + to);
        g_string_append_c(out, '\n');
    }
}

char *consumer_output_tail(struct consumer_output *output)
{
    consumer_output_read(output);
    const char *start = output->log->str;
    const char *end = start + output->log->len;
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    const char *line = end;
    for (unsigned lines = 0; line > start && (lines += line[-1] == '\n') < SHOWN_LINES_MAX;)
        line--;
    GString *out = g_string_new(NULL);
    append_errors(output, out, line);
    g_string_append(out, line < end ? "The consumer's last output:\n" : "");
    for (const char *next, *before = NULL; line < end; before = line, line = next + 1) {
        next = MIN((const char *)strchrnul(line, '\n'), end);
        if (before && line - before == next + 1 - line &&
            !memcmp(before, line, (size_t)(next - line)))
            continue;
        append_line(g_string_append(out, "  | "), line, next);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, false);
}

struct consumer_output *consumer_output_new(struct loop *loop, struct recorder *recorder,
                                            GError **error)
{
    int fds[2];
    if (!g_unix_open_pipe(fds, FD_CLOEXEC, error))
        return NULL;
    evutil_make_socket_nonblocking(fds[0]);
    struct consumer_output *output = g_new(struct consumer_output, 1);
    *output = (struct consumer_output){
        .recorder = recorder,
        .write_fd = fds[1],
        .read_fd = fds[0],
        .readable = event_new(loop->base, fds[0], EV_READ | EV_PERSIST, on_output, output),
        .log = g_string_new(NULL),
        .shapes = g_hash_table_new(NULL, NULL),
    };
    event_add(output->readable, NULL);
    return output;
}

char *consumer_output_finish(struct consumer_output *output)
{
    event_free(output->readable);
    close(output->read_fd);
    close(output->write_fd);
    g_hash_table_unref(output->shapes);
    secrets_hide(output->log);
    char *log = g_string_free(output->log, false);
    g_free(output);
    return log;
}
