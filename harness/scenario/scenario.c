#include "harness/scenario/scenario.h"

#include "base/text.h"
#include "harness/scenario/order.h"
#include "harness/scenario/requirements.h"
#include "harness/scenario/sequence.h"
#include "harness/scenario/stage/cast.h"
#include "harness/yaml/references.h"

const struct key scenario_keys[] = {
    { "about", SHAPE_TEXT, .traits = KEY_MAY_BE_EMPTY,
      .about = "What the scenario shows, in a sentence." },
    { "requires", SHAPE_MAP, .keys = requirement_keys, .about = "Without these it is skipped." },
    { "matrix", SHAPE_ANY,
      .about = "Lists of values for ${NAME}. The scenario runs once for each combination." },
    { "seed", SHAPE_TEXT, check_count, .about = "For rules that use chance= or jitter=." },
    { "publisher", SHAPE_MAP, .traits = KEY_MAY_BE_EMPTY, .keys = server_keys,
      .about = "The server behind the proxy." },
    { "subscriber", SHAPE_MAP, .traits = KEY_MAY_BE_EMPTY, .keys = server_keys,
      .about = "The second server, started if it is declared or used." },
    { "servers", SHAPE_MAPS, check_new_server_name, .keys = server_keys,
      .about = "More servers, by name." },
    { "steps", SHAPE_STEPS, .traits = KEY_REQUIRED, .about = "Each is a verb with its modifiers." },
    { 0 },
};

static bool count_combinations(const struct node *matrix, guint *count, GError **error)
{
    if (matrix && matrix->kind != NODE_MAP)
        return node_reject(matrix, error, "matrix takes a map, such as {mode: [on, off]}");
    if (node_count(matrix) > MATRIX_NAMES_MAX)
        return node_reject(matrix, error, "the matrix is over the limit of %d names",
                           MATRIX_NAMES_MAX);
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
    *count = (guint)size;
    return true;
}

struct combination {
    const struct node *matrix;
    guint index;
    size_t weight; /* of all the file's scenarios, as node.h counts it */
};

static bool add_weight(struct combination *combination, size_t weight, GError **error)
{
    return (combination->weight += weight) <= YAML_NODES_MAX ||
           bad_input(error, "more than the limit of %d values, with the matrix expanded",
                     YAML_NODES_MAX);
}

/* The last axis changes fastest. */
static const char *matrix_value(const struct combination *combination, guint axis)
{
    guint index = combination->index;
    for (guint i = node_count(combination->matrix) - 1; i > axis; i--)
        index /= node_count(node_item(combination->matrix, i));
    const struct node *values = node_item(combination->matrix, axis);
    return node_item(values, index % node_count(values))->text;
}

static bool resolve_matrix_value(void *context, const char *name, GString *out, GError **error)
{
    struct combination *combination = context;
    for (guint i = 0; i < node_count(combination->matrix); i++) {
        if (strcmp(node_key(combination->matrix, i)->text, name) == 0) {
            const char *value = matrix_value(combination, i);
            g_string_append(out, value);
            return add_weight(combination, strlen(value) / YAML_BYTES_PER_NODE, error);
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
    return (scenario->cast = cast_new(root, error)) &&
           sequence_check(node_get(root, "steps"), node_get(root, "matrix"), scenario->cast,
                          error) &&
           step_order_check(node_get(root, "steps"), error);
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
    struct combination combination = { .matrix = node_get(root, "matrix") };
    guint count = 0;
    if (!count_combinations(combination.matrix, &count, error))
        return false;
    if (!add_weight(&combination, count * root->weight, error))
        return node_locate(root, error);
    for (; combination.index < count; combination.index++) {
        struct scenario *scenario = g_new0(struct scenario, 1);
        scenario->name = make_name(path, &combination);
        scenario->source = g_ref_string_acquire(source);
        scenario->root = replace_references(root, resolve_matrix_value, &combination, error);
        g_ptr_array_add(scenarios, scenario);
        if (!scenario->root || !check_scenario(scenario, error))
            return false;
    }
    return true;
}

void scenario_free(struct scenario *scenario)
{
    g_free(scenario->name);
    g_free(scenario->group);
    g_ref_string_release(scenario->source);
    node_unref(scenario->root);
    g_clear_pointer(&scenario->cast, g_array_unref);
    g_free(scenario);
}

char *scenario_skip_reason(const struct scenario *scenario, int major)
{
    const char *versions = node_get_text(node_get(scenario->root, "requires"), "postgres");
    return versions_include(versions, major)
               ? NULL
               : g_strdup_printf("needs PostgreSQL %s, and this is %d", versions, major);
}

char *scenario_step_text(const struct scenario *scenario, const struct node *step)
{
    const char *line = line_start(scenario->source, step->line);
    size_t indent = strspn(line, " -");
    GString *text = g_string_new(NULL);
    for (unsigned number = step->line; number <= step->last_line && *line; number++) {
        line += number == step->line ? indent : MIN(indent, strspn(line, " "));
        size_t size = strcspn(line, "\n");
        size += line[size] == '\n';
        g_string_append_len(text, line, (gssize)size);
        line += size;
    }
    return g_strchomp(g_string_free(text, false));
}

void scenario_append_source(const struct scenario *scenario, const struct node *node, GString *out)
{
    enum { SHOWN_LINES_MAX = 12, SHOWN_LINE_SIZE_MAX = 300 };
    const char *start = line_start(scenario->source, node->line);
    unsigned last = MIN(node->last_line, node->line + SHOWN_LINES_MAX - 1);
    for (unsigned number = node->line; number <= last && *start; number++) {
        size_t size = strcspn(start, "\n");
        g_autofree char *line = g_strndup(start, size);
        g_string_append_printf(out, "%4u | ", number);
        append_shortened(out, line, SHOWN_LINE_SIZE_MAX);
        g_string_append_c(out, '\n');
        start += size + (start[size] == '\n');
    }
}
