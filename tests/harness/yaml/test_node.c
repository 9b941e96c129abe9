/* The YAML reader. */
#include "tests/support/suite.h"

#include "harness/yaml/node.h"

static struct node *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    struct node *root = node_parse("f.yaml", text, &error);
    ck_assert_msg(root, "%s", error ? error->message : "");
    return root;
}

TEST(scalars_stay_as_they_were_typed)
{
    g_autoptr(Node) root = parse("[08006, 1.10, off, 0x10, 1e3, 'null', 2026-01-05]");
    const char *const texts[] = { "08006", "1.10", "off", "0x10", "1e3", "null", "2026-01-05" };
    ck_assert_uint_eq(node_count(root), G_N_ELEMENTS(texts));
    for (guint i = 0; i < node_count(root); i++) {
        ck_assert_str_eq(node_item(root, i)->text, texts[i]);
        ck_assert(!node_item(root, i)->is_null);
    }
}

TEST(only_unquoted_nothing_is_null)
{
    g_autoptr(Node) root = parse("a:\nb: ~\nc: NULL\nd: ''\n");
    ck_assert(!node_get_text(root, "a") && !node_get_text(root, "b") && !node_get_text(root, "c"));
    ck_assert_uint_eq(node_count(node_get(root, "a")), 0);
    ck_assert_str_eq(node_get_text(root, "D"), "");
    ck_assert_ptr_null(node_get(root, "e"));
}

TEST(nodes_know_their_lines)
{
    g_autoptr(Node) root = parse("# note\n---\n- a: |\n    one\n    two\n  b: 1\n\n- c: 2\n...\n");
    const struct node *first = node_item(root, 0);
    ck_assert_uint_eq(first->line, 3);
    ck_assert_uint_eq(node_get(first, "a")->last_line, 5);
    ck_assert_uint_eq(first->last_line, 6);
    ck_assert_uint_eq(node_item(root, 1)->line, 8);
    ck_assert_uint_eq(node_item(root, 1)->last_line, 8);
}

TEST(an_alias_is_its_anchor)
{
    g_autoptr(Node) root = parse("- &step {read: s}\n- *step\n- &list [1]\n- *list\n");
    ck_assert_ptr_eq(node_item(root, 0), node_item(root, 1));
    ck_assert_ptr_eq(node_item(root, 2), node_item(root, 3));
}

TEST(a_merge_key_brings_the_entries_that_a_map_lacks)
{
    g_autoptr(Node) root = parse("- &a {x: a, y: a}\n- &b {y: b, z: b}\n"
                                 "- {<<: *a, X: own}\n- {<<: [*a, *b]}\n");
    const struct node *single = node_item(root, 2);
    ck_assert_uint_eq(node_count(single), 2);
    ck_assert_str_eq(node_get_text(single, "x"), "own");
    ck_assert_str_eq(node_get_text(single, "y"), "a");
    const struct node *several = node_item(root, 3);
    ck_assert_uint_eq(node_count(several), 3);
    ck_assert_str_eq(node_get_text(several, "y"), "a");
    ck_assert_str_eq(node_get_text(several, "z"), "b");
}

static const struct {
    const char *text;
    const char *place;
    const char *cause;
} mistakes[] = {
    { "", "f.yaml:1:", "the file is empty" },
    { "# only this\n---\n", "f.yaml:1:", "the file is empty" },
    { "a:\n\t- b\n", "f.yaml:2:", "does not allow tabs" },
    { "a: 1\nb: [x lsn=${begin.lsn}]\n", "f.yaml:2:", "put quotes round text that holds ${...}" },
    { "a:\n  - log: ERROR: x\n", "f.yaml:2:", "put quotes round text that holds \": \"" },
    { "a:\n  postgres: >=15\n", "f.yaml:2:", "starts with a symbol" },
    { "a: \"\\d+\"\n", "f.yaml:1:", "use single quotes" },
    { "a:\n  - b: 1\n c: 2\n", "f.yaml:3:", "check the indentation" },
    { "a: 'open\nb: 2\n", "f.yaml:3:", "that starts on line 1" },
    { "sql: 1\nx: 2\nSQL: 3\n", "f.yaml:3:", "repeated from line 1" },
    { "a: 1\n[b]: 2\n", "f.yaml:2:", "a key has to be plain text" },
    { "a: 1\nexec: ! grep x\n", "f.yaml:2:", "put quotes round" },
    { "a: \"x\\0y\"\n", "f.yaml:1:", "NUL" },
    { "a: 1\nb: \x01\n", "f.yaml:2:", "control characters" },
    { "```yaml\na: 1\n```\n", "f.yaml:1:", "remove the ``` lines" },
    { "a:\u00a01\nb: 2\n", "f.yaml:", "line 1 holds a no-break space" },
    { "a: 1\n<<: b\n", "f.yaml:2:", "the merge key << takes a map" },
    { "a: *b\n", "f.yaml:1:", "no earlier &b" },
    { "&a [*a]\n", "f.yaml:1:", "no earlier &a" },
    { "a: 1\n---\nb: 2\n", "f.yaml:3:", "a second YAML document" },
};

static char *refusal_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(node_parse("f.yaml", text, &error));
    ck_assert_int_eq(error_status(error), STATUS_BAD_INPUT);
    return g_strdup(error->message);
}

TEST_EACH(a_mistake_is_placed_and_explained, mistakes)
{
    g_autofree char *message = refusal_of(mistakes[_i].text);
    assert_contains(message, mistakes[_i].place);
    assert_contains(message, mistakes[_i].cause);
}

TEST(deep_nesting_is_refused)
{
    g_autofree char *text = g_strnfill(1000000, '[');
    g_autofree char *message = refusal_of(text);
    assert_contains(message, "nested deeper than the limit");
}

TEST(aliases_cannot_multiply_without_limit)
{
    g_autoptr(GString) text = g_string_new("- &a0 [x, x]\n");
    for (int i = 1; i < 28; i++)
        g_string_append_printf(text, "- &a%d [*a%d, *a%d]\n", i, i - 1, i - 1);
    g_autofree char *message = refusal_of(text->str);
    assert_contains(message, "with aliases expanded");
}

TEST(aliases_cannot_nest_without_limit)
{
    g_autoptr(GString) text = g_string_new("- &a0 [x]\n");
    for (int i = 1; i < 100; i++)
        g_string_append_printf(text, "- &a%d [*a%d]\n", i, i - 1);
    g_autofree char *message = refusal_of(text->str);
    assert_contains(message, "nested deeper than the limit");
}

TEST_ROUNDS(any_text_gives_a_tree_or_a_placed_error, 4)
{
    static const char *const pieces[] = { "- ", ": ", "\n", "  ",  "[",  "]", "{",
                                          "}",  ", ", "a",  "&x ", "*x", "|", "'",
                                          "\"", "#",  "? ", "---", "é",  "\t" };
    g_autoptr(GRand) random = seeded_random(_i);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 12); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(GError) error = NULL;
        g_autoptr(Node) root = node_parse("f.yaml", text->str, &error);
        require(root ? !error : error && g_str_has_prefix(error->message, "f.yaml:"), "%s",
                text->str);
    }
}
