#include "harness/verify/system/consumer.h"

#include "base/linux.h"
#include "base/secrets.h"
#include "base/text.h"
#include "harness/system/processes/strays.h"
#include "harness/verify/system/hook.h"

#include <glib-unix.h>
#include <signal.h>
#include <unistd.h>

/* By this, its children are found even if they have left its group. */
#define MARK "WALFAULT_CONSUMER_OF"
#define LEFT_OUT "\n[walfault has left out the middle of this log]\n"

enum {
    LOG_KEPT_SIZE = 16 << 20,
    SHAPES_MAX = 10000,
    SHOWN_ERRORS_MAX = 4,
    SHOWN_LINES_MAX = 12,
    SHOWN_LINE_SIZE_MAX = 300
};

/* Words with a digit are left out, since times, positions and ids differ at every start. */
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

static void note_line(struct consumer *consumer, const char *line, const char *end)
{
    if (g_hash_table_size(consumer->shapes) == SHAPES_MAX)
        g_hash_table_remove_all(consumer->shapes);
    if (line == end || !g_hash_table_add(consumer->shapes, GUINT_TO_POINTER(shape_of(line, end))))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    append_line(text, line, end);
    RECORD(consumer->recorder, FACT_PRINTED, .text = text->str);
}

static void on_output(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    struct consumer *consumer = data;
    GString *log = consumer->log;
    char buffer[64 << 10];
    for (ssize_t i = 0, count = read(fd, buffer, sizeof buffer); i < count; i++) {
        if (buffer[i] == '\n')
            note_line(consumer, log->str + log->len - consumer->unread, log->str + log->len);
        if (!buffer[i] || buffer[i] == '\r')
            continue;
        g_string_append_c(log, buffer[i]);
        consumer->unread = buffer[i] == '\n' ? 0 : MIN(consumer->unread + 1, sizeof buffer);
    }
    if (log->len > LOG_KEPT_SIZE)
        g_string_overwrite(g_string_erase(log, LOG_KEPT_SIZE / 2, LOG_KEPT_SIZE / 4),
                           LOG_KEPT_SIZE / 2, LEFT_OUT);
}

void consumer_read_output(struct consumer *consumer)
{
    on_output(consumer->output_fds[0], EV_READ, consumer);
    const char *end = consumer->log->str + consumer->log->len;
    note_line(consumer, end - consumer->unread, end);
    consumer->unread = 0;
}

/* The first few that differ, since a later error often follows from an earlier one. */
static void append_errors(const struct consumer *consumer, GString *out, const char *end)
{
    const char *log = consumer->log->str;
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

char *consumer_last_output(struct consumer *consumer)
{
    consumer_read_output(consumer);
    const char *start = consumer->log->str;
    const char *end = start + consumer->log->len;
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    const char *line = end;
    for (unsigned lines = 0; line > start && (lines += line[-1] == '\n') < SHOWN_LINES_MAX;)
        line--;
    GString *out = g_string_new(NULL);
    append_errors(consumer, out, line);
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

struct consumer *consumer_new(struct consumer_env *env, struct recorder *recorder,
                              struct file_calls *files, GError **error)
{
    int fds[2];
    if (!g_unix_open_pipe(fds, FD_CLOEXEC, error))
        return NULL;
    evutil_make_socket_nonblocking(fds[0]);
    struct consumer *consumer = g_new(struct consumer, 1);
    *consumer = (struct consumer){
        .env = env,
        .recorder = recorder,
        .files = files,
        .may_start = true,
        .output_fds = { fds[0], fds[1] },
        .readable =
            event_new(env->context->loop->base, fds[0], EV_READ | EV_PERSIST, on_output, consumer),
        .log = g_string_new(NULL),
        .shapes = g_hash_table_new(NULL, NULL),
    };
    event_add(consumer->readable, NULL);
    return consumer;
}

static bool group_has_gone(void *group)
{
    g_autoptr(GArray) members = group_members(*(pid_t *)group);
    return members->len == 0;
}

/* A straggler's last write must not land after its successor has looked at the sink. */
static void end_group(struct consumer *consumer)
{
    struct loop view = uninterrupted(consumer->env->context->loop);
    if (kill(-consumer->group, SIGKILL) == 0) {
        process_stop(&consumer->process, &view, SIGKILL);
        loop_poll(&view, group_has_gone, &consumer->group, deadline_in(SECONDS(10)));
    }
    if (consumer_own_group(consumer))
        kill_processes_with_variable(MARK, consumer_env_get(consumer->env, "trial"),
                                     consumer->group);
    consumer->group = 0;
    consumer_read_output(consumer);
}

static bool run_kill_hook(struct consumer *consumer, int signal_number, GError **error)
{
    consumer_env_set(consumer->env, "signal", signal_number == SIGKILL ? "KILL" : "TERM");
    g_autoptr(GBytes) output = hook_run(consumer->env, "kill", true, error);
    return output != NULL;
}

char *consumer_finish(struct consumer *consumer)
{
    if (recorder_state(consumer->recorder)->counts[FACT_STARTED])
        run_kill_hook(consumer, SIGKILL, NULL);
    if (consumer->group)
        end_group(consumer);
    event_free(consumer->readable);
    close(consumer->output_fds[0]);
    close(consumer->output_fds[1]);
    g_hash_table_unref(consumer->shapes);
    secrets_hide(consumer->log);
    char *log = g_string_free(consumer->log, false);
    g_free(consumer);
    return log;
}

void consumer_allow_start(struct consumer *consumer, bool is_allowed)
{
    consumer->may_start = is_allowed;
}

bool consumer_start_is_due(const struct consumer *consumer)
{
    return !consumer->group && consumer->may_start && g_get_monotonic_time() >= consumer->start_us;
}

bool consumer_start(struct consumer *consumer, int stdout_fd, GError **error)
{
    const struct consumer_env *env = consumer->env;
    g_auto(GStrv) arguments = consumer_env_arguments(env);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(env->environment), MARK, consumer_env_get(env, "trial"), true);
    const struct launch launch = {
        .arguments = (const char *const *)arguments,
        .environment = environment,
        .directory = env->context->settings->directory,
        .stdout_fd = stdout_fd >= 0 ? stdout_fd : consumer->output_fds[1],
        .stderr_fd = consumer->output_fds[1],
        .orphan_signal = SIGKILL,
    };
    g_autoptr(GError) cause = NULL;
    if (consumer->files ? !file_calls_start(consumer->files, &consumer->process, launch, &cause)
                        : !process_start(&consumer->process, &launch, &cause))
        return no_verdict(error, "the consumer cannot be started: %s", cause->message);
    consumer->group = consumer->process.pid;
    consumer->end_is_ours = consumer->is_stopping = false;
    RECORD(consumer->recorder, FACT_STARTED);
    return true;
}

bool consumer_is_down(struct consumer *consumer)
{
    if (!consumer->group || !process_has_exited(&consumer->process))
        return !consumer->group;
    /* A shell dies of SIGTERM at once, while the program that it started shuts down. */
    if (consumer->is_stopping && !group_has_gone(&consumer->group))
        return false;
    end_group(consumer);
    if (!consumer->end_is_ours)
        RECORD(consumer->recorder, FACT_EXITED, .value = consumer->process.wait_status);
    const struct state *state = recorder_state(consumer->recorder);
    bool was_in_vain = !consumer->end_is_ours &&
                       !(state->terms->is_batch && !consumer->process.wait_status) &&
                       state->progress_us < state_last(state, FACT_STARTED)->at_us;
    consumer->pause_us =
        was_in_vain ? CLAMP(2 * consumer->pause_us, RESTART_PAUSE_US_MIN, RESTART_PAUSE_US_MAX) : 0;
    consumer->start_us = deadline_in(consumer->pause_us);
    return true;
}

pid_t consumer_own_group(const struct consumer *consumer)
{
    return consumer->env->context->settings->kill ? 0 : consumer->group;
}

void consumer_freeze(const struct consumer *consumer)
{
    if (consumer_own_group(consumer))
        kill(-consumer->group, SIGSTOP);
}

void consumer_resume(const struct consumer *consumer)
{
    if (consumer_own_group(consumer))
        kill(-consumer->group, SIGCONT);
}

bool consumer_signal(struct consumer *consumer, int signal_number, GError **error)
{
    consumer->end_is_ours = true;
    consumer->is_stopping = signal_number == SIGTERM && consumer_own_group(consumer);
    if (consumer_own_group(consumer))
        kill(-consumer->group, signal_number);
    return run_kill_hook(consumer, signal_number, error);
}
