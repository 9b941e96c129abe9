#include "base/suggest.h"
#include "cli/command.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(char **arguments);
    const char *summary;
} commands[] = {
    { "verify", command_verify, "prove that a consumer loses and repeats nothing, or show where" },
    { "run", command_run, "run fault scenarios against real PostgreSQL servers" },
    { "proxy", command_proxy, "relay connections to a server, and drop, delay or change messages" },
    { "decode", command_decode, "print the events in a replication slot or a packet capture" },
};

static void print_help(FILE *out)
{
    fputs("walfault tests what sits on either end of PostgreSQL logical replication.\n\n"
          "Usage: walfault COMMAND [OPTION]...\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs("\nwalfault COMMAND --help lists a command's options, with examples.\n"
          "Exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 no verdict.\n",
          out);
}

static int run_command(char **arguments)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(arguments[0], commands[i].name) == 0)
            return commands[i].run(arguments);
        g_ptr_array_add(names, (char *)commands[i].name);
    }
    g_autofree char *message = unknown_word_message("command", arguments[0], names);
    g_autoptr(GError) error = NULL;
    set_error(&error, STATUS_BAD_INPUT, "%s", message);
    return report_error(error);
}

/* Else a file or socket would get the number, and with it our output. Writes still fail. */
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
    }
}

int main(int count, char **arguments)
{
    /* Text is UTF-8 throughout, and GLib's help and messages should be too. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A closed pipe, or a file at its limit, is reported by the write that finds it. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    occupy_closed_streams();

    if (count < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    if (g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, arguments[1])) {
        print_help(stdout);
        return finish_output(STATUS_PASSED);
    }
    if (strcmp(arguments[1], "--version") == 0) {
        puts("walfault " WALFAULT_VERSION);
        return finish_output(STATUS_PASSED);
    }
    return run_command(arguments + 1);
}
