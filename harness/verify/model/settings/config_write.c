#include "harness/verify/model/settings/config.h"

#include "harness/yaml/references.h"

#include <errno.h>
#include <stdio.h>
#include <yaml.h>

typedef void (*text_writer)(GString *out, const char *text);

static int append_emitted(void *out, unsigned char *bytes, size_t size)
{
    g_string_append_len(out, (const char *)bytes, (gssize)size);
    return true;
}

static void append_quoted_scalar(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, true, true);
    yaml_document_add_scalar(&document, NULL, (yaml_char_t *)valid, -1,
                             YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_emitted, out);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_dump(&emitter, &document);
    yaml_emitter_delete(&emitter);
    g_string_truncate(out, (size_t)(strrchr(out->str, '"') + 1 - out->str));
}

static void append_scalar(GString *out, const char *text)
{
    static const char plain[] = "^(?!(?i)null\\z)(--?)?[\\w./]([\\w./=+ -]*[\\w./=+-])?\\z";
    if (g_regex_match_simple(plain, text, G_REGEX_RAW, 0))
        g_string_append(out, text);
    else
        append_quoted_scalar(out, text);
}

void append_scenario_text(GString *out, const char *text)
{
    g_autofree char *escaped = escape_references(text);
    append_scalar(out, escaped);
}

static void append_option(GString *out, const struct verify_option *option, char **texts,
                          text_writer write)
{
    bool is_list = option->type >= OPTION_WORDS;
    g_string_append_printf(out, "%s: %s", option->name, is_list ? "[" : "");
    for (char **text = texts; *text; text++) {
        g_string_append(out, text == texts ? "" : ", ");
        write(out, *text);
    }
    g_string_append(out, is_list ? "]\n" : "\n");
}

/* Returns what follows `folder` in `path`, or NULL if it is not inside. */
static const char *path_under(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    if (strncmp(path, folder, size) != 0 || (path[size] && path[size] != '/'))
        return NULL;
    return path + size;
}

/* A replay in the project's folder still works in another checkout. Others can be moved freely. */
static char *path_from(const char *folder, const char *path)
{
    g_autofree char *project = g_get_current_dir();
    g_autofree char *from = realpath(folder, NULL);
    g_autofree char *real_project = realpath(project, NULL);
    g_autofree char *to = g_canonicalize_filename(path, NULL);
    const char *down = from && real_project ? path_under(from, real_project) : NULL;
    const char *rest = path_under(to, project);
    if (!down || !rest)
        return g_steal_pointer(&to);
    GString *relative = g_string_new(*down ? NULL : ".");
    for (; (down = strchr(down, '/')); down++)
        g_string_append(relative, relative->len ? "/.." : "..");
    return g_string_free(g_string_append(relative, rest), false);
}

void settings_append_for_trial(GString *out, const struct settings *settings, const char *indent,
                               const char *folder)
{
    for (const struct verify_option *option = verify_options; option->name; option++) {
        const struct given *given = settings_given(settings, option->name);
        const char *path = option->type == OPTION_PATH
                               ? G_STRUCT_MEMBER(const char *, settings, option->offset)
                               : NULL;
        if (!(option->traits & OPTION_IN_TRIAL) || (!given && !path) ||
            g_str_equal(option->name, "strict"))
            continue;
        g_autofree char *moved = path ? path_from(folder, path) : NULL;
        append_option(g_string_append(out, indent), option,
                      path ? (char *[]){ moved, NULL } : given->texts, append_scenario_text);
    }
}

static const char preamble[] =
    "# Settings for `walfault verify`. Flags override them. Paths are relative to this file.\n"
    "#\n"
    "# The consumer, the hooks and the template can hold {dsn}, {host}, {port}, {user}, "
    "{password},\n"
    "# {database}, {jdbc_url}, {slot}, {publication}, {sink}, {trial} and {state_dir}. The "
    "consumer\n"
    "# also finds WALFAULT_DSN, WALFAULT_SLOT, WALFAULT_PUBLICATION, WALFAULT_SINK,\n"
    "# WALFAULT_STATE_DIR and WALFAULT_TRIAL in its environment, and PGHOST and its kin.\n";

bool settings_write_example(const struct settings *settings, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(preamble);
    for (const struct verify_option *option = verify_options; option->name; option++) {
        const struct given *given = settings_given(settings, option->name);
        g_string_append_printf(text, "\n# %s.\n", option->help);
        if (given)
            append_option(text, option, given->texts, append_scalar);
        else
            g_string_append_printf(text, "%s%s: %s\n", option->type == OPTION_COMMAND ? "" : "#",
                                   option->name, option->example);
    }
    FILE *file = fopen(path, "wxe");
    if (!file)
        return bad_input(error, "%s: %s", path,
                         errno == EEXIST ? "it exists already, and was left as it is"
                                         : g_strerror(errno));
    bool written = fputs(text->str, file) >= 0;
    return (fclose(file) == 0 && written) ||
           no_verdict(error, "cannot write %s: %s", path, g_strerror(errno));
}
