#include "harness/system/processes/process.h"

#include "base/linux.h"
#include "harness/system/processes/strays.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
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
    if (setup->launch->exec)
        setup->launch->exec(setup->launch);
}

char **environment_with(const char *const *variables)
{
    char **environment = g_get_environ();
    for (; *variables; variables += 2)
        environment = g_environ_setenv(environment, variables[0], variables[1], true);
    return environment;
}

static void close_signal_fd(struct process *process)
{
    if (process->signal_fd)
        close(process->signal_fd);
    process->signal_fd = 0;
}

bool process_start(struct process *process, const struct launch *launch, GError **error)
{
    struct child_setup setup = { launch, getpid() };
    *process = (struct process){ 0 };
    int fds[2] = { 0, -1 };
    if (launch->reads_signals && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
        return no_verdict(error, "cannot start %s: %s", launch->arguments[0], g_strerror(errno));
    process->signal_fd = fds[0];
    bool started = g_spawn_async_with_pipes_and_fds(
        launch->directory, launch->arguments, (const char *const *)launch->environment,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, set_up_child, &setup, fds[1],
        launch->stdout_fd, launch->stderr_fd, NULL, NULL, 0, &process->pid, NULL, NULL, NULL,
        error);
    if (fds[1] >= 0)
        close(fds[1]);
    if (started)
        claim_child(process->pid);
    else
        close_signal_fd(process);
    return started;
}

bool process_has_exited(void *context)
{
    struct process *process = context;
    if (process->pid && waitpid(process->pid, &process->wait_status, WNOHANG) != 0) {
        disclaim_child(process->pid);
        process->pid = 0;
        close_signal_fd(process);
    }
    return process->pid == 0;
}

void process_signal(const struct process *process, int signal_number)
{
    if (process->signal_fd)
        dprintf(process->signal_fd, "%d\n", signal_number);
    else if (process->pid)
        kill(process->pid, signal_number);
}

void process_stop(struct process *process, struct loop *loop, int signal_number)
{
    process_signal(process, signal_number);
    if (loop_wait_regardless(loop, process_has_exited, process, deadline_in(SECONDS(10))))
        return;
    kill(-process->pid, SIGKILL);
    kill(process->pid, SIGKILL);
    loop_wait_regardless(loop, process_has_exited, process, NEVER);
}

char *describe_wait_status(int wait_status)
{
    if (WIFEXITED(wait_status))
        return g_strdup_printf("exited with code %d", WEXITSTATUS(wait_status));
    return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(wait_status),
                           g_strsignal(WTERMSIG(wait_status)));
}

char *process_await(struct process *process, struct loop *loop, int64_t deadline_us,
                    int signal_number)
{
    bool ended = loop_wait(loop, process_has_exited, process, deadline_us);
    if (!ended && signal_number == SIGKILL)
        kill(-process->pid, SIGKILL);
    process_stop(process, loop, signal_number);
    if (!ended)
        return g_strdup("did not finish in time");
    return process->wait_status ? describe_wait_status(process->wait_status) : NULL;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static char *read_back(FILE *file)
{
    GString *text = g_string_new(NULL);
    char buffer[4096];
    rewind(file);
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, file)) > 0;)
        g_string_append_len(text, buffer, (gssize)size);
    return g_strchug(g_strchomp(g_string_free(text, false)));
}

char *process_output(struct loop *loop, const char *const *arguments, int64_t deadline_us,
                     GError **error)
{
    g_autoptr(FILE) out = tmpfile();
    g_autoptr(FILE) err = out ? tmpfile() : NULL;
    if (!err) {
        set_error(error, STATUS_NO_VERDICT, "cannot run %s: %s", arguments[0], g_strerror(errno));
        return NULL;
    }
    const struct launch launch = { arguments, .stdout_fd = fileno(out), .stderr_fd = fileno(err),
                                   .orphan_signal = SIGKILL };
    struct process process;
    if (!process_start(&process, &launch, error))
        return NULL;
    g_autofree char *how = process_await(&process, loop, deadline_us, SIGKILL);
    if (!how)
        return read_back(out);
    g_autofree char *complaint = read_back(err);
    set_error(error, STATUS_NO_VERDICT, "%s %s %s%s%s", arguments[0],
              arguments[1] ? arguments[1] : "", how, *complaint ? ": " : "", complaint);
    return NULL;
}
