#include "harness/verify/system/consumer_env.h"

#include "base/text.h"
#include "harness/system/files.h"
#include "harness/verify/model/settings/placeholders.h"

#include <unistd.h>

static const struct {
    const char *name;
    const char *variable; /* may be NULL */
    const char *needs;    /* the option without which it has no value, or NULL */
} known[] = {
    { "dsn", .variable = "WALFAULT_DSN" },
    { "host", .variable = "PGHOST" },
    { "port", .variable = "PGPORT" },
    { "user", .variable = "PGUSER" },
    { "password", .variable = "PGPASSWORD" },
    { "database", .variable = "PGDATABASE" },
    { .name = "jdbc_url" },
    { "publisher_dsn", .variable = "WALFAULT_PUBLISHER_DSN" },
    { "slot", .variable = "WALFAULT_SLOT" },
    { "publication", .variable = "WALFAULT_PUBLICATION" },
    { "sink", .variable = "WALFAULT_SINK" },
    { "trial", .variable = "WALFAULT_TRIAL" },
    { "state_dir", .variable = "WALFAULT_STATE_DIR" },
    { "config", "WALFAULT_CONFIG", "template" },
    { "sink_address", "WALFAULT_SINK_ADDRESS", "sink-upstream" },
    { "root_cert", "PGSSLROOTCERT", "require-tls" },
    { "signal", .needs = "kill" },
};

static bool check_text(const struct settings *settings, const char *text, bool checks_spelling,
                       unsigned *line, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_ptr_array_add(names, (char *)known[i].name);
        if (known[i].needs && !settings_given(settings, known[i].needs) &&
            (*line = placeholder_line(text, known[i].name)))
            return bad_input(error, "{%s} has a value only with --%s", known[i].name,
                             known[i].needs);
    }
    return !checks_spelling || placeholders_check_spelling(text, names, line, error);
}

bool consumer_env_check(const struct settings *settings, const char *template_text, GError **error)
{
    static const char *const commands[] = { "consumer", "setup", "teardown", "kill", "sink-read" };
    unsigned line = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const struct given *given = settings_given(settings, commands[i]);
        /* The consumer's arguments may be a program's text, with braces of its own. */
        for (guint j = 0; given && given->texts[j]; j++) {
            if (!check_text(settings, given->texts[j], i > 0, &line, error))
                return settings_locate(settings, commands[i], error);
        }
    }
    if (!template_text || check_text(settings, template_text, true, &line, error))
        return true;
    g_prefix_error(error, "%s:%u: ", settings->template, line);
    return false;
}

struct consumer_env *consumer_env_new(const struct trial_context *context, const char *directory)
{
    struct consumer_env *env = g_new(struct consumer_env, 1);
    *env = (struct consumer_env){ context, directory,
                                  g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                                  .environment = g_get_environ() };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        consumer_env_set(env, known[i].name, NULL);
    return env;
}

void consumer_env_free(struct consumer_env *env)
{
    if (!env)
        return;
    g_hash_table_unref(env->values);
    g_strfreev(env->environment);
    g_free(env);
}

void consumer_env_set(struct consumer_env *env, const char *name, const char *value)
{
    g_hash_table_replace(env->values, (char *)name, g_strdup(value ? value : ""));
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        const char *variable = known[i].variable;
        if (variable && g_str_equal(known[i].name, name))
            env->environment = value ? g_environ_setenv(env->environment, variable, value, true)
                                     : g_environ_unsetenv(env->environment, variable);
    }
}

const char *consumer_env_get(const struct consumer_env *env, const char *name)
{
    return g_hash_table_lookup(env->values, name);
}

void consumer_env_set_login(struct consumer_env *env, const struct login *login)
{
    bool needs_tls = env->context->settings->require_tls;
    g_autofree char *dsn = login_uri(login, needs_tls ? "?sslmode=require" : "");
    g_autofree char *port = g_strdup_printf("%u", login->port);
    g_autofree char *jdbc_url = login_jdbc_url(login, needs_tls);
    const char *const values[][2] = {
        { "dsn", dsn },           { "host", login->host },         { "port", port },
        { "user", login->user },  { "password", login->password }, { "database", login->database },
        { "jdbc_url", jdbc_url },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        consumer_env_set(env, values[i][0], values[i][1]);
}

void consumer_env_set_hook(struct consumer_env *env, pid_t group)
{
    env->hook_group = group;
}

bool consumer_env_finish(struct consumer_env *env, GError **error)
{
    const struct trial_context *context = env->context;
    g_autofree char *state = g_build_filename(env->directory, "state", NULL);
    consumer_env_set(env, "state_dir", state);
    if (!make_private_directory(state, NULL, error))
        return false;
    if (!context->template_text)
        return true;
    g_autofree char *name = g_path_get_basename(context->settings->template);
    g_autofree char *folder = g_build_filename(env->directory, "config", NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    consumer_env_set(env, "config", path);
    g_autofree char *text = placeholders_fill(context->template_text, env->values);
    return make_private_directory(folder, NULL, error) &&
           write_private_file(path, text, NULL, error);
}

char **consumer_env_arguments(const struct consumer_env *env)
{
    char **arguments = g_strdupv((char **)env->context->settings->consumer);
    g_assert(arguments[0]);
    bool is_shell = g_regex_match_simple("(^|/)(ba|da|z)?sh$", arguments[0], G_REGEX_RAW, 0) &&
                    arguments[1] &&
                    g_regex_match_simple("^-[a-z]*c$", arguments[1], G_REGEX_RAW, 0);
    for (guint i = 0; arguments[i]; i++) {
        g_autofree char *written = arguments[i];
        arguments[i] = is_shell && i == 2 ? placeholders_fill_for_shell(written, env->values)
                                          : placeholders_fill(written, env->values);
    }
    /* A server's own programs, such as pg_recvlogical, are often not on the PATH. */
    const char *bin = env->context->source->bin;
    g_autofree char *on_path = g_find_program_in_path(arguments[0]);
    g_autofree char *in_bin = bin ? g_build_filename(bin, arguments[0], NULL) : NULL;
    if (!on_path && in_bin && !strchr(arguments[0], '/') && access(in_bin, X_OK) == 0) {
        g_free(arguments[0]);
        arguments[0] = g_steal_pointer(&in_bin);
    }
    return arguments;
}
