/* consumer_env.h: what the consumer and the user's hooks are told about one trial: the values of
 * the placeholders, the same as environment variables, and the filled-in template. */
#pragma once

#include "harness/clients/login.h"
#include "harness/system/processes/process.h"
#include "harness/verify/system/context.h"

struct consumer_env {
    const struct trial_context *context;
    const char *directory;
    GHashTable *values;
    char **environment;
    pid_t hook_group; /* of the hook that is running, or 0 */
};

/* Refuses placeholders that are misspelt, or that these settings give no value. */
bool consumer_env_check(const struct settings *settings, const char *template_text, GError **error);

struct consumer_env *consumer_env_new(const struct trial_context *context, const char *directory);
void consumer_env_free(struct consumer_env *env);

/* A NULL value leaves it unset. */
void consumer_env_set(struct consumer_env *env, const char *name, const char *value);
const char *consumer_env_get(const struct consumer_env *env, const char *name);

/* Sets {dsn} and all its pieces. */
void consumer_env_set_login(struct consumer_env *env, const struct login *login);

void consumer_env_set_hook(struct consumer_env *env, pid_t group);

/* Makes the state folder, and writes the template. Call it once every value is set. */
bool consumer_env_finish(struct consumer_env *env, GError **error);

/* Returns the consumer's program and arguments. */
char **consumer_env_arguments(const struct consumer_env *env);
