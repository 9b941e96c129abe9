#include "harness/scenario/references.h"

#include <string.h>

struct reference {
    const char *start;
    const char *end;
};

static bool find_reference(const char *text, struct reference *found)
{
    while ((text = strchr(text, '$'))) {
        size_t dollars = strspn(text, "$");
        text += dollars;
        if (dollars % 2 == 0 || *text != '{' || !(g_ascii_isalpha(text[1]) || text[1] == '_'))
            continue;
        const char *end = text + 1 + strcspn(text + 1, "${}\n");
        if (*end == '}') {
            *found = (struct reference){ text - 1, end + 1 };
            return true;
        }
    }
    return false;
}

bool has_references(const char *text)
{
    struct reference found;
    return find_reference(text, &found);
}

static char *replace_in_text(const char *text, resolver resolve, void *context, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (struct reference found; find_reference(text, &found); text = found.end) {
        g_string_append_len(out, text, found.start - text);
        g_autofree char *name = g_strndup(found.start + 2, (size_t)(found.end - found.start) - 3);
        GError *cause = NULL;
        if (resolve(context, name, out, &cause))
            continue;
        if (cause) {
            g_propagate_error(error, cause);
            return NULL;
        }
        g_string_append_len(out, found.start, found.end - found.start);
    }
    g_string_append(out, text);
    return g_string_free(g_steal_pointer(&out), false);
}

struct node *replace_references(const struct node *node, resolver resolve, void *context,
                                GError **error)
{
    if (node->kind == NODE_SCALAR && !has_references(node->text))
        return g_rc_box_acquire((void *)node);
    g_autoptr(Node) copy = node_new_like(node);
    if (node->kind == NODE_SCALAR) {
        copy->text = replace_in_text(node->text, resolve, context, error);
        return copy->text || node_locate(node, error) ? g_steal_pointer(&copy) : NULL;
    }
    for (guint i = 0; i < node->items->len; i++) {
        struct node *item = node->items->pdata[i];
        bool is_key = node->kind == NODE_MAP && i % 2 == 0;
        item = is_key ? g_rc_box_acquire(item) : replace_references(item, resolve, context, error);
        if (!item)
            return NULL;
        g_ptr_array_add(copy->items, item);
    }
    return g_steal_pointer(&copy);
}

bool check_variable_name(const char *name, GError **error)
{
    return g_regex_match_simple("^[A-Za-z_][\\w-]*\\z", name, G_REGEX_RAW, 0) ||
           bad_input(error, "\"%s\" cannot be a name; use letters, digits, - and _", name);
}
