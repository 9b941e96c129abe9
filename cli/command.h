/* command.h: the commands, and what they share. Each returns the program's exit code. */
#pragma once

#include "harness/servers/source.h"

int command_decode(char **arguments);
int command_proxy(char **arguments);
int command_run(char **arguments);
int command_verify(char **arguments);

struct usage {
    const char *command;
    const char *operands;
    const char *summary;
    const char *examples;
    const GOptionEntry *options;
    void *context; /* for the options that have a callback */
    /* If it is set, --pg, --docker, --publisher and --subscriber are taken too, and checked. */
    struct source_request *servers;
};

/* Takes the options out of `*arguments`, which then holds the command's name and its operands.
 * Prints the help and exits if it was asked for. */
bool parse_options(const struct usage *usage, char ***arguments, GError **error);

/* Reads the value of a numeric option, if it was given. */
bool parse_number_option(const char *name, const char *text, guint64 min, guint64 max,
                         guint64 *number, GError **error);

/* Flushes stdout. Returns `status`, or a worse one, with a message, if any output was lost. */
int finish_output(enum status status);

/* Prints `error` to stderr, and returns its status. */
int report_error(const GError *error);
