/* consumer: starts a long-running program, signals it, or waits for its end. */
#include "harness/verbs/support/ending.h"
#include "harness/yaml/references.h"

static const struct key keys[] = {
    { "consumer", SHAPE_TEXT, check_variable_name,
      .about = "Names a long-running program. A log step reads its output under that name." },
    { "run", SHAPE_ARGUMENTS, .about = "Starts it: a shell command, or a list of arguments." },
    { "at", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "The server that PGHOST and its kin lead to." },
    { "env", SHAPE_SETTINGS, check_environment_name, .about = "More environment variables." },
    { "signal", SHAPE_TEXT, check_signal, .about = "Sends a signal to its process group." },
    { "exits", SHAPE_TEXT, check_ending,
      .about = "Waits for its end: an exit code, a signal, or any." },
    { 0 },
};

static bool check(const struct step *step, GError **error)
{
    bool starts = node_get(step->map, "run") != NULL;
    if (starts && node_get(step->map, "signal"))
        return bad_input(error, "a signal at the very start would race with it; use a later step");
    if (!starts && (node_get(step->map, "at") || node_get(step->map, "env")))
        return bad_input(error, "\"at:\" and \"env:\" belong to the step with \"run:\"");
    return starts || node_get(step->map, "signal") || node_get(step->map, "exits") ||
           bad_input(error, "consumer needs \"run:\", \"signal:\" or \"exits:\"");
}

static struct program *start(struct stage *stage, const struct step *step, GError **error)
{
    struct program *earlier = stage_consumer(stage, step->value->text);
    if (earlier && !earlier->end_expected) {
        set_error(error, STATUS_BAD_INPUT,
                  "%s was started on line %u; wait for its end with \"exits:\" first",
                  earlier->name, earlier->step->line);
        return NULL;
    }
    const struct program_plan plan = {
        .name = step->value->text,
        .step = step->written,
        .command = node_get(step->map, "run"),
        .variables = node_get(step->map, "env"),
        .server = node_get_text(step->map, "at"),
        .output = earlier ? g_steal_pointer(&earlier->output) : NULL,
        .gets_signals = true,
    };
    g_ptr_array_remove(stage->consumers, earlier);
    struct program *program = program_start(stage, &plan, error);
    if (program)
        g_ptr_array_add(stage->consumers, program);
    return program;
}

static bool send_signal(struct program *program, const char *name, GError **error)
{
    if (program_has_ended(program)) {
        g_autofree char *how = describe_wait_status(program->wait_status);
        g_autofree char *got = g_strconcat("it ", how, NULL);
        program->end_expected = true;
        return mismatch(error, "it is running, and can be signalled", got);
    }
    program_signal(program, find_signal(name));
    program->end_signal = find_signal(name);
    return true;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    bool starts = node_get(step->map, "run") != NULL;
    struct program *program =
        starts ? start(stage, step, error) : stage_consumer(stage, step->value->text);
    if (!program)
        return !starts && bad_input(error, "no earlier step has run \"%s\"", step->value->text);
    const char *signal_name = node_get_text(step->map, "signal");
    const char *ending = node_get_text(step->map, "exits");
    return (!signal_name || send_signal(program, signal_name, error)) &&
           (!ending || await_ending(program, ending, step, error));
}

const struct verb verb_consumer = { keys, run, check, VERB_NAMES_CONSUMER };
