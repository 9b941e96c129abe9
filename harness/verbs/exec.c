/* exec: runs a command to its end, and checks how it ends and what it prints. */
#include "base/text.h"
#include "harness/verbs/support/ending.h"
#include "harness/yaml/references.h"

static const struct key keys[] = {
    { "exec", SHAPE_ARGUMENTS,
      .about = "Runs a shell command, or a list of arguments, to its end." },
    { "at", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server that PGHOST and its kin lead to." },
    { "env", SHAPE_SETTINGS, check_environment_name, .about = "More environment variables." },
    { "exits", SHAPE_TEXT, check_ending, .about = "An exit code (default 0), a signal, or any." },
    { "prints", SHAPE_TEXTS, check_regex,
      .about = "Regular expressions. Each has to match a line of stdout or stderr." },
    { "save", SHAPE_TEXT, check_variable_name, .about = "Keeps stdout as ${NAME}." },
    { 0 },
};

static bool has_printed(const struct program *program, const struct node *patterns, GError **error)
{
    for (guint i = 0; i < node_count(patterns); i++) {
        g_autoptr(GRegex) regex = compile_regex(node_item(patterns, i)->text, NULL);
        if (log_file_count(program->output, &(struct log_search){ .regex = regex }) == 0 &&
            log_file_count(program->errors, &(struct log_search){ .regex = regex }) == 0) {
            g_autofree char *expected =
                g_strdup_printf("a line that matches /%s/", g_regex_get_pattern(regex));
            return mismatch(error, expected, "no such line");
        }
    }
    return true;
}

static bool save_output(struct stage *stage, const char *name, const struct program *program,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *text = text_file_read(program->output->path, &cause);
    if (!text)
        return mismatch(error, "text to save", cause->message);
    g_hash_table_replace(stage->saved, g_strdup(name), g_strchomp(text));
    return true;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    const struct program_plan plan = {
        .name = "exec",
        .step = step->written,
        .command = step->value,
        .variables = node_get(step->map, "env"),
        .server = node_get_text(step->map, "at"),
        .keeps_errors_apart = true,
    };
    g_autoptr(Program) program = program_start(stage, &plan, error);
    if (!program)
        return false;
    const char *ending = node_get_text(step->map, "exits");
    const char *name = node_get_text(step->map, "save");
    bool ended = await_ending(program, ending ? ending : "0", step, error);
    if (program->output->overflowed || program->errors->overflowed) {
        g_clear_error(error);
        return no_verdict(error, LOG_OVERFLOW_MESSAGE);
    }
    if (ended && has_printed(program, node_get(step->map, "prints"), error))
        return !name || save_output(stage, name, program, error);
    g_autoptr(GString) output = g_string_new("\n");
    program_append_output(program, output);
    error_append(error, "%s", g_strchomp(output->str));
    return false;
}

const struct verb verb_exec = { keys, .run = run };
