#include "harness/verify/system/consumer.h"

#include "base/linux.h"
#include "harness/system/processes/strays.h"
#include "harness/verify/system/hook.h"

#include <signal.h>

/* By this, its children are found even if they have left its group. */
#define MARK "WALFAULT_CONSUMER_OF"

struct consumer *consumer_new(struct consumer_env *env, struct recorder *recorder,
                              struct file_calls *files, GError **error)
{
    struct consumer_output *output = consumer_output_new(env->context->loop, recorder, error);
    if (!output)
        return NULL;
    struct consumer *consumer = g_new(struct consumer, 1);
    *consumer = (struct consumer){
        .env = env,
        .recorder = recorder,
        .files = files,
        .output = output,
        .may_start = true,
    };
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
    consumer_output_read(consumer->output);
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
    char *log = consumer_output_finish(consumer->output);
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
        .stdout_fd = stdout_fd >= 0 ? stdout_fd : consumer->output->write_fd,
        .stderr_fd = consumer->output->write_fd,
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
