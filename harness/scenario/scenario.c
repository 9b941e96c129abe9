#include "harness/scenario/scenario.h"

#include "base/text.h"
#include "harness/scenario/references.h"
#include "harness/scenario/schema.h"
#include "harness/scenario/steps.h"
#include "harness/servers/server.h"

#include <stdlib.h>

/* Reads conditions such as ">=15, <18". Returns false if they are malformed. */
static bool test_version(const char *text, int major, bool *holds)
{
    *holds = true;
    do {
        size_t sign_size = strspn(text, "<>=!");
        g_autofree char *sign = g_strndup(text, sign_size);
        static const char *const signs[] = { "", "=", "==", "!=", "<", "<=", ">", ">=", NULL };
        text += sign_size + strspn(text + sign_size, " ");
        if (!g_strv_contains(signs, sign) || !g_ascii_isdigit(*text))
            return false;
        char *end = NULL;
        long bound = strtol(text, &end, 10);
        const char *relation = major < bound ? "<" : major > bound ? ">" : "=";
        *holds &= *sign == '!' ? major != bound : strstr(*sign ? sign : "=", relation) != NULL;
        text = end + strspn(end, ", ");
    } while (*text);
    return true;
}

static bool check_versions(const char *text, GError **error)
{
    return test_version(text, 0, &(bool){ false }) ||
           bad_input(error, "expected major versions such as \">=15\" or \">=15, <18\", not \"%s\"",
                     text);
}

static bool check_setting_name(const char *text, GError **error)
{
    return is_setting_name(text) ||
           bad_input(error, "\"%s\" cannot be a setting's name; write NAME: VALUE", text);
}

static const struct key requirement_keys[] = {
    { "postgres", SHAPE_TEXT, .check = check_versions },
    { 0 },
};

static const struct key server_keys[] = {
    { "settings", SHAPE_SETTINGS, .check = check_setting_name },
    { 0 },
};

static const struct key scenario_keys[] = {
    { "about", .shape = SHAPE_TEXT },
    { "requires", SHAPE_MAP, .keys = requirement_keys },
    { "matrix", .shape = SHAPE_ANY },
    { "seed", SHAPE_TEXT, .check = check_count },
    { "publisher", SHAPE_MAP, .traits = KEY_MAY_BE_EMPTY, .keys = server_keys },
    { "subscriber", SHAPE_MAP, .traits = KEY_MAY_BE_EMPTY, .keys = server_keys },
    { "steps", SHAPE_ANY, .traits = KEY_REQUIRED },
    { 0 },
};

/* Returns the number of combinations, or 0. */
static guint check_matrix(const struct node *matrix, GError **error)
{
    if (matrix && matrix->kind != NODE_MAP)
        return node_reject(matrix, error, "matrix takes a map, such as {mode: [on, off]}");
    guint64 size = 1;
    for (guint i = 0; i < node_count(matrix); i++) {
        const struct node *name = node_key(matrix, i);
        const struct node *values = node_item(matrix, i);
        if (!check_variable_name(name->text, error))
            return node_locate(name, error);
        bool is_list = values->kind != NODE_MAP && node_count(values) > 0;
        for (guint j = 0; is_list && j < node_count(values); j++)
            is_list = node_item(values, j)->kind == NODE_SCALAR;
        if (!is_list)
            return node_reject(name, error, "%s takes a list of values", name->text);
        if ((size *= node_count(values)) > MATRIX_SIZE_MAX)
            return node_reject(name, error, "the matrix is over the limit of %d combinations",
                               MATRIX_SIZE_MAX);
    }
    return (guint)size;
}

struct combination {
    const struct node *matrix;
    guint index;
};

/* The last axis changes fastest. */
static const char *matrix_value(const struct combination *combination, guint axis)
{
    guint index = combination->index;
    for (guint i = node_count(combination->matrix) - 1; i > axis; i--)
        index /= node_count(node_item(combination->matrix, i));
    const struct node *values = node_item(combination->matrix, axis);
    return node_item(values, index % node_count(values))->text;
}

static bool resolve_matrix_value(void *context, const char *name, GString *out,
                                 GError **error G_GNUC_UNUSED)
{
    const struct combination *combination = context;
    for (guint i = 0; i < node_count(combination->matrix); i++) {
        if (strcmp(node_key(combination->matrix, i)->text, name) == 0) {
            g_string_append(out, matrix_value(combination, i));
            return true;
        }
    }
    return false;
}

static char *make_name(const char *path, const struct combination *combination)
{
    g_autofree char *file = g_path_get_basename(path);
    const char *dot = strrchr(file, '.');
    GString *name = g_string_new_len(file, dot && dot != file ? dot - file : -1);
    guint axes = node_count(combination->matrix);
    for (guint i = 0; i < axes; i++)
        g_string_append_printf(name, "%c%s=%s%s", i ? ',' : '[',
                               node_key(combination->matrix, i)->text, matrix_value(combination, i),
                               i + 1 == axes ? "]" : "");
    return g_string_free(name, false);
}

static bool refuse_reference(void *context G_GNUC_UNUSED, const char *name,
                             GString *out G_GNUC_UNUSED, GError **error)
{
    return bad_input(error, "${%s} is not in the matrix, and only steps can use other names", name);
}

static bool check_scenario(struct scenario *scenario, GError **error)
{
    const struct node *root = scenario->root;
    if (!schema_check(root, scenario_keys, NULL, error))
        return false;
    for (const struct key *key = scenario_keys; key->name; key++) {
        const struct node *value = node_get(root, key->name);
        if (!value || (key->shape != SHAPE_MAP && !key->check))
            continue;
        g_autoptr(Node) resolved = replace_references(value, refuse_reference, NULL, error);
        if (!resolved)
            return false;
    }
    scenario->needs_subscriber = node_get(root, "subscriber") != NULL;
    return steps_check(node_get(root, "steps"), node_get(root, "matrix"),
                       &scenario->needs_subscriber, error);
}

bool scenario_load(const char *path, GPtrArray *scenarios, GError **error)
{
    g_autofree char *text = text_file_read(path, error);
    g_autoptr(Node) root = text ? node_parse(path, text, error) : NULL;
    if (!root)
        return false;
    if (root->kind != NODE_MAP)
        return node_reject(root, error, "a scenario is a map with \"steps:\" and a list under it");
    g_autoptr(GRefString) source = g_ref_string_new(text);
    struct combination combination = { node_get(root, "matrix"), 0 };
    guint count = check_matrix(combination.matrix, error);
    for (; combination.index < count; combination.index++) {
        struct scenario *scenario = g_new0(struct scenario, 1);
        scenario->name = make_name(path, &combination);
        scenario->source = g_ref_string_acquire(source);
        scenario->root = replace_references(root, resolve_matrix_value, &combination, NULL);
        g_ptr_array_add(scenarios, scenario);
        if (!check_scenario(scenario, error))
            return false;
    }
    return count > 0;
}

void scenario_free(struct scenario *scenario)
{
    g_free(scenario->name);
    g_ref_string_release(scenario->source);
    node_unref(scenario->root);
    g_free(scenario);
}

char *scenario_skip_reason(const struct scenario *scenario, int major)
{
    const char *versions = node_get_text(node_get(scenario->root, "requires"), "postgres");
    bool holds = true;
    if (versions)
        test_version(versions, major, &holds);
    return holds ? NULL : g_strdup_printf("needs PostgreSQL %s, and this is %d", versions, major);
}

GPtrArray *scenario_settings(const struct scenario *scenario, const char *server)
{
    const struct node *map = node_get(node_get(scenario->root, server), "settings");
    GPtrArray *settings = g_ptr_array_new();
    for (guint i = 0; i < node_count(map); i++) {
        g_ptr_array_add(settings, node_key(map, i)->text);
        g_ptr_array_add(settings, node_item(map, i)->text);
    }
    return settings;
}

void scenario_append_source(const struct scenario *scenario, const struct node *node, GString *out)
{
    enum { SHOWN_LINES_MAX = 12, SHOWN_LINE_SIZE_MAX = 300 };
    const char *start = scenario->source;
    unsigned last = MIN(node->last_line, node->line + SHOWN_LINES_MAX - 1);
    for (unsigned number = 1; number <= last && *start; number++) {
        size_t size = strcspn(start, "\n");
        if (number >= node->line) {
            g_autofree char *line = g_strndup(start, size);
            g_string_append_printf(out, "%4u | ", number);
            append_shortened(out, line, SHOWN_LINE_SIZE_MAX);
            g_string_append_c(out, '\n');
        }
        start += size + (start[size] == '\n');
    }
}
