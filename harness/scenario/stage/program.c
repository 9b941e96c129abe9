#include "harness/scenario/stage/program.h"

#include "harness/clients/login.h"
#include "harness/scenario/stage/stage.h"
#include "harness/system/files.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The server's own tools come first, since pg_waldump and its kin are rarely on the PATH. */
static char *search_path(const struct stage *stage)
{
    const char *inherited = g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin";
    const char *bin = stage->source->bin;
    return bin ? g_strconcat(bin, ":", inherited, NULL) : g_strdup(inherited);
}

char *program_find(const struct stage *stage, const char *name)
{
    if (strchr(name, '/'))
        return g_find_program_in_path(name);
    g_autofree char *path = search_path(stage);
    g_auto(GStrv) folders = g_strsplit(path, ":", 0);
    char *found = NULL;
    for (char **folder = folders; *folder && !found; folder++) {
        g_autofree char *candidate = g_build_filename(**folder ? *folder : ".", name, NULL);
        found = g_find_program_in_path(candidate);
    }
    return found;
}

static char **build_environment(const struct stage *stage, const struct program_plan *plan,
                                const struct login *login, const char *state)
{
    g_autofree char *port = g_strdup_printf("%u", login->port);
    g_autofree char *dsn = login_uri(login, "");
    g_autofree char *path = search_path(stage);
    g_autofree char *file = g_canonicalize_filename(plan->step->path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    char **environment = environment_with((const char *[]){
        "PGHOST", login->host, "PGPORT", port, "PGUSER", login->user, "PGPASSWORD",
        login->password ? login->password : "", "PGDATABASE", login->database, "PATH", path,
        "WALFAULT_DSN", dsn, "WALFAULT_STATE_DIR", state, "WALFAULT_SCENARIO_DIR", folder, NULL });
    for (guint i = 0; i < node_count(plan->variables); i++)
        environment = g_environ_setenv(environment, node_key(plan->variables, i)->text,
                                       node_item(plan->variables, i)->text, true);
    return environment;
}

/* Whether the text runs one program, and nothing of the shell's own. */
static bool is_simple_command(const struct stage *stage, const char *text)
{
    if (!g_regex_match_simple("^[^\\s=<>]+([ \\t]([^;&|()`\\n]|(?<=>)&)*)?\\s*$", text, G_REGEX_RAW,
                              0))
        return false;
    g_autofree char *first = g_strndup(text, strcspn(text, " \t\n"));
    g_autofree char *path = program_find(stage, first);
    return path || (strchr(first, '/') && !strpbrk(first, ";&|()`"));
}

static char **build_arguments(const struct program *program, const struct stage *stage,
                              const struct node *command, GError **error)
{
    if (command->kind == NODE_SCALAR) {
        g_autofree char *text =
            g_strconcat(program->replaces_shell ? "exec " : "", command->text, NULL);
        return g_strdupv((char *[]){ "/bin/sh", "-c", text, NULL });
    }
    char *path = program_find(stage, node_item(command, 0)->text);
    if (!path) {
        set_error(error, STATUS_NO_VERDICT, "cannot find a program \"%s\" that may be run",
                  node_item(command, 0)->text);
        return NULL;
    }
    char **arguments = g_new0(char *, node_count(command) + 1);
    arguments[0] = path;
    for (guint i = 1; i < node_count(command); i++)
        arguments[i] = g_strdup(node_item(command, i)->text);
    return arguments;
}

static bool open_logs(struct program *program, struct stage *stage, bool apart, GError **error)
{
    g_autofree char *stem =
        g_strdup_printf("%s/%u-%.60s", stage->directory, ++stage->programs_started, program->name);
    g_autofree char *output = g_strconcat(stem, ".log", NULL);
    g_autofree char *errors = g_strconcat(stem, "-stderr.log", NULL);
    return (program->output || (program->output = log_file_new(output, error))) &&
           (!apart || (program->errors = log_file_new(errors, error)));
}

static bool launch(struct program *program, struct stage *stage, const struct program_plan *plan,
                   GError **error)
{
    struct server *server = stage_server(stage, plan->server);
    const struct entrance *entrance = stage_entrance(stage, server, error);
    g_autofree char *state = g_build_filename(stage->directory, "program.state", NULL);
    if (!entrance || !open_logs(program, stage, plan->keeps_errors_apart, error) ||
        (access(state, F_OK) != 0 && !make_private_directory(state, NULL, error)))
        return false;
    struct login login = server_login(server);
    login.host = stage->source->proxy_host;
    login.port = entrance->port;
    g_auto(GStrv) environment = build_environment(stage, plan, &login, state);
    g_auto(GStrv) arguments = build_arguments(program, stage, plan->command, error);
    const struct launch launch = {
        .arguments = (const char *const *)arguments,
        .environment = environment,
        .stdout_fd = program->output->fd,
        .stderr_fd = (program->errors ? program->errors : program->output)->fd,
        .orphan_signal = SIGKILL,
    };
    log_file_guard(program->output, stage->loop, &program->process.pid);
    if (program->errors)
        log_file_guard(program->errors, stage->loop, &program->process.pid);
    return arguments && process_start(&program->process, &launch, error);
}

struct program *program_start(struct stage *stage, const struct program_plan *plan, GError **error)
{
    g_autoptr(Program) program = g_new(struct program, 1);
    *program = (struct program){ g_strdup(plan->name), plan->step, .loop = stage->loop,
                                 .output = plan->output,
                                 .replaces_shell = plan->gets_signals &&
                                                   plan->command->kind == NODE_SCALAR &&
                                                   is_simple_command(stage, plan->command->text) };
    return launch(program, stage, plan, error) ? g_steal_pointer(&program) : NULL;
}

void program_free(struct program *program)
{
    if (!program)
        return;
    program_signal(program, SIGKILL);
    process_stop(&program->process, program->loop, SIGKILL);
    log_file_free(program->output);
    log_file_free(program->errors);
    g_free(program->name);
    g_free(program);
}

static void complete_last_line(const struct log_file *log)
{
    FILE *file = log ? fopen(log->path, "a+e") : NULL;
    if (!file)
        return;
    if (fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n' && fseek(file, 0, SEEK_END) == 0)
        fputc('\n', file);
    fclose(file);
}

bool program_has_ended(void *context)
{
    struct program *program = context;
    siginfo_t end = { 0 };
    if (program->ended ||
        waitid(P_PID, (id_t)program->process.pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        end.si_pid == 0)
        return program->ended;
    program->ended = true;
    program->wait_status =
        end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0) : W_EXITCODE(0, end.si_status);
    complete_last_line(program->output);
    complete_last_line(program->errors);
    return true;
}

void program_signal(const struct program *program, int signal_number)
{
    if (program->process.pid > 0)
        kill(-program->process.pid, signal_number);
}

void program_append_output(const struct program *program, GString *out)
{
    g_autofree char *title = g_strconcat("output of ", program->name, NULL);
    log_file_append_section(program->output, program->errors ? "stdout" : title, out);
    if (program->errors)
        log_file_append_section(program->errors, "stderr", out);
}
