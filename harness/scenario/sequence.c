#include "harness/scenario/sequence.h"

#include "base/suggest.h"
#include "harness/scenario/stage/cast.h"
#include "harness/scenario/stage/history.h"
#include "harness/scenario/steps.h"
#include "harness/yaml/references.h"

/* What the steps so far have set up. */
struct checker {
    GHashTable *saved;
    const struct node *matrix;
    GArray *cast;
    GPtrArray *consumers; /* their names */
    GPtrArray *sessions;  /* likewise */
    GPtrArray *labels;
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
    g_autoptr(GPtrArray) names = cast_names(checker->cast);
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
    if (!role->needs_own_server && node_get(step->map, "database"))
        role->needs_own_server = "works in another database";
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

static bool check_standby(const struct checker *checker, const struct step *step, GError **error)
{
    const struct role *role = cast_find(checker->cast, step->value->text);
    return role->primary || node_reject(step->value, error,
                                        "the %s is no standby; declare one as in\n"
                                        "servers: {standby: {standby_of: publisher}}",
                                        role->name);
}

static bool is_listed(const GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

/* `names` are those that earlier steps have given with `key`. */
static bool check_given_earlier(const struct node *name, const GPtrArray *names, const char *key,
                                GError **error)
{
    if (is_listed(names, name->text))
        return true;
    g_autofree char *message = unknown_word_message(key, name->text, names);
    return node_reject(name, error, "%s\nIt has to be the \"%s:\" of an earlier step.", message,
                       key);
}

static void remember_name(GPtrArray *names, const char *name)
{
    if (name && !is_listed(names, name))
        g_ptr_array_add(names, (char *)name);
}

static bool check_sessions(struct checker *checker, const struct step *step, GError **error)
{
    remember_name(checker->sessions, node_get_text(step->map, "session"));
    return !(step->verb->traits & VERB_NAMES_SESSION) ||
           check_given_earlier(step->value, checker->sessions, "session", error);
}

static bool check_labels(struct checker *checker, const struct step *step, GError **error)
{
    const struct node *since = node_get(step->map, "since");
    if (since && !check_given_earlier(since, checker->labels, "label", error))
        return false;
    const struct node *label = node_get(step->map, "label");
    if (label && has_references(label))
        return node_reject(label, error, "a label cannot be a saved result");
    remember_name(checker->labels, node_get_text(step->map, "label"));
    return true;
}

static bool check_names(struct checker *checker, const struct step *step, GError **error)
{
    unsigned traits = step->verb->traits;
    return check_servers(checker, step, error) &&
           (!(traits & VERB_NAMES_CONSUMER) || check_consumer(checker, step, error)) &&
           (!(traits & VERB_NAMES_STANDBY) || check_standby(checker, step, error)) &&
           check_sessions(checker, step, error) && check_labels(checker, step, error);
}

static bool check_in_sequence(struct checker *checker, const struct step *step, GError **error)
{
    g_autoptr(Node) resolved = replace_references(step->map, check_reference, checker, error);
    if (!resolved || !check_names(checker, step, error))
        return false;
    const struct node *versions = node_get(step->map, "postgres");
    if (versions && has_references(versions))
        return node_reject(step->map, error, "\"postgres:\" cannot come from a saved result");
    if ((step->verb->traits & VERB_NEEDS_READER) && !checker->has_reader)
        return node_reject(step->map, error, "%s needs an earlier \"read:\" step",
                           step->verb->keys->name);
    checker->has_reader |= (step->verb->traits & VERB_STARTS_READER) != 0;
    const char *saved = node_get_text(step->map, "save");
    if (saved && node_get(checker->matrix, saved))
        return node_reject(step->map, error, "\"%s\" is already a name in the matrix", saved);
    if (saved)
        g_hash_table_add(checker->saved, (char *)saved);
    return true;
}

bool sequence_check(const struct node *steps, const struct node *matrix, GArray *cast,
                    GError **error)
{
    if (steps->kind != NODE_LIST || node_count(steps) == 0)
        return node_reject(steps, error, "steps takes a list, with \"- \" before each step");
    if (node_count(steps) > STEPS_MAX)
        return node_reject(steps, error, "over the limit of %d steps", STEPS_MAX);
    g_autoptr(GHashTable) saved = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) consumers = g_ptr_array_new();
    g_autoptr(GPtrArray) sessions = g_ptr_array_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_ptr_array_add(sessions, "main");
    struct checker checker = { saved, matrix, cast, consumers, sessions, labels, false };
    for (guint i = 0; i < node_count(steps); i++) {
        g_autoptr(Node) map = step_as_map(node_item(steps, i), error);
        struct step step = { 0 };
        if (!map || !step_check(map, &step, error) || !check_in_sequence(&checker, &step, error))
            return false;
    }
    return true;
}
