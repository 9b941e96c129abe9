#include "harness/yaml/node.h"

#include <string.h>
#include <yaml.h>

struct loader {
    const char *path;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event;
    GHashTable *anchors;
    size_t weight;
};

static size_t line_index(const char *text, size_t offset)
{
    size_t index = 0;
    for (size_t i = 0; i < offset; i++)
        index += text[i] == '\n';
    return index;
}

const char *line_start(const char *text, size_t number)
{
    for (const char *end; number > 1 && (end = strchr(text, '\n')); number--)
        text = end + 1;
    return text;
}

/* Names the usual reasons why a line of a scenario is not the YAML that its author meant. */
static const char *hint_for(const char *problem, const char *line)
{
    if (line[strspn(line, " ")] == '\t' || strstr(line, "-\t"))
        return "YAML does not allow tabs for indenting; use spaces";
    if (g_str_has_prefix(line, "```"))
        return "remove the ``` lines that were copied with it";
    if (strstr(line, "${") && strstr(problem, "expected ','"))
        return "inside [...] or {...}, put quotes round text that holds ${...}";
    if (strstr(problem, "mapping values are not allowed"))
        return "put quotes round text that holds \": \", and start each key of a step right under "
               "its verb";
    if (strstr(line, ": >=") || strstr(problem, "cannot start any token"))
        return "put quotes round a value that starts with a symbol";
    if (strstr(problem, "unknown escape"))
        return "use single quotes for text with backslashes";
    if (strstr(problem, "expected key") || strstr(problem, "expected '-'"))
        return "check the indentation, and that quotes enclose the whole value";
    return NULL;
}

static bool reject_syntax(const struct loader *loader, GError **error)
{
    const yaml_parser_t *parser = &loader->parser;
    size_t index = parser->error == YAML_READER_ERROR
                       ? line_index(loader->text, parser->problem_offset)
                       : parser->problem_mark.line;
    const char *start = line_start(loader->text, index + 1);
    g_autofree char *line = g_strndup(start, MIN(strcspn(start, "\n"), 200));
    const char *problem = parser->problem ? parser->problem : "it cannot be read";
    set_error(error, STATUS_BAD_INPUT, "%s:%zu: this is not YAML: %s", loader->path, index + 1,
              problem);
    if (parser->context && parser->context_mark.line != index)
        error_append(error, ", %s that starts on line %zu", parser->context,
                     parser->context_mark.line + 1);
    if (*line)
        error_append(error, "\n  %s", line);
    const char *odd_space = strstr(loader->text, "\u00a0");
    if (odd_space && odd_space < start + strlen(line))
        error_append(error, "\nhint: line %zu holds a no-break space, which is no space to YAML",
                     line_index(loader->text, (size_t)(odd_space - loader->text)) + 1);
    if (hint_for(problem, line))
        error_append(error, "\nhint: %s", hint_for(problem, line));
    return false;
}

static bool advance(struct loader *loader, GError **error)
{
    yaml_event_delete(&loader->event);
    return yaml_parser_parse(&loader->parser, &loader->event) || reject_syntax(loader, error);
}

/* The place of the present event, as a node. */
static struct node here(const struct loader *loader, enum node_kind kind)
{
    const yaml_event_t *event = &loader->event;
    unsigned line = (unsigned)event->start_mark.line + 1;
    unsigned last_line = (unsigned)event->end_mark.line + (event->end_mark.column > 0);
    return (struct node){ kind, loader->path, line, .last_line = MAX(line, last_line) };
}

static bool fill_scalar(const struct loader *loader, struct node *node, GError **error)
{
    const yaml_event_t *event = &loader->event;
    node->text = g_strdup((const char *)event->data.scalar.value);
    node->is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                    (!*node->text || strcmp(node->text, "~") == 0 ||
                     g_ascii_strcasecmp(node->text, "null") == 0);
    /* YAML drops a leading "!" or "!word", which would turn a shell's "not" into its opposite. */
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && *tag == '!')
        return node_reject(node, error, "put quotes round text that starts with !");
    return strlen(node->text) == event->data.scalar.length ||
           node_reject(node, error, "text cannot hold a NUL character");
}

static bool check_key(const struct node *key, GHashTable *seen, GError **error)
{
    if (key->kind != NODE_SCALAR)
        return node_reject(key, error,
                           "a key has to be plain text; quote a value that starts "
                           "with [ or {");
    g_autofree char *name = g_ascii_strdown(key->text, -1);
    const struct node *earlier = g_hash_table_lookup(seen, name);
    if (earlier)
        return node_reject(key, error, "\"%s\" is repeated from line %u; is a \"- \" missing?",
                           key->text, earlier->line);
    g_hash_table_insert(seen, g_steal_pointer(&name), (void *)key);
    return true;
}

static struct node *load_node(struct loader *loader, unsigned depth, GError **error);

static bool check_depth(const struct node *node, unsigned depth, GError **error)
{
    return depth + node->height <= YAML_DEPTH_MAX ||
           node_reject(node, error, "nested deeper than the limit of %d", YAML_DEPTH_MAX);
}

/* Replaces the key "<<" by those entries of its map, or maps, that `map` lacks. */
static bool apply_merge_key(struct node *map, GHashTable *seen, GError **error)
{
    guint index = 0;
    if (!g_ptr_array_find(map->items, g_hash_table_lookup(seen, "<<"), &index))
        return true;
    g_autoptr(Node) merge_key = g_ptr_array_steal_index(map->items, index);
    g_autoptr(Node) value = g_ptr_array_steal_index(map->items, index);
    bool is_list = value->kind == NODE_LIST;
    for (guint i = 0; i < (is_list ? node_count(value) : 1); i++) {
        const struct node *source = is_list ? node_item(value, i) : value;
        if (source->kind != NODE_MAP)
            return node_reject(merge_key, error, "the merge key << takes a map, as in <<: *name");
        for (guint j = 0; j < node_count(source); j++) {
            if (!check_key(node_key(source, j), seen, NULL))
                continue;
            g_ptr_array_add(map->items, g_rc_box_acquire((void *)node_key(source, j)));
            g_ptr_array_add(map->items, g_rc_box_acquire((void *)node_item(source, j)));
        }
    }
    return true;
}

static bool fill_items(struct loader *loader, struct node *node, unsigned depth, GError **error)
{
    node->height = 1;
    if (!check_depth(node, depth, error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (advance(loader, error)) {
        if (loader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (loader->event.type == YAML_MAPPING_END_EVENT)
            return apply_merge_key(node, seen, error);
        struct node *item = load_node(loader, depth + 1, error);
        if (!item)
            return false;
        g_ptr_array_add(node->items, item);
        node->last_line = MAX(node->last_line, item->last_line);
        /* An alias brings its own nesting along. */
        node->height = MAX(node->height, item->height + 1);
        if (!check_depth(node, depth, error))
            return false;
        if (node->kind == NODE_MAP && node->items->len % 2 == 1 && !check_key(item, seen, error))
            return false;
    }
    return false;
}

static bool add_weight(struct loader *loader, size_t weight, GError **error)
{
    const struct node place = here(loader, NODE_SCALAR);
    loader->weight += weight;
    return loader->weight <= YAML_NODES_MAX ||
           node_reject(&place, error, "more than the limit of %d values, with aliases expanded",
                       YAML_NODES_MAX);
}

static struct node *load_alias(struct loader *loader, GError **error)
{
    const char *name = (const char *)loader->event.data.alias.anchor;
    struct node *anchored = g_hash_table_lookup(loader->anchors, name);
    const struct node place = here(loader, NODE_SCALAR);
    if (!anchored) {
        (void)node_reject(&place, error, "*%s refers to no earlier &%s", name, name);
        return NULL;
    }
    return add_weight(loader, anchored->weight, error) ? g_rc_box_acquire(anchored) : NULL;
}

/* Loads the node that the present event starts. */
static struct node *load_node(struct loader *loader, unsigned depth, GError **error)
{
    const yaml_event_t *event = &loader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return load_alias(loader, error);
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    enum node_kind collection = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    const struct node place = here(loader, is_scalar ? NODE_SCALAR : collection);
    g_autoptr(Node) node = node_new_like(&place);
    /* Scalars, lists and maps all keep their anchor first. */
    g_autofree char *anchor = g_strdup((const char *)event->data.scalar.anchor);
    size_t weight_before = loader->weight;
    size_t own_weight = 1 + (is_scalar ? event->data.scalar.length / YAML_BYTES_PER_NODE : 0);
    if (!add_weight(loader, own_weight, error) ||
        !(is_scalar ? fill_scalar(loader, node, error) : fill_items(loader, node, depth, error)))
        return NULL;
    node->weight = loader->weight - weight_before;
    if (anchor)
        g_hash_table_insert(loader->anchors, g_steal_pointer(&anchor), g_rc_box_acquire(node));
    return g_steal_pointer(&node);
}

/* Moves to the start of the next document's top node, or to the end of the text. */
static bool advance_to_content(struct loader *loader, GError **error)
{
    for (;;) {
        if (!advance(loader, error))
            return false;
        const yaml_event_t *event = &loader->event;
        bool is_blank = event->type == YAML_SCALAR_EVENT && event->data.scalar.length == 0;
        if (!is_blank && event->type != YAML_STREAM_START_EVENT &&
            event->type != YAML_DOCUMENT_START_EVENT && event->type != YAML_DOCUMENT_END_EVENT)
            return true;
    }
}

static bool load_document(struct loader *loader, struct node **root, GError **error)
{
    if (!advance_to_content(loader, error))
        return false;
    if (loader->event.type == YAML_STREAM_END_EVENT)
        return bad_input(error, "%s:1: the file is empty", loader->path);
    if (!(*root = load_node(loader, 0, error)) || !advance_to_content(loader, error))
        return false;
    const struct node place = here(loader, NODE_SCALAR);
    return loader->event.type == YAML_STREAM_END_EVENT ||
           node_reject(&place, error, "a second YAML document starts here; use a file for each");
}

struct node *node_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)node_unref);
    struct loader loader = { .path = g_intern_string(path), .text = text, .anchors = anchors };
    yaml_parser_initialize(&loader.parser);
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text, strlen(text));
    g_autoptr(Node) root = NULL;
    bool loaded = load_document(&loader, &root, error);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    return loaded ? g_steal_pointer(&root) : NULL;
}
