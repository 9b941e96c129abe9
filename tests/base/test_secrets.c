#include "base/secrets.h"
#include "tests/support/suite.h"

/* A password, a text, and what is shown of it. */
static const char *const cases[][3] = {
    { "hunter2", "{\"password\": \"hunter2\"} -phunter2", "{\"password\": \"***\"} -p***" },
    { "abc", "password: abc, abcd", "password: ***, abcd" },
    { "postgres", "postgresql://me:postgres@db", "postgresql://me:***@db" },
    { "it's a/b\"", "it%27s%20a%2fb%22 it%27s+a%2Fb%22", "*** ***" },
    { "it's a/b\"", "'it'\\''s a/b\"' 'it''s a/b\"' it\\'s\\ a\\/b\\\"", "'***' '***' ***" },
    { "a<b&c\\d", "a&lt;b&#38;c\\\\d a\\u003cb\\u0026c\\\\d", "*** ***" },
    { "pâté😀", "pâté😀 p\\u00e2t\\u00E9\\ud83d\\ude00", "*** ***" },
    { "caf\xe9 ok", "\xff caf\xe9 ok caf%E9%20ok", "\xff *** ***" },
    { "", "nothing", "nothing" },
};

TEST_EACH(a_password_is_hidden_however_it_is_spelt, cases)
{
    secret_add(cases[_i][0]);
    g_autoptr(GString) text = g_string_new(cases[_i][1]);
    secrets_hide(text);
    ck_assert_str_eq(text->str, cases[_i][2]);
}

TEST(a_token_of_several_kilobytes_is_hidden)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 400; i++)
        g_string_append_printf(text, "X-Amz-%d=a%%2F+/&", i);
    secret_add(text->str);
    secrets_hide(g_string_append(text, " after"));
    ck_assert_str_eq(text->str + strspn(text->str, "*"), " after");
}
