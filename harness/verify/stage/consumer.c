#include "harness/verify/stage/consumer.h"

#include "base/linux.h"
#include "base/text.h"
#include "harness/system/processes/strays.h"
#include "harness/verify/record/trace.h"
#include "harness/verify/stage/hook.h"

#include <glib-unix.h>
#include <signal.h>
#include <unistd.h>

/* By this, its children are found even if they have left its group. */
#define MARK "WALFAULT_CONSUMER_OF"

enum { OUTPUT_SIZE_MAX = 8 << 10, SHOWN_LINES_MAX = 12, SHOWN_LINE_SIZE_MAX = 300 };

static void on_output(evutil_socket_t fd, short what G_GNUC_UNUSED, void *context)
{
    struct consumer *consumer = context;
    GString *output = consumer->output;
    char buffer[64 << 10];
    ssize_t count = read(fd, buffer, sizeof buffer);
    g_string_append_len(output, buffer, MAX(0, count));
    consumer->output_size += (size_t)MAX(0, count);
    if (output->len > OUTPUT_SIZE_MAX)
        g_string_erase(output, 0, (gssize)(output->len - OUTPUT_SIZE_MAX));
}

struct consumer *consumer_new(struct handout *handout, GArray *trace, GError **error)
{
    int fds[2];
    if (!g_unix_open_pipe(fds, FD_CLOEXEC, error))
        return NULL;
    evutil_make_socket_nonblocking(fds[0]);
    struct consumer *consumer = g_new(struct consumer, 1);
    *consumer = (struct consumer){
        handout,
        trace,
        .output_fds = { fds[0], fds[1] },
        .readable =
            event_new(handout->exam->loop->base, fds[0], EV_READ | EV_PERSIST, on_output, consumer),
        .output = g_string_new(NULL),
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
    struct loop view = uninterrupted(consumer->handout->exam->loop);
    if (kill(-consumer->group, SIGKILL) == 0) {
        process_stop(&consumer->process, &view, SIGKILL);
        loop_poll(&view, group_has_gone, &consumer->group, deadline_in(SECONDS(10)));
    }
    consumer->group = 0;
    if (!consumer->handout->exam->settings->kill)
        kill_marked_processes(MARK, handout_get(consumer->handout, "trial"));
}

static GBytes *run_kill_hook(struct consumer *consumer, int signal_number, GError **error)
{
    handout_set(consumer->handout, "signal", signal_number == SIGKILL ? "KILL" : "TERM");
    return hook_run(consumer->handout, "kill", true, error);
}

void consumer_free(struct consumer *consumer)
{
    if (!consumer)
        return;
    if (consumer->starts)
        g_bytes_unref(run_kill_hook(consumer, SIGKILL, NULL));
    if (consumer->group)
        end_group(consumer);
    event_free(consumer->readable);
    close(consumer->output_fds[0]);
    close(consumer->output_fds[1]);
    g_string_free(consumer->output, true);
    g_free(consumer);
}

bool consumer_start(struct consumer *consumer, int stdout_fd, GError **error)
{
    const struct handout *handout = consumer->handout;
    g_auto(GStrv) arguments = handout_arguments(handout);
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv(handout->environment), MARK,
                                                 handout_get(handout, "trial"), true);
    const struct launch launch = {
        .arguments = (const char *const *)arguments,
        .environment = environment,
        .directory = handout->exam->settings->directory,
        .stdout_fd = stdout_fd >= 0 ? stdout_fd : consumer->output_fds[1],
        .stderr_fd = consumer->output_fds[1],
        .orphan_signal = SIGKILL,
    };
    g_autoptr(GError) cause = NULL;
    if (!process_start(&consumer->process, &launch, &cause))
        return no_verdict(error, "the consumer cannot be started: %s", cause->message);
    consumer->group = consumer->process.pid;
    consumer->end_is_ours = consumer->is_stopping = false;
    consumer->starts++;
    return true;
}

bool consumer_is_down(void *context)
{
    struct consumer *consumer = context;
    if (!consumer->group || !process_has_exited(&consumer->process))
        return !consumer->group;
    /* A shell dies of SIGTERM at once, while the program that it started shuts down. */
    if (consumer->is_stopping && !group_has_gone(&consumer->group))
        return false;
    end_group(consumer);
    if (!consumer->end_is_ours) {
        consumer->exits++;
        consumer->last_status = consumer->process.wait_status;
        g_autofree char *how = describe_wait_status(consumer->last_status);
        trace_add(consumer->trace, DEED_CONSUMER, 0, "The consumer %s.", how);
    }
    return true;
}

pid_t consumer_own_group(const struct consumer *consumer)
{
    return consumer->handout->exam->settings->kill ? 0 : consumer->group;
}

void consumer_freeze(const struct consumer *consumer)
{
    if (consumer_own_group(consumer))
        kill(-consumer->group, SIGSTOP);
}

bool consumer_signal(struct consumer *consumer, int signal_number, GError **error)
{
    consumer->end_is_ours = true;
    consumer->is_stopping = signal_number == SIGTERM && consumer_own_group(consumer);
    if (consumer_own_group(consumer)) {
        kill(-consumer->group, signal_number);
        kill(-consumer->group, SIGCONT);
    }
    g_autoptr(GBytes) output = run_kill_hook(consumer, signal_number, error);
    return output != NULL;
}

void consumer_append_output(struct consumer *consumer, GString *out)
{
    on_output(consumer->output_fds[0], EV_READ, consumer);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < consumer->output->len; i++) {
        if (consumer->output->str[i] && consumer->output->str[i] != '\r')
            g_string_append_c(text, consumer->output->str[i]);
    }
    handout_hide_password(consumer->handout, text);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", 0);
    guint count = g_strv_length(lines);
    /* The first line of a full buffer is a fragment, which may end a password. */
    guint first = MAX(count - MIN(count, SHOWN_LINES_MAX),
                      (guint)(count > 1 && consumer->output->len == OUTPUT_SIZE_MAX));
    g_string_append(out, count ? "The consumer's last output:\n" : "");
    for (guint i = first; i < count; i++) {
        append_shortened(g_string_append(out, "  | "), lines[i], SHOWN_LINE_SIZE_MAX);
        g_string_append_c(out, '\n');
    }
}
