#include "harness/scenario/steps.h"

#include "base/suggest.h"
#include "harness/scenario/requirements.h"
#include "harness/scenario/stage/history.h"
#include "harness/yaml/references.h"

const struct key common_step_keys[] = {
    { "within", SHAPE_TEXT, check_duration, .about = "The step's deadline. By default, 10s." },
    { "postgres", SHAPE_TEXT, check_versions,
      .about = "Runs the step only on these major versions, such as \">=15\"." },
    { "label", SHAPE_TEXT, check_variable_name, .about = "A name for a later step's \"since:\"." },
    { 0 },
};

static const char *verb_name(const struct verb *verb)
{
    return verb->keys[0].name;
}

static bool is_among(const struct key *keys, const char *name)
{
    while (keys->name && g_ascii_strcasecmp(keys->name, name) != 0)
        keys++;
    return keys->name != NULL;
}

static bool is_modifier(const char *name)
{
    for (const struct verb *const *verb = verbs; *verb; verb++) {
        if (is_among((*verb)->keys + 1, name))
            return true;
    }
    return is_among(common_step_keys, name);
}

static const char *hint_for_word(const char *word)
{
    bool asks_for_pause =
        g_ascii_strcasecmp(word, "sleep") == 0 || g_ascii_strcasecmp(word, "pause") == 0;
    return asks_for_pause ? "\nTo wait for something, write \"until:\" or \"log:\". To let time "
                            "pass, write \"stays:\" with \"for:\"."
                          : "";
}

static bool reject_verbless(const struct node *map, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct verb *const *verb = verbs; *verb; verb++)
        g_ptr_array_add(names, (char *)verb_name(*verb));
    for (guint i = 0; i < node_count(map); i++) {
        const struct node *key = node_key(map, i);
        if (!is_modifier(key->text)) {
            g_autofree char *message = unknown_word_message("verb", key->text, names);
            return node_reject(key, error, "%s%s", message, hint_for_word(key->text));
        }
    }
    return node_reject(map, error,
                       "this step has no verb; a modifier stands under its verb, without a dash");
}

/* Some pairs are a fair guess at a modifier. */
static const char *hint_for_pair(const struct verb *first, const struct verb *second)
{
    static const char crash_only[] =
        "\nTo crash a server and leave it down, write \"stop:\" with \"mode: immediate\".";
    static const struct {
        const struct verb *first, *second; /* in the order of verbs[] */
        const char *hint;
    } hints[] = {
        { &verb_restart, &verb_crash, crash_only },
        { &verb_crash, &verb_stop, crash_only },
        { &verb_crash, &verb_start, crash_only },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (hints[i].first == first && hints[i].second == second)
            return hints[i].hint;
    }
    return "";
}

static bool find_verb(const struct node *map, const struct verb **found, GError **error)
{
    *found = NULL;
    for (const struct verb *const *verb = verbs; *verb; verb++) {
        const struct node *value = node_get(map, verb_name(*verb));
        if (value && *found)
            return node_reject(map, error,
                               "this step has two verbs, %s and %s; start each with \"- \"%s",
                               verb_name(*found), verb_name(*verb), hint_for_pair(*found, *verb));
        if (value)
            *found = *verb;
    }
    if (!*found)
        reject_verbless(map, error);
    return *found != NULL;
}

struct node *step_as_map(const struct node *step, GError **error)
{
    if (step->kind == NODE_MAP)
        return g_rc_box_acquire((void *)step);
    if (step->kind != NODE_SCALAR || step->is_null || strpbrk(step->text, " :")) {
        (void)node_reject(step, error,
                          "a step is written as \"- VERB: VALUE\", with a space "
                          "after the colon");
        return NULL;
    }
    struct node model = *step;
    model.is_null = true;
    struct node *nothing = node_new_like(&model);
    nothing->text = g_strdup("");
    model.kind = NODE_MAP;
    model.is_null = false;
    struct node *map = node_new_like(&model);
    g_ptr_array_add(map->items, g_rc_box_acquire((void *)step));
    g_ptr_array_add(map->items, nothing);
    return map;
}

bool steps_have_trait(const struct node *steps, enum verb_trait trait)
{
    for (guint i = 0; i < node_count(steps); i++) {
        g_autoptr(Node) map = step_as_map(node_item(steps, i), NULL);
        const struct verb *verb = NULL;
        if (find_verb(map, &verb, NULL) && (verb->traits & trait))
            return true;
    }
    return false;
}

bool step_check(const struct node *map, struct step *step, GError **error)
{
    if (!find_verb(map, &step->verb, error) ||
        !schema_check(map, step->verb->keys, common_step_keys, error))
        return false;
    step->map = map;
    step->value = node_get(map, verb_name(step->verb));
    return !step->verb->check || step->verb->check(step, error) || node_locate(map, error);
}

static bool resolve_value(void *context, const char *name, GString *out, GError **error)
{
    const struct stage *stage = context;
    if (strchr(name, '.'))
        return history_append_field(stage->readers, name, out, error);
    const char *value = g_hash_table_lookup(stage->saved, name);
    if (!value)
        return bad_input(error, "${%s} is saved by no step that runs on this version", name);
    g_string_append(out, value);
    return true;
}

bool step_run(struct stage *stage, const struct node *written, GError **error)
{
    g_autoptr(Node) map = step_as_map(written, error);
    g_autoptr(Node) resolved = finish_references(map, resolve_value, stage, error);
    struct step step = { 0 };
    if (!resolved || !step_check(resolved, &step, error))
        return false;
    step.written = written;
    step.within_us = get_duration(resolved, "within", SECONDS(10));
    step.deadline_us = deadline_in(step.within_us);
    return step.verb->run(stage, &step, error) || node_locate(written, error);
}
