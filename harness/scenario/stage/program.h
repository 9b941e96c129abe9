/* program.h: an outside program that a step has started.
 *
 * - It finds a server, through the proxy, in PGHOST and its kin and in WALFAULT_DSN.
 * - It leads a process group, which gets every signal and is killed when the program is freed.
 * - It is not reaped before then, so the group's number cannot pass to a stranger. */
#pragma once

#include "harness/system/log_file.h"
#include "harness/system/processes/process.h"
#include "harness/yaml/node.h"

struct stage;

struct program {
    char *name;
    const struct node *step; /* that started it */
    struct loop *loop;
    struct process process;
    struct log_file *output;
    struct log_file *errors; /* NULL if they go to `output` */
    bool replaces_shell;     /* which would die of a signal at once, whatever the program does */
    bool ended;
    int wait_status;
    int end_signal;    /* the last one that a step sent, which may end it */
    bool end_expected; /* a step has dealt with its end */
};

struct program_plan {
    const char *name;
    const struct node *step;
    const struct node *command;   /* text for the shell, or a list of arguments */
    const struct node *variables; /* a map, or NULL */
    const char *server;           /* NULL for the publisher */
    struct log_file *output;      /* to go on with, which the program takes over; or NULL */
    bool keeps_errors_apart;
    bool gets_signals;
};

struct program *program_start(struct stage *stage, const struct program_plan *plan, GError **error);
void program_free(struct program *program);

typedef struct program Program;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* A condition. Once it holds, the program's last line is complete, even if it had no line end. */
bool program_has_ended(void *program);

void program_signal(const struct program *program, int signal_number);

/* Appends the last lines that it has printed. */
void program_append_output(const struct program *program, GString *out);

/* Returns the path under which a step would find a program, or NULL. */
char *program_find(const struct stage *stage, const char *name);
