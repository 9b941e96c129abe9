#include "harness/scenario/steps.h"

#include "base/suggest.h"
#include "harness/scenario/history.h"
#include "harness/scenario/references.h"

static const struct key common_keys[] = {
    { "within", SHAPE_TEXT, .check = check_duration },
    { 0 },
};

static const char *verb_name(const struct verb *verb)
{
    return verb->keys[0].name;
}

static bool is_modifier(const char *name)
{
    for (const struct verb *const *verb = verbs; *verb; verb++) {
        for (const struct key *key = (*verb)->keys + 1; key->name; key++) {
            if (g_ascii_strcasecmp(key->name, name) == 0)
                return true;
        }
    }
    return g_ascii_strcasecmp(common_keys[0].name, name) == 0;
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
            return node_reject(key, error, "%s", message);
        }
    }
    return node_reject(map, error,
                       "this step has no verb; a modifier stands under its verb, without a dash");
}

static bool find_verb(const struct node *map, const struct verb **found, GError **error)
{
    *found = NULL;
    for (const struct verb *const *verb = verbs; *verb; verb++) {
        const struct node *value = node_get(map, verb_name(*verb));
        if (value && *found)
            return node_reject(map, error,
                               "this step has two verbs, %s and %s; start each with \"- \"",
                               verb_name(*found), verb_name(*verb));
        if (value)
            *found = *verb;
    }
    if (!*found)
        reject_verbless(map, error);
    return *found != NULL;
}

/* A verb that needs no value may stand alone, as in "- clear". */
static struct node *as_map(const struct node *step, GError **error)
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

static bool check_step(const struct node *map, struct step *step, GError **error)
{
    if (!find_verb(map, &step->verb, error) ||
        !schema_check(map, step->verb->keys, common_keys, error))
        return false;
    step->map = map;
    step->value = node_get(map, verb_name(step->verb));
    return !step->verb->check || step->verb->check(step, error) || node_locate(map, error);
}

/* What the steps so far have set up. */
struct checker {
    GHashTable *saved;
    const struct node *matrix;
    bool has_reader;
};

static bool check_reference(void *context, const char *name, GString *out G_GNUC_UNUSED,
                            GError **error)
{
    const struct checker *checker = context;
    if (strchr(name, '.')) {
        history_check_reference(name, error);
    } else if (!g_hash_table_contains(checker->saved, name)) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        GHashTableIter saved;
        g_hash_table_iter_init(&saved, checker->saved);
        for (void *known = NULL; g_hash_table_iter_next(&saved, &known, NULL);)
            g_ptr_array_add(names, known);
        for (guint i = 0; i < node_count(checker->matrix); i++)
            g_ptr_array_add(names, node_key(checker->matrix, i)->text);
        g_autofree char *message = unknown_word_message("name", name, names);
        set_error(error, STATUS_BAD_INPUT,
                  "%s\nA name comes from the matrix, or from \"save:\" in an earlier step.",
                  message);
    }
    return false;
}

static bool uses_subscriber(const struct step *step)
{
    bool uses = (step->verb->traits & VERB_NEEDS_SUBSCRIBER) != 0;
    const struct node *servers =
        step->verb->traits & VERB_NAMES_SERVER ? step->value : node_get(step->map, "at");
    for (guint i = 0; i < node_count(servers); i++) {
        const char *name = node_item(servers, i)->text;
        uses |= g_ascii_strcasecmp(name, "subscriber") == 0 || has_references(name);
    }
    return uses;
}

static bool check_in_sequence(struct checker *checker, const struct step *step, GError **error)
{
    g_autoptr(Node) resolved = replace_references(step->map, check_reference, checker, error);
    if (!resolved)
        return false;
    if ((step->verb->traits & VERB_NEEDS_READER) && !checker->has_reader)
        return node_reject(step->map, error, "%s needs an earlier \"read:\" step",
                           verb_name(step->verb));
    checker->has_reader |= step->verb == &verb_read;
    const char *saved = node_get_text(step->map, "save");
    if (saved && node_get(checker->matrix, saved))
        return node_reject(step->map, error, "\"%s\" is already a name in the matrix", saved);
    if (saved)
        g_hash_table_add(checker->saved, (char *)saved);
    return true;
}

bool steps_check(const struct node *steps, const struct node *matrix, bool *needs_subscriber,
                 GError **error)
{
    if (steps->kind != NODE_LIST || node_count(steps) == 0)
        return node_reject(steps, error, "steps takes a list, with \"- \" before each step");
    g_autoptr(GHashTable) saved = g_hash_table_new(g_str_hash, g_str_equal);
    struct checker checker = { saved, matrix, false };
    for (guint i = 0; i < node_count(steps); i++) {
        g_autoptr(Node) map = as_map(node_item(steps, i), error);
        struct step step = { 0 };
        if (!map || !check_step(map, &step, error) || !check_in_sequence(&checker, &step, error))
            return false;
        *needs_subscriber |= uses_subscriber(&step);
    }
    return true;
}

static bool resolve_value(void *context, const char *name, GString *out, GError **error)
{
    const struct stage *stage = context;
    if (strchr(name, '.'))
        return history_append_field(stage->readers, name, out, error);
    g_string_append(out, g_hash_table_lookup(stage->saved, name));
    return true;
}

bool step_run(struct stage *stage, const struct node *written, GError **error)
{
    g_autoptr(Node) map = as_map(written, error);
    g_autoptr(Node) resolved = replace_references(map, resolve_value, stage, error);
    struct step step = { 0 };
    if (!resolved || !check_step(resolved, &step, error))
        return false;
    step.written = written;
    step.within_us = get_duration(resolved, "within", SECONDS(10));
    step.deadline_us = deadline_in(step.within_us);
    return step.verb->run(stage, &step, error) || node_locate(written, error);
}
