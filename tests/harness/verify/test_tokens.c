#include "tests/support/suite.h"

#include "harness/verify/model/tokens.h"

TEST_ROUNDS(finds_its_own_tokens_in_any_text, 8)
{
    g_autoptr(GRand) random = seeded_random(_i);
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned numbers[200];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        numbers[i] = (unsigned)g_rand_int_range(random, 0, 20);
        g_string_append_len(text, token_text("abcdef", numbers[i]).text,
                            g_rand_int_range(random, 0, TOKEN_SIZE));
        g_string_append(text, g_rand_boolean(random) ? token_text("abcdeg", numbers[i]).text
                                                     : token_text("abcdef", 20).text);
        g_string_append(text, token_text("abcdef", numbers[i]).text);
    }
    struct span rest = span_of_text(text->str);
    unsigned number = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        require(token_find("abcdef", 20, &rest, &number) && number == numbers[i], "token %zu", i);
    ck_assert(!token_find("abcdef", 20, &rest, &number));
}
