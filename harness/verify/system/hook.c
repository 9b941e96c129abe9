#include "harness/verify/system/hook.h"

#include "base/secrets.h"
#include "base/terminal.h"
#include "harness/system/log_file.h"
#include "harness/verify/model/settings/placeholders.h"

#include <signal.h>
#include <unistd.h>

enum { HOOK_SECONDS_UNTOLD = 15, HOOK_SECONDS_MAX = 300, INTERRUPTED_US_UNTOLD = 500000 };

/* What an earlier hook has left running may still write to that hook's files. */
static struct log_file *new_hook_file(const struct consumer_env *env, const char *name,
                                      GError **error)
{
    g_autofree char *path = g_build_filename(env->directory, name, NULL);
    unlink(path);
    return log_file_new(path, error);
}

static GBytes *read_output(const struct log_file *log, GError **error)
{
    char *text = NULL;
    gsize size = 0;
    return g_file_get_contents(log->path, &text, &size, error) ? g_bytes_new_take(text, size)
                                                               : NULL;
}

struct hook_wait {
    const struct loop *loop;
    struct process *process;
    enum haste ends_at;
};

static bool is_over(void *context)
{
    const struct hook_wait *wait = context;
    return process_has_exited(wait->process) || wait->loop->haste >= wait->ends_at;
}

/* Returns whether it ended before the deadline. The user's haste ends the wait too. */
static bool wait_until_haste(struct loop *loop, struct process *process, enum haste ends_at,
                             int64_t deadline_us)
{
    loop_wait_regardless(loop, is_over, &(struct hook_wait){ loop, process, ends_at }, deadline_us);
    return process_has_exited(process);
}

/* A hook that cleans up outlasts one interruption, but not two. */
static void sit_out(struct loop *loop, struct process *process, const char *title,
                    int64_t deadline_us)
{
    if (wait_until_haste(loop, process, HASTE_ASKED, deadline_in(SECONDS(HOOK_SECONDS_UNTOLD))))
        return;
    if (!loop->haste)
        print_note("Still waiting for %s", title);
    if (wait_until_haste(loop, process, HASTE_ASKED, deadline_us) || !loop->haste ||
        wait_until_haste(loop, process, HASTE_INSISTED, deadline_in(INTERRUPTED_US_UNTOLD)))
        return;
    if (loop->haste == HASTE_ASKED)
        print_note("Interrupted. Press Ctrl-C again to stop waiting for %s", title);
    wait_until_haste(loop, process, HASTE_INSISTED, deadline_us);
}

/* Returns how it failed, or NULL. */
static char *await_hook(struct loop *loop, struct process *process, const char *title,
                        bool regardless)
{
    int64_t deadline_us = deadline_in(SECONDS(HOOK_SECONDS_MAX));
    if (regardless)
        sit_out(loop, process, title, deadline_us);
    else if (!loop_wait(loop, process_has_exited, process,
                        deadline_in(SECONDS(HOOK_SECONDS_UNTOLD))) &&
             !loop->interrupted_by)
        print_note("Still waiting for %s", title);
    struct loop calm = uninterrupted(loop);
    return process_await(process, regardless ? &calm : loop, regardless ? 0 : deadline_us, SIGKILL);
}

GBytes *hook_run(struct consumer_env *env, const char *option, bool regardless, GError **error)
{
    const struct trial_context *context = env->context;
    const struct given *given = settings_given(context->settings, option);
    if (!given)
        return g_bytes_new(NULL, 0);
    g_autofree char *command = placeholders_fill_for_shell(given->texts[0], env->values);
    g_autoptr(LogFile) out = new_hook_file(env, "hook.out", error);
    g_autoptr(LogFile) err = out ? new_hook_file(env, "hook.err", error) : NULL;
    if (!err)
        return NULL;
    const struct launch launch = { (const char *[]){ "/bin/sh", "-c", command, NULL },
                                   env->environment,
                                   context->settings->directory,
                                   .stdout_fd = out->fd,
                                   .stderr_fd = err->fd,
                                   .orphan_signal = SIGKILL };
    struct process process;
    if (!process_start(&process, &launch, error))
        return NULL;
    g_autoptr(GString) title = g_string_new(NULL);
    g_string_printf(title, "the %s hook: %s", option, given->texts[0]);
    secrets_hide(title);
    consumer_env_set_hook(env, process.pid);
    g_autofree char *how = await_hook(context->loop, &process, title->str, regardless);
    consumer_env_set_hook(env, 0);
    if (!how)
        return read_output(out, error);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "`%s` %s\n", given->texts[0], how);
    log_file_append_section(err, "its stderr", message);
    secrets_hide(message);
    settings_set_error(context->settings, option, error, "%s", g_strchomp(message->str));
    return NULL;
}
