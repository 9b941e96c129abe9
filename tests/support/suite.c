#include "tests/support/suite.h"

#include "harness/system/files.h"

#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_SECONDS = 120 };

static TCase *tests;
static char *scratch_folder;

void register_test(const TTest *test, int rounds)
{
    if (!tests)
        tests = tcase_create("tests");
    tcase_add_loop_test(tests, test, 0, rounds);
}

void assert_contains_at(const char *file, int line, const char *text, const char *part)
{
    require(text && strstr(text, part), "%s:%d: expected\n%.1000s\nin\n%.2000s", file, line, part,
            text ? text : "(null)");
}

GRand *seeded_random(int round)
{
    const char *chosen = g_getenv("WALFAULT_TEST_SEED");
    const guint32 seed[] = { chosen ? g_str_hash(chosen) : 0, (guint32)round };
    return g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
}

const char *scratch_file(const char *name, const char *contents, gssize size)
{
    g_autofree char *path = g_build_filename(scratch_folder, name, NULL);
    remove(path); /* some GLib releases leave the end of a longer file */
    ck_assert(g_file_set_contents_full(path, contents, size, 0, 0600, NULL));
    return g_intern_string(path);
}

int main(int count G_GNUC_UNUSED, char **arguments)
{
    scratch_folder = g_dir_make_tmp("walfault-check-XXXXXX", NULL);
    Suite *suite = suite_create(arguments[0]);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    remove_tree(scratch_folder);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
