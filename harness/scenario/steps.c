#include "harness/scenario/steps.h"

#include "base/suggest.h"
#include "harness/scenario/cast.h"
#include "harness/scenario/history.h"
#include "harness/scenario/references.h"
#include "harness/scenario/requirements.h"

const struct key common_step_keys[] = {
    { "within", SHAPE_TEXT, check_duration, .about = "The step's deadline. By default, 10s." },
    { "postgres", SHAPE_TEXT, check_versions,
      .about = "Runs the step only on these major versions, such as \">=15\"." },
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
        !schema_check(map, step->verb->keys, common_step_keys, error))
        return false;
    step->map = map;
    step->value = node_get(map, verb_name(step->verb));
    return !step->verb->check || step->verb->check(step, error) || node_locate(map, error);
}

/* What the steps so far have set up. */
struct checker {
    GHashTable *saved;
    const struct node *matrix;
    GArray *cast;
    GPtrArray *consumers; /* their names */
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
                  "%s\nA name comes from the matrix, or from \"save:\" in an earlier step. For "
                  "the text itself, write ${$}{%s}.",
                  message, name);
    }
    return false;
}

static gboolean names_equal(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static bool is_consumer(const struct checker *checker, const char *name)
{
    return g_ptr_array_find_with_equal_func(checker->consumers, name, names_equal, NULL);
}

static bool reject_name(const struct checker *checker, const struct node *name, bool is_log,
                        GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < checker->cast->len; i++)
        g_ptr_array_add(names, (char *)g_array_index(checker->cast, struct role, i).name);
    if (is_log) {
        g_ptr_array_add(names, "proxy");
        g_ptr_array_extend(names, checker->consumers, NULL, NULL);
    }
    g_autofree char *message = unknown_word_message(is_log ? "log" : "server", name->text, names);
    return node_reject(name, error, "%s", message);
}

static void note_use(struct role *role, const struct step *step, const struct key *key)
{
    role->is_used = true;
    if (!role->needs_own_server && (key->traits & KEY_NAMES_LOG))
        role->needs_own_server = "reads a server's log";
    if (step->verb->traits & VERB_NEEDS_OWN_SERVER)
        role->needs_own_server = "stops a server";
}

static bool check_names_under(const struct checker *checker, const struct step *step,
                              const struct key *key, GError **error)
{
    bool is_log = (key->traits & KEY_NAMES_LOG) != 0;
    const struct node *names = node_get(step->map, key->name);
    if (node_count(names) == 0)
        note_use(cast_find(checker->cast, "publisher"), step, key);
    for (guint i = 0; i < node_count(names); i++) {
        const struct node *name = node_item(names, i);
        struct role *role = cast_find(checker->cast, name->text);
        if (role)
            note_use(role, step, key);
        else if (!is_log || !(names_equal(name->text, "proxy") || is_consumer(checker, name->text)))
            return reject_name(checker, name, is_log, error);
    }
    return true;
}

/* Servers start before the first step, so their names cannot come from saved results. */
static bool check_servers(const struct checker *checker, const struct step *step, GError **error)
{
    if (!(step->verb->traits & VERB_NEEDS_NO_SERVER))
        cast_find(checker->cast, "publisher")->is_used = true;
    if ((step->verb->traits & VERB_NEEDS_SUBSCRIBER) && !node_get(step->map, "at"))
        cast_find(checker->cast, "subscriber")->is_used = true;
    for (const struct key *key = step->verb->keys; key->name; key++) {
        if ((key->traits & (KEY_NAMES_SERVER | KEY_NAMES_LOG)) &&
            !check_names_under(checker, step, key, error))
            return false;
    }
    return true;
}

static bool check_consumer(struct checker *checker, const struct step *step, GError **error)
{
    const char *name = step->value->text;
    if (has_references(step->value))
        return node_reject(step->value, error, "a consumer's name cannot be a saved result");
    if (cast_find(checker->cast, name) || names_equal(name, "proxy"))
        return node_reject(step->value, error, "\"%s\" is already the name of a log", name);
    if (is_consumer(checker, name))
        return true;
    if (!node_get(step->map, "run")) {
        g_autofree char *message = unknown_word_message("consumer", name, checker->consumers);
        return node_reject(step->value, error, "%s\nA consumer starts with \"run:\".", message);
    }
    g_ptr_array_add(checker->consumers, (char *)name);
    return true;
}

static bool check_in_sequence(struct checker *checker, const struct step *step, GError **error)
{
    g_autoptr(Node) resolved = replace_references(step->map, check_reference, checker, error);
    if (!resolved || !check_servers(checker, step, error) ||
        (step->verb == &verb_consumer && !check_consumer(checker, step, error)))
        return false;
    const struct node *versions = node_get(step->map, "postgres");
    if (versions && has_references(versions))
        return node_reject(step->map, error, "\"postgres:\" cannot come from a saved result");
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

bool steps_check(const struct node *steps, const struct node *matrix, GArray *cast, GError **error)
{
    if (steps->kind != NODE_LIST || node_count(steps) == 0)
        return node_reject(steps, error, "steps takes a list, with \"- \" before each step");
    if (node_count(steps) > STEPS_MAX)
        return node_reject(steps, error, "over the limit of %d steps", STEPS_MAX);
    g_autoptr(GHashTable) saved = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) consumers = g_ptr_array_new();
    struct checker checker = { saved, matrix, cast, consumers, false };
    for (guint i = 0; i < node_count(steps); i++) {
        g_autoptr(Node) map = as_map(node_item(steps, i), error);
        struct step step = { 0 };
        if (!map || !check_step(map, &step, error) || !check_in_sequence(&checker, &step, error))
            return false;
    }
    return true;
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
    g_autoptr(Node) map = as_map(written, error);
    g_autoptr(Node) resolved = finish_references(map, resolve_value, stage, error);
    struct step step = { 0 };
    if (!resolved || !check_step(resolved, &step, error))
        return false;
    step.written = written;
    step.within_us = get_duration(resolved, "within", SECONDS(10));
    step.deadline_us = deadline_in(step.within_us);
    return step.verb->run(stage, &step, error) || node_locate(written, error);
}
