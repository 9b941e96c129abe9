/* handout.h: what the consumer and the user's hooks are told about one trial: the values of the
 * placeholders, the same as environment variables, and the filled-in template. */
#pragma once

#include "harness/clients/login.h"
#include "harness/system/processes/process.h"
#include "harness/verify/trial/exam.h"

struct handout {
    const struct exam *exam;
    const char *directory;
    GHashTable *values;
    char **environment;
};

/* Refuses placeholders that are misspelt, or that these settings give no value. */
bool handout_check(const struct settings *settings, const char *template_text, GError **error);

struct handout *handout_new(const struct exam *exam, const char *directory);
void handout_free(struct handout *handout);

/* A NULL value leaves it unset. */
void handout_set(struct handout *handout, const char *name, const char *value);
const char *handout_get(const struct handout *handout, const char *name);

/* Sets {dsn} and all its pieces. */
void handout_set_login(struct handout *handout, const struct login *login);

/* Makes the state folder, and writes the template. Call it once every value is set. */
bool handout_finish(struct handout *handout, GError **error);

/* Returns the consumer's program and arguments. */
char **handout_arguments(const struct handout *handout);

void handout_hide_password(const struct handout *handout, GString *text);
