#include "harness/verify/stage/handout.h"

#include "base/text.h"
#include "harness/system/files.h"
#include "harness/verify/settings/placeholders.h"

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

bool handout_check(const struct settings *settings, const char *template_text, GError **error)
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

struct handout *handout_new(const struct exam *exam, const char *directory)
{
    struct handout *handout = g_new(struct handout, 1);
    *handout = (struct handout){ exam, directory,
                                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                                 g_get_environ() };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        handout_set(handout, known[i].name, NULL);
    return handout;
}

void handout_free(struct handout *handout)
{
    if (!handout)
        return;
    g_hash_table_unref(handout->values);
    g_strfreev(handout->environment);
    g_free(handout);
}

void handout_set(struct handout *handout, const char *name, const char *value)
{
    g_hash_table_replace(handout->values, (char *)name, g_strdup(value ? value : ""));
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        const char *variable = known[i].variable;
        if (variable && g_str_equal(known[i].name, name))
            handout->environment =
                value ? g_environ_setenv(handout->environment, variable, value, true)
                      : g_environ_unsetenv(handout->environment, variable);
    }
}

const char *handout_get(const struct handout *handout, const char *name)
{
    return g_hash_table_lookup(handout->values, name);
}

void handout_set_login(struct handout *handout, const struct login *login)
{
    bool needs_tls = handout->exam->settings->require_tls;
    g_autofree char *dsn = login_uri(login, needs_tls ? "?sslmode=require" : "");
    g_autofree char *port = g_strdup_printf("%u", login->port);
    g_autofree char *jdbc_url = login_jdbc_url(login, needs_tls);
    const char *const values[][2] = {
        { "dsn", dsn },           { "host", login->host },         { "port", port },
        { "user", login->user },  { "password", login->password }, { "database", login->database },
        { "jdbc_url", jdbc_url },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        handout_set(handout, values[i][0], values[i][1]);
}

bool handout_finish(struct handout *handout, GError **error)
{
    const struct exam *exam = handout->exam;
    g_autofree char *state = g_build_filename(handout->directory, "state", NULL);
    handout_set(handout, "state_dir", state);
    if (!make_private_directory(state, NULL, error))
        return false;
    if (!exam->template_text)
        return true;
    g_autofree char *name = g_path_get_basename(exam->settings->template);
    g_autofree char *folder = g_build_filename(handout->directory, "config", NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    handout_set(handout, "config", path);
    g_autofree char *text = placeholders_fill(exam->template_text, handout->values);
    return make_private_directory(folder, NULL, error) &&
           write_private_file(path, text, NULL, error);
}

char **handout_arguments(const struct handout *handout)
{
    char **arguments = g_strdupv((char **)handout->exam->settings->consumer);
    g_assert(arguments[0]);
    bool is_shell = g_regex_match_simple("(^|/)(ba|da|z)?sh$", arguments[0], G_REGEX_RAW, 0) &&
                    arguments[1] &&
                    g_regex_match_simple("^-[a-z]*c$", arguments[1], G_REGEX_RAW, 0);
    for (guint i = 0; arguments[i]; i++) {
        g_autofree char *written = arguments[i];
        arguments[i] = is_shell && i == 2 ? placeholders_fill_for_shell(written, handout->values)
                                          : placeholders_fill(written, handout->values);
    }
    /* A server's own programs, such as pg_recvlogical, are often not on the PATH. */
    const char *bin = handout->exam->source->bin;
    g_autofree char *on_path = g_find_program_in_path(arguments[0]);
    g_autofree char *in_bin = bin ? g_build_filename(bin, arguments[0], NULL) : NULL;
    if (!on_path && in_bin && !strchr(arguments[0], '/') && access(in_bin, X_OK) == 0) {
        g_free(arguments[0]);
        arguments[0] = g_steal_pointer(&in_bin);
    }
    return arguments;
}

void handout_hide_password(const struct handout *handout, GString *text)
{
    hide_password(text, handout_get(handout, "password"));
    hide_password(text, handout_get(handout, "sink_password"));
}
