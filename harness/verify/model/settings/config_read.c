#include "harness/verify/model/settings/config.h"

#include "base/strv.h"
#include "base/suggest.h"
#include "base/text.h"

char *path_beside(const struct node *node, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(node->path);
    return g_path_is_absolute(path) || g_str_equal(folder, ".")
               ? g_strdup(path)
               : g_build_filename(folder, path, NULL);
}

static bool add_text(GStrvBuilder *texts, const struct verify_option *option,
                     const struct node *name, const struct node *item, GError **error)
{
    if (item->kind == NODE_MAP)
        return node_reject(item, error,
                           "%s: expected text, not a map; a placeholder that starts a value needs "
                           "quotes, as in \"{dsn}\"",
                           option->name);
    if (item->kind == NODE_LIST)
        return node_reject(item, error, "%s: expected text, not a list", option->name);
    g_autofree char *text = name ? g_strconcat(name->text, "=", item->text, NULL)
                            : option->type == OPTION_PATH && *item->text
                                ? path_beside(item, item->text)
                                : g_strdup(item->text);
    g_strv_builder_add(texts, text);
    return true;
}

static bool read_value(struct settings *settings, const struct verify_option *option,
                       const struct node *value, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    bool is_pairs = option->type == OPTION_PAIRS && value->kind == NODE_MAP;
    bool is_many = is_pairs || (option->type >= OPTION_WORDS && value->kind == NODE_LIST);
    if (option->type == OPTION_COMMAND && !is_many)
        STRV_ADD(builder, "/bin/sh", "-c");
    for (guint i = 0; i < (is_many ? node_count(value) : 1); i++) {
        if (!add_text(builder, option, is_pairs ? node_key(value, i) : NULL,
                      is_many ? node_item(value, i) : value, error))
            return false;
    }
    g_auto(GStrv) texts = g_strv_builder_end(builder);
    g_autofree char *origin = g_strdup_printf("%s:%u: %s", value->path, value->line, option->name);
    settings_give(settings, option, (const char *const *)texts, origin);
    return true;
}

static bool reject_key(const struct node *key, unsigned traits, const char *const *others,
                       GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct verify_option *option = verify_options; option->name; option++) {
        if ((option->traits & traits) == traits)
            g_ptr_array_add(names, (char *)option->name);
    }
    for (; *others; others++)
        g_ptr_array_add(names, (char *)*others);
    g_autofree char *message = unknown_word_message("key", key->text, names);
    return node_reject(key, error, "%s", message);
}

bool settings_read(struct settings *settings, const struct node *map, unsigned traits,
                   const char *const *others, GError **error)
{
    if (map->kind != NODE_MAP)
        return node_reject(map, error, "expected keys with values, such as \"sink: http\"");
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < node_count(map); i++) {
        const struct node *key = node_key(map, i);
        g_autofree char *name = g_strdelimit(g_ascii_strdown(key->text, -1), "_", '-');
        const struct verify_option *option = option_find(name);
        if (g_strv_contains(others, name))
            continue;
        if (!option || (option->traits & traits) != traits)
            return reject_key(key, traits, others, error);
        if (!g_hash_table_add(seen, (void *)option))
            return node_reject(key, error, "%s is given twice", option->name);
        if (node_item(map, i)->is_null)
            return node_reject(key, error, "%s needs a value, such as %s", name, option->example);
        if (!read_value(settings, option, node_item(map, i), error))
            return false;
    }
    g_autofree char *folder = g_path_get_dirname(map->path);
    if (node_get(map, "consumer") && !node_get(map, "directory"))
        settings_give(settings, option_find("directory"), (const char *[]){ folder, NULL },
                      map->path);
    return true;
}

bool settings_load(struct settings *settings, const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, error);
    if (text && g_regex_match_simple("\\A(\\s++|#.*+)*+\\z", text, 0, 0))
        return true;
    g_autoptr(Node) root = text ? node_parse(path, text, error) : NULL;
    return root && settings_read(settings, root, 0, (const char *[]){ NULL }, error);
}
