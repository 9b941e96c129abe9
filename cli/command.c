#include "cli/command.h"

#include "base/suggest.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* GLib only says that an option is unknown. This finds it again, to offer the nearest. */
static char *unknown_option_message(const struct usage *usage, char **arguments)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const GOptionEntry *option = usage->options; option->long_name; option++)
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

/* GLib does not take "-j4" for "-j 4". */
static void detach_short_values(const struct usage *usage, char ***arguments)
{
    g_autoptr(GStrvBuilder) detached = g_strv_builder_new();
    bool in_options = true;
    for (char **argument = *arguments; *argument; argument++) {
        const char *text = *argument;
        in_options &= strcmp(text, "--") != 0;
        for (const GOptionEntry *option = usage->options; in_options && option->long_name;
             option++) {
            if (text[0] == '-' && option->short_name && text[1] == option->short_name && text[2]) {
                g_strv_builder_add(detached, (char[]){ '-', option->short_name, '\0' });
                text += 2;
                break;
            }
        }
        g_strv_builder_add(detached, text);
    }
    g_strfreev(*arguments);
    *arguments = g_strv_builder_end(detached);
}

bool parse_options(const struct usage *usage, char ***arguments, GError **error)
{
    detach_short_values(usage, arguments);
    g_autofree char *name = g_strconcat("walfault ", usage->command, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    GOptionGroup *group = g_option_group_new(usage->command, "", "", usage->context, NULL);
    g_option_group_add_entries(group, usage->options);
    g_option_context_set_main_group(context, group);

    g_autoptr(GError) cause = NULL;
    if (g_option_context_parse_strv(context, arguments, &cause)) {
        remove_separator(*arguments);
        return true;
    }
    g_autofree char *unknown = cause->code == G_OPTION_ERROR_UNKNOWN_OPTION
                                   ? unknown_option_message(usage, *arguments)
                                   : NULL;
    return bad_input(error, "%s\nSee %s --help.", unknown ? unknown : cause->message, name);
}

bool parse_number_option(const char *name, const char *text, guint64 min, guint64 max,
                         guint64 *number, GError **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, min, max, number, NULL) ||
           bad_input(error,
                     "%s: expected a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                     ", not \"%s\"",
                     name, min, max, text);
}

int report_error(const GError *error)
{
    g_autoptr(GString) message = g_string_new("walfault: ");
    append_printable(message, error->message, true);
    fprintf(stderr, "%s\n", message->str);
    return (int)error_status(error);
}
