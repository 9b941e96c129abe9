#include "harness/yaml/schema.h"

#include "base/suggest.h"
#include "base/units.h"
#include "harness/yaml/references.h"

static bool check_text(const struct key *key, const struct node *value, GError **error)
{
    if (value->kind == NODE_MAP)
        return node_reject(value, error,
                           "%s takes text, but this is a map; put quotes round text that holds "
                           "\": \" or starts with {",
                           key->name);
    if (value->kind == NODE_LIST)
        return node_reject(value, error, "%s takes text here, not a list", key->name);
    if (value->is_null || !*value->text)
        return node_reject(value, error, "%s needs a value", key->name);
    return !key->check || has_references(value) || key->check(value->text, error) ||
           node_locate(value, error);
}

static bool check_texts(const struct key *key, const struct node *value, GError **error)
{
    if (value->kind != NODE_LIST)
        return check_text(key, value, error);
    for (guint i = 0; i < node_count(value); i++) {
        if (!check_text(key, node_item(value, i), error))
            return false;
    }
    return node_count(value) || node_reject(value, error, "%s has an empty list", key->name);
}

static bool check_arguments(const struct key *key, const struct node *value, GError **error)
{
    if (value->kind != NODE_LIST || node_count(value) == 0)
        return check_texts(key, value, error);
    for (guint i = 0; i < node_count(value); i++) {
        const struct node *item = node_item(value, i);
        if ((i == 0 || item->kind != NODE_SCALAR) && !check_text(key, item, error))
            return false;
    }
    return true;
}

static bool check_map(const struct key *key, const struct node *value, GError **error)
{
    if (value->kind != NODE_MAP)
        return node_reject(value, error, "%s takes a map, such as {%s: ...}", key->name,
                           key->keys->name);
    return schema_check(value, key->keys, NULL, error);
}

static bool check_maps(const struct key *key, const struct node *value, GError **error)
{
    if (value->kind != NODE_MAP)
        return node_reject(value, error, "%s takes a map of names, such as {east: {}}", key->name);
    for (guint i = 0; i < node_count(value); i++) {
        const struct node *name = node_key(value, i);
        const struct key entry = { name->text, .keys = key->keys };
        if (!key->check(name->text, error))
            return node_locate(name, error);
        if (!node_item(value, i)->is_null && !check_map(&entry, node_item(value, i), error))
            return false;
    }
    return true;
}

static bool check_settings(const struct key *key, const struct node *value, GError **error)
{
    if (value->kind != NODE_MAP)
        return node_reject(value, error, "%s takes a map, such as {name: value}", key->name);
    for (guint i = 0; i < node_count(value); i++) {
        const struct node *name = node_key(value, i);
        if (key->check && !key->check(name->text, error))
            return node_locate(name, error);
        if (node_item(value, i)->kind != NODE_SCALAR)
            return node_reject(name, error, "%s takes a single value", name->text);
    }
    return true;
}

static bool holds_only_values(const struct node *node, unsigned depth_left)
{
    bool holds = node->kind == NODE_SCALAR || (node->kind == NODE_LIST && depth_left > 0);
    for (guint i = 0; holds && node->kind == NODE_LIST && i < node_count(node); i++)
        holds = holds_only_values(node_item(node, i), depth_left - 1);
    return holds;
}

static bool check_value(const struct key *key, const struct node *value, GError **error)
{
    if (value->is_null && (key->traits & KEY_MAY_BE_EMPTY))
        return true;
    switch (key->shape) {
    case SHAPE_TEXT:
        return check_text(key, value, error);
    case SHAPE_TEXTS:
        return check_texts(key, value, error);
    case SHAPE_SETTINGS:
        return check_settings(key, value, error);
    case SHAPE_ROWS:
        return holds_only_values(value, 2) ||
               node_reject(value, error,
                           "%s takes a value, a list of values or a list of rows; put quotes round "
                           "text that starts with {",
                           key->name);
    case SHAPE_ARGUMENTS:
        return check_arguments(key, value, error);
    case SHAPE_MAP:
        return check_map(key, value, error);
    case SHAPE_MAPS:
        return check_maps(key, value, error);
    default:
        return true;
    }
}

static const struct key *find_key(const struct key *keys, const char *name, GPtrArray *names)
{
    for (; keys && keys->name; keys++) {
        if (g_ascii_strcasecmp(keys->name, name) == 0)
            return keys;
        g_ptr_array_add(names, (char *)keys->name);
    }
    return NULL;
}

bool schema_check(const struct node *map, const struct key *keys, const struct key *more,
                  GError **error)
{
    for (guint i = 0; i < node_count(map); i++) {
        const struct node *name = node_key(map, i);
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        const struct key *key = find_key(keys, name->text, names);
        if (!key && !(key = find_key(more, name->text, names))) {
            g_autofree char *message = unknown_word_message("key", name->text, names);
            return node_reject(name, error, "%s", message);
        }
        if (!check_value(key, node_item(map, i), error))
            return false;
    }
    for (const struct key *key = keys; key->name; key++) {
        if ((key->traits & KEY_REQUIRED) && !node_get(map, key->name))
            return node_reject(map, error, "\"%s:\" is missing", key->name);
    }
    return true;
}

static bool expect_that(bool valid, const char *text, const char *expected, GError **error)
{
    return valid || bad_input(error, "expected %s, not \"%s\"", expected, text);
}

bool check_boolean(const char *text, GError **error)
{
    return expect_that(parse_boolean(text, &(bool){ false }), text, BOOLEAN_EXPECTED, error);
}

bool check_count(const char *text, GError **error)
{
    return expect_that(parse_count(text, &(uint64_t){ 0 }), text, "a whole number", error);
}

bool check_duration(const char *text, GError **error)
{
    return expect_that(parse_duration(text, &(int64_t){ 0 }), text, DURATION_EXPECTED, error);
}

bool check_sqlstate(const char *text, GError **error)
{
    return expect_that(is_sqlstate(text), text, SQLSTATE_EXPECTED, error);
}

GRegex *compile_regex(const char *text, GError **error)
{
    g_autofree char *source = g_strndup(text, strlen(text) - g_str_has_suffix(text, "\n"));
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(source, 0, 0, &cause);
    if (!regex)
        set_error(error, STATUS_BAD_INPUT, "%s", cause->message);
    return regex;
}

bool check_regex(const char *text, GError **error)
{
    g_autoptr(GRegex) regex = compile_regex(text, error);
    return regex != NULL;
}

bool check_choice(const char *kind, const char *text, const char *const *choices, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *choices; choices++) {
        if (g_ascii_strcasecmp(*choices, text) == 0)
            return true;
        g_ptr_array_add(names, (char *)*choices);
    }
    g_autofree char *message = unknown_word_message(kind, text, names);
    return bad_input(error, "%s", message);
}

bool get_flag(const struct node *map, const char *key)
{
    const char *text = node_get_text(map, key);
    bool flag = false;
    return text && parse_boolean(text, &flag) && flag;
}

int64_t get_duration(const struct node *map, const char *key, int64_t default_us)
{
    const char *text = node_get_text(map, key);
    if (text)
        parse_duration(text, &default_us);
    return default_us;
}
