/* References, and text that only looks like one. */
#include "tests/support/suite.h"

#include "harness/yaml/references.h"

static bool resolve_as_itself(void *context G_GNUC_UNUSED, const char *name, GString *out,
                              GError **error G_GNUC_UNUSED)
{
    g_string_append_printf(out, "<%s>", name);
    return true;
}

/* As in a scenario: once for the matrix, and once for the step. */
static char *read_back(const char *text)
{
    g_autoptr(Node) written = node_new_like(&(struct node){ .kind = NODE_SCALAR });
    written->text = g_strdup(text);
    g_autoptr(Node) loaded = replace_references(written, resolve_as_itself, NULL, NULL);
    g_autoptr(Node) run = finish_references(loaded, resolve_as_itself, NULL, NULL);
    ck_assert(!has_references(run));
    return g_strdup(run->text);
}

static const char *const texts[][2] = {
    { "${a} and ${commit.lsn}", "<a> and <commit.lsn>" },
    { "$${a}$$", "$${a}$$" },
    { "$$${a}$$", "$$<a>$$" },
    { "${$}{a}", "${a}" },
    { "$HOME ${1} ${open", "$HOME ${1} ${open" },
};

TEST_EACH(only_references_are_replaced, texts)
{
    g_autofree char *result = read_back(texts[_i][0]);
    ck_assert_str_eq(result, texts[_i][1]);
}

TEST_ROUNDS(escaped_text_comes_back_as_it_was, 2)
{
    static const char *const pieces[] = { "$", "{", "}", "a", "${", "${$}", "${a}", "\n" };
    g_autoptr(GRand) random = seeded_random(_i);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 8); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *escaped = escape_references(text->str);
        g_autofree char *result = read_back(escaped);
        require(strcmp(result, text->str) == 0, "%s came back as %s", text->str, result);
    }
}
