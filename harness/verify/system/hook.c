#include "harness/verify/system/hook.h"

#include "base/terminal.h"
#include "harness/system/log_file.h"
#include "harness/verify/model/settings/placeholders.h"

#include <signal.h>
#include <unistd.h>

enum { HOOK_SECONDS_UNTOLD = 15, HOOK_SECONDS_MAX = 300 };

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
    struct loop calm = uninterrupted(context->loop);
    struct loop *loop = regardless ? &calm : context->loop;
    int64_t deadline_us = deadline_in(SECONDS(HOOK_SECONDS_MAX));
    consumer_env_set_hook(env, process.pid);
    if (!loop_wait(loop, process_has_exited, &process, deadline_in(SECONDS(HOOK_SECONDS_UNTOLD))) &&
        !loop->interrupted_by)
        print_note("Still waiting for the %s hook: %s", option, given->texts[0]);
    g_autofree char *how = process_await(&process, loop, deadline_us, SIGKILL);
    consumer_env_set_hook(env, 0);
    if (!how)
        return read_output(out, error);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "`%s` %s\n", given->texts[0], how);
    log_file_append_section(err, "its stderr", message);
    consumer_env_hide_password(env, message);
    settings_set_error(context->settings, option, error, "%s", g_strchomp(message->str));
    return NULL;
}
