#include "harness/verbs/support/nearest_line.h"

#include <string.h>
#include <unistd.h>

enum { RUN_SIZE = 3, RUNS_MAX = 200, SEARCHED_SIZE_MAX = 8 << 20 };

struct search {
    GPtrArray *runs;
    guint best_count;
    char *best_line;
};

/* Returns the runs of the text that stands for itself, in lower case. */
static GPtrArray *runs_of(const char *regex)
{
    g_autoptr(GRegex) operators = g_regex_new(
        "\\\\[A-Za-z0-9]|(?<!\\\\)(?:\\[[^]]*\\]|\\{[^}]*\\}|\\(\\?[a-z<]*[:=!)]|[.*+?^$|()])",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) pieces = g_regex_split(operators, regex, 0);
    GPtrArray *runs = g_ptr_array_new_with_free_func(g_free);
    for (char **piece = pieces; *piece; piece++) {
        g_string_replace(g_string_ascii_down(g_string_assign(text, *piece)), "\\", "", 0);
        for (size_t i = 0; i + RUN_SIZE <= text->len && runs->len < RUNS_MAX; i++)
            g_ptr_array_add(runs, g_strndup(text->str + i, RUN_SIZE));
    }
    return runs;
}

/* Of equally near lines, the last is kept. */
static void weigh_line(const char *line, void *context)
{
    struct search *search = context;
    g_autofree char *lower = g_ascii_strdown(line, -1);
    guint count = 0;
    for (guint i = 0; i < search->runs->len; i++)
        count += strstr(lower, search->runs->pdata[i]) != NULL;
    if (count < search->best_count)
        return;
    search->best_count = count;
    g_free(search->best_line);
    search->best_line = g_strdup(line);
}

char *nearest_line(const struct log_file *log, off_t offset, const char *regex)
{
    g_autoptr(GPtrArray) runs = runs_of(regex);
    struct search search = { runs, .best_count = MAX(1, (runs->len + 1) / 2) };
    off_t size = lseek(log->fd, 0, SEEK_END);
    log_file_visit(log, MAX(offset, size - SEARCHED_SIZE_MAX), weigh_line, &search);
    return search.best_line;
}
