/* ending.h: signals by name, and the `exits:` claim about how a program ends. */
#pragma once

#include "harness/verbs/verb.h"

/* Takes "TERM", "SIGTERM" or "term". Returns 0 for an unknown name. */
int find_signal(const char *name);

bool check_signal(const char *text, GError **error);
bool check_ending(const char *text, GError **error);
bool check_environment_name(const char *text, GError **error);

/* Waits for the program's end, and compares it with `claim`: a code, a signal's name or "any". */
bool await_ending(struct program *program, const char *claim, const struct step *step,
                  GError **error);
