#include "harness/yaml/node.h"

struct node *node_new_like(const struct node *model)
{
    struct node *node = g_rc_box_new(struct node);
    *node = *model;
    node->text = NULL;
    node->items = model->kind == NODE_SCALAR
                      ? NULL
                      : g_ptr_array_new_with_free_func((GDestroyNotify)node_unref);
    return node;
}

static void clear_node(void *data)
{
    struct node *node = data;
    g_free(node->text);
    g_clear_pointer(&node->items, g_ptr_array_unref);
}

void node_unref(struct node *node)
{
    if (node)
        g_rc_box_release_full(node, clear_node);
}

guint node_count(const struct node *node)
{
    if (!node || node->kind == NODE_SCALAR)
        return node && !node->is_null;
    return node->kind == NODE_MAP ? node->items->len / 2 : node->items->len;
}

const struct node *node_item(const struct node *node, guint index)
{
    if (node->kind == NODE_SCALAR)
        return node;
    return node->items->pdata[node->kind == NODE_MAP ? 2 * index + 1 : index];
}

const struct node *node_key(const struct node *map, guint index)
{
    return map->items->pdata[(size_t)2 * index];
}

const struct node *node_get(const struct node *map, const char *key)
{
    for (guint i = 0; map && map->kind == NODE_MAP && i < node_count(map); i++) {
        if (g_ascii_strcasecmp(node_key(map, i)->text, key) == 0)
            return node_item(map, i);
    }
    return NULL;
}

const char *node_get_text(const struct node *map, const char *key)
{
    const struct node *value = node_get(map, key);
    return value && !value->is_null ? value->text : NULL;
}

bool node_locate(const struct node *node, GError **error)
{
    g_autofree char *place = g_strconcat(node->path, ":", NULL);
    if (error && *error && !g_str_has_prefix((*error)->message, place))
        g_prefix_error(error, "%s%u: ", place, node->line);
    return false;
}
