#include "cli/command.h"

#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* GLib only says that an option is unknown. This finds it again, to offer the nearest. */
static char *unknown_option_message(const GOptionEntry *options, char **arguments)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const GOptionEntry *option = options; option->long_name; option++)
        g_ptr_array_add(names, g_strconcat("--", option->long_name, NULL));
    for (; *arguments; arguments++) {
        g_autofree char *name = g_strndup(*arguments, strcspn(*arguments, "="));
        if (g_str_has_prefix(name, "--") &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            return unknown_word_message("option", name, names);
    }
    return NULL;
}

/* GLib leaves the "--" in when an operand after it starts with a dash. */
static void remove_separator(char **arguments)
{
    while (*arguments && strcmp(*arguments, "--") != 0)
        arguments++;
    if (*arguments) {
        g_free(*arguments);
        memmove(arguments, arguments + 1, (g_strv_length(arguments + 1) + 1) * sizeof *arguments);
    }
}

/* GLib does not take "-j4" for "-j 4", and would take the word after "--docker" for its value. */
static void respell(const struct usage *usage, char ***arguments)
{
    g_autoptr(GStrvBuilder) respelt = g_strv_builder_new();
    bool in_options = true;
    for (char **argument = *arguments; *argument; argument++) {
        const char *text = *argument;
        in_options &= strcmp(text, "--") != 0;
        for (const GOptionEntry *option = usage->options; in_options && option->long_name;
             option++) {
            if (text[0] == '-' && option->short_name && text[1] == option->short_name && text[2]) {
                g_strv_builder_add(respelt, (char[]){ '-', option->short_name, '\0' });
                text += 2;
                break;
            }
        }
        bool lacks_image = in_options && usage->servers && strcmp(text, "--docker") == 0;
        g_strv_builder_add(respelt, lacks_image ? "--docker=" : text);
    }
    g_strfreev(*arguments);
    *arguments = g_strv_builder_end(respelt);
}

static void add_server_options(GArray *options, struct source_request *request)
{
    const GOptionEntry entries[] = {
        { "pg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->installations,
          "Use local servers of this bin folder or major version; may be repeated", "DIR" },
        { "docker", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request->images,
          "Use containers; alone, --docker takes the image postgres; may be repeated", "IMAGE" },
        { "publisher", 0, 0, G_OPTION_ARG_FILENAME, &request->publisher,
          "Use this server, in a scratch database", "DSN" },
        { "subscriber", 0, 0, G_OPTION_ARG_FILENAME, &request->subscriber,
          "Use this one where a second server is needed", "DSN" },
    };
    g_array_append_vals(options, entries, G_N_ELEMENTS(entries));
}

static GOptionEntry *all_options(const struct usage *usage)
{
    GArray *options = g_array_new(true, true, sizeof(GOptionEntry));
    for (const GOptionEntry *option = usage->options; option->long_name; option++)
        g_array_append_vals(options, option, 1);
    if (usage->servers)
        add_server_options(options, usage->servers);
    return (GOptionEntry *)g_array_free(options, false);
}

bool parse_options(const struct usage *usage, char ***arguments, GError **error)
{
    respell(usage, arguments);
    g_autofree GOptionEntry *options = all_options(usage);
    g_autofree char *name = g_strconcat("walfault ", usage->command, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    GOptionGroup *group = g_option_group_new(usage->command, "", "", usage->context, NULL);
    g_option_group_add_entries(group, options);
    g_option_context_set_main_group(context, group);

    g_autoptr(GError) cause = NULL;
    if (g_option_context_parse_strv(context, arguments, &cause)) {
        remove_separator(*arguments);
        return !usage->servers || source_request_check(usage->servers, error);
    }
    g_autofree char *unknown = cause->code == G_OPTION_ERROR_UNKNOWN_OPTION
                                   ? unknown_option_message(options, *arguments)
                                   : NULL;
    return bad_input(error, "%s\nSee %s --help.", unknown ? unknown : cause->message, name);
}

bool parse_number_option(const char *name, const char *text, guint64 min, guint64 max,
                         guint64 *number, GError **error)
{
    if (!text || parse_count_within(text, min, max, number, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

int finish_output(enum status status)
{
    /* The C library keeps no reason for an earlier failure, but fails again the same way. */
    if (ferror(stdout))
        putchar('\n');
    errno = EIO;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return (int)status;
    fprintf(stderr, "walfault: cannot write to stdout: %s\n", g_strerror(errno));
    return (int)status_worse(status, STATUS_NO_VERDICT);
}

int report_error(const GError *error)
{
    g_autoptr(GString) message = g_string_new("walfault: ");
    append_printable(message, error->message, true);
    fprintf(stderr, "%s\n", message->str);
    return (int)error_status(error);
}
