#include "harness/verbs/support/ending.h"

#include <signal.h>
#include <sys/wait.h>

enum { EXIT_CODE_MAX = 255 };

static const struct {
    const char *name;
    int number;
} signals[] = {
    { "TERM", SIGTERM }, { "KILL", SIGKILL }, { "INT", SIGINT },   { "HUP", SIGHUP },
    { "QUIT", SIGQUIT }, { "STOP", SIGSTOP }, { "CONT", SIGCONT }, { "USR1", SIGUSR1 },
    { "USR2", SIGUSR2 }, { "PIPE", SIGPIPE }, { "ABRT", SIGABRT }, { "SEGV", SIGSEGV },
};

static const char *without_prefix(const char *name)
{
    return g_ascii_strncasecmp(name, "SIG", 3) == 0 ? name + 3 : name;
}

int find_signal(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (g_ascii_strcasecmp(signals[i].name, without_prefix(name)) == 0)
            return signals[i].number;
    }
    return 0;
}

bool check_signal(const char *text, GError **error)
{
    const char *names[G_N_ELEMENTS(signals) + 1] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        names[i] = signals[i].name;
    return check_choice("signal", without_prefix(text), names, error);
}

bool check_ending(const char *text, GError **error)
{
    uint64_t code = 0;
    return (parse_count(text, &code) && code <= EXIT_CODE_MAX) || find_signal(text) ||
           g_ascii_strcasecmp(text, "any") == 0 ||
           bad_input(error, "expected an exit code, a signal such as KILL, or any, not \"%s\"",
                     text);
}

bool check_environment_name(const char *text, GError **error)
{
    return (*text && !strchr(text, '=')) ||
           bad_input(error, "\"%s\" cannot be a variable's name; write NAME: VALUE", text);
}

bool await_ending(struct program *program, const char *claim, const struct step *step,
                  GError **error)
{
    uint64_t code = 0;
    bool is_any = !parse_count(claim, &code) && !find_signal(claim);
    int wanted = W_EXITCODE((int)code, find_signal(claim));
    program->end_expected = true;
    bool ended = loop_wait(program->loop, program_has_ended, program, step->deadline_us);
    /* A shell reports a signal so. */
    bool is_as_in_shell = program->replaces_shell && WIFSIGNALED(program->wait_status) &&
                          code == 128U + WTERMSIG(program->wait_status);
    if (ended && (is_any || program->wait_status == wanted || is_as_in_shell))
        return true;
    g_autofree char *how = is_any ? g_strdup("ended") : describe_wait_status(wanted);
    g_autofree char *expected = g_strconcat("it ", how, NULL);
    g_autofree char *actual = ended ? describe_wait_status(program->wait_status)
                                    : g_strconcat("is still running after ", WITHIN(step), NULL);
    g_autofree char *got = g_strconcat("it ", actual, NULL);
    return mismatch(error, expected, got);
}
