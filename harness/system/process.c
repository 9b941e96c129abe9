#include "harness/system/process.h"

#include "base/linux.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_START = 126 };

struct child_setup {
    const struct launch *launch;
    pid_t parent;
};

static void set_up_child(void *context)
{
    const struct child_setup *setup = context;
    setsid();
    for (int signal_number = 1; signal_number < SIGSYS; signal_number++)
        signal(signal_number, SIG_DFL);
    if (setup->launch->account && !account_assume(setup->launch->account))
        _exit(EXIT_CANNOT_START);
    signal_on_parent_death(setup->parent, setup->launch->orphan_signal);
}

bool process_start(struct process *process, const struct launch *launch, GError **error)
{
    struct child_setup setup = { launch, getpid() };
    *process = (struct process){ 0 };
    return g_spawn_async_with_pipes_and_fds(
        launch->directory, launch->arguments, (const char *const *)launch->environment,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, set_up_child, &setup, -1,
        launch->stdout_fd, launch->stderr_fd, NULL, NULL, 0, &process->pid, NULL, NULL, NULL,
        error);
}

bool process_has_exited(void *context)
{
    struct process *process = context;
    if (process->pid && waitpid(process->pid, &process->wait_status, WNOHANG) != 0)
        process->pid = 0;
    return process->pid == 0;
}

void process_signal(const struct process *process, int signal_number)
{
    if (process->pid)
        kill(process->pid, signal_number);
}

void process_stop(struct process *process, struct loop *loop, int signal_number)
{
    process_signal(process, signal_number);
    if (loop_wait_regardless(loop, process_has_exited, process, deadline_in(SECONDS(10))))
        return;
    kill(-process->pid, SIGKILL);
    process_signal(process, SIGKILL);
    loop_wait_regardless(loop, process_has_exited, process, NEVER);
}

char *describe_wait_status(int wait_status)
{
    if (WIFEXITED(wait_status))
        return g_strdup_printf("exited with code %d", WEXITSTATUS(wait_status));
    return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(wait_status),
                           g_strsignal(WTERMSIG(wait_status)));
}
