#include "cli/witness_options.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool is_stdout(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool witness_options_check(struct witness_options *options, const char *log, GError **error)
{
    if (options->capture && g_strcmp0(options->capture, log) == 0)
        return bad_input(error, "--capture and --log cannot both write to %s", log);
    if (options->capture && is_stdout(options->capture) && isatty(STDOUT_FILENO))
        return bad_input(error, "--capture: stdout is a terminal; name a file, or pipe it on");
    options->setup.audits = options->audit;
    options->setup.diagnoses = options->diagnose;
    options->setup.recording = options->capture ? recording_new() : NULL;
    return audit_parse_options(options->audit || options->diagnose, options->sender_timeout,
                               &options->setup.sender_timeout_us, error);
}

/* A capture holds the rows of tables, so it is for its owner alone. */
bool witness_options_open(const struct witness_options *options, GError **error)
{
    const char *path = options->capture;
    if (!path)
        return true;
    int fd = is_stdout(path) ? dup(STDOUT_FILENO)
                             : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return bad_input(error, "--capture: cannot open %s: %s", path, g_strerror(errno));
    struct recording *recording = options->setup.recording;
    recording_start(recording, fd);
    return !recording->failure || no_verdict(error, "--capture: cannot write %s: %s", path,
                                             g_strerror(recording->failure));
}

bool witness_options_failed(const struct witness_options *options)
{
    return options->setup.recording && options->setup.recording->failure;
}

void witness_options_clear(struct witness_options *options)
{
    g_free(options->capture);
    g_free(options->sender_timeout);
    recording_free(options->setup.recording);
}
