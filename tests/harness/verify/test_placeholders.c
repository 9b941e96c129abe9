#include "tests/support/suite.h"

#include "harness/verify/model/settings/placeholders.h"

static GHashTable *with_value(const char *value)
{
    GHashTable *values = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(values, "dsn", (char *)value);
    return values;
}

static const char *const fills[][2] = {
    { "a {dsn}{dsn} b", "a {slot}{slot} b" },
    { "{\"k\":{dsn}}", "{\"k\":{slot}}" },
    { "${dsn} {{dsn}} {other} {} {dsn", "${dsn} {{dsn}} {other} {} {dsn" },
};

TEST_EACH(fills_only_known_names_and_only_once, fills)
{
    g_autoptr(GHashTable) values = with_value("{slot}");
    g_hash_table_insert(values, "slot", "never");
    g_autofree char *filled = placeholders_fill(fills[_i][0], values);
    ck_assert_str_eq(filled, fills[_i][1]);
}

static const char *const commands[] = {
    "printf %s {dsn}",
    "printf %s '{dsn}'",
    "printf %s \"{dsn}\"",
    ": \"it's\" \\' '\"'; printf %s \"\"{dsn}",
};

TEST_EACH(a_value_stays_one_text_in_the_shell, commands)
{
    static const char value[] = "a b'c\"d $(echo no) `x` \\ ; & * ?user=x\n";
    g_autoptr(GHashTable) values = with_value(value);
    g_autofree char *command = placeholders_fill_for_shell(commands[_i], values);
    g_autofree char *output = NULL;
    ck_assert(g_spawn_sync(NULL, (char *[]){ "/bin/sh", "-c", command, NULL }, NULL, 0, NULL, NULL,
                           &output, NULL, NULL, NULL));
    ck_assert_str_eq(output, value);
}

TEST(refuses_only_a_near_miss)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "state_dir");
    g_ptr_array_add(names, "port");
    unsigned line = 0;
    g_autoptr(GError) error = NULL;
    ck_assert(placeholders_check_spelling("{port} {print} ${prot} {topic}", names, &line, NULL));
    ck_assert(!placeholders_check_spelling("a\n\n{State-dir}", names, &line, &error));
    ck_assert_uint_eq(line, 3);
    assert_contains(error->message, "did you mean {state_dir}?");
}
