#include "harness/yaml/references.h"

#include <string.h>

#define DOLLAR "${$}"

struct reference {
    const char *start;
    const char *end;
};

static const char *reference_end(const char *start)
{
    if (strncmp(start, DOLLAR, strlen(DOLLAR)) == 0)
        return start + strlen(DOLLAR);
    if (start[1] != '{' || !(g_ascii_isalpha(start[2]) || start[2] == '_'))
        return NULL;
    const char *brace = start + 2 + strcspn(start + 2, "${}\n");
    return *brace == '}' ? brace + 1 : NULL;
}

static bool find_reference(const char *text, struct reference *found)
{
    while ((text = strchr(text, '$'))) {
        size_t dollars = strspn(text, "$");
        text += dollars;
        *found = (struct reference){ text - 1, dollars % 2 ? reference_end(text - 1) : NULL };
        if (found->end)
            return true;
    }
    return false;
}

bool has_references(const struct node *scalar)
{
    return !scalar->is_final && find_reference(scalar->text, &(struct reference){ 0 });
}

char *escape_references(const char *text)
{
    GString *out = g_string_new(NULL);
    for (struct reference found; find_reference(text, &found); text = found.start + 1)
        g_string_append(g_string_append_len(out, text, found.start - text), DOLLAR);
    return g_string_free(g_string_append(out, text), false);
}

struct replacement {
    resolver resolve;
    void *context;
    bool is_final;
};

static char *replace_in_text(const char *text, const struct replacement *how, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (struct reference found; find_reference(text, &found); text = found.end) {
        g_string_append_len(out, text, found.start - text);
        g_autofree char *name = g_strndup(found.start + 2, (size_t)(found.end - found.start) - 3);
        GError *cause = NULL;
        if (*name == '$')
            g_string_append(out, how->is_final ? "$" : DOLLAR);
        else if (!how->resolve(how->context, name, out, &cause))
            g_string_append_len(out, found.start, found.end - found.start);
        if (cause) {
            g_propagate_error(error, cause);
            return NULL;
        }
    }
    g_string_append(out, text);
    return g_string_free(g_steal_pointer(&out), false);
}

static struct node *replace_in_tree(const struct node *node, const struct replacement *how,
                                    GError **error)
{
    if (node->kind == NODE_SCALAR && !has_references(node))
        return g_rc_box_acquire((void *)node);
    g_autoptr(Node) copy = node_new_like(node);
    if (node->kind == NODE_SCALAR) {
        copy->text = replace_in_text(node->text, how, error);
        copy->is_final = how->is_final;
        return copy->text || node_locate(node, error) ? g_steal_pointer(&copy) : NULL;
    }
    for (guint i = 0; i < node->items->len; i++) {
        struct node *item = node->items->pdata[i];
        bool is_key = node->kind == NODE_MAP && i % 2 == 0;
        item = is_key ? g_rc_box_acquire(item) : replace_in_tree(item, how, error);
        if (!item)
            return NULL;
        g_ptr_array_add(copy->items, item);
    }
    return g_steal_pointer(&copy);
}

struct node *replace_references(const struct node *node, resolver resolve, void *context,
                                GError **error)
{
    return replace_in_tree(node, &(struct replacement){ resolve, context, false }, error);
}

struct node *finish_references(const struct node *node, resolver resolve, void *context,
                               GError **error)
{
    return replace_in_tree(node, &(struct replacement){ resolve, context, true }, error);
}

bool check_variable_name(const char *name, GError **error)
{
    return g_regex_match_simple("^[A-Za-z_][\\w-]*\\z", name, G_REGEX_RAW, 0) ||
           bad_input(error, "\"%s\" cannot be a name; use letters, digits, - and _", name);
}
