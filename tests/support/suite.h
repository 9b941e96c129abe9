/* suite.h: declares Check tests that register themselves, so a suite's file holds only its tests.
 *
 *     TEST(name) { ... }
 *     TEST_EACH(name, table) { ... table[_i] ... }
 *
 * Each test, and each row, runs in a process of its own. */
#pragma once

#include <check.h>
#undef fail /* base/status.h has its own */

#include <glib.h>
#include <string.h>

void register_test(const TTest *test, int rounds);

#define TEST_ROUNDS(name, rounds)                                                                  \
    static void name(int _i);                                                                      \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static const TTest test = { #name, name, __FILE__, __LINE__ };                             \
        register_test(&test, rounds);                                                              \
    }                                                                                              \
    static void name(int _i G_GNUC_UNUSED)

#define TEST(name) TEST_ROUNDS(name, 1)
#define TEST_EACH(name, table) TEST_ROUNDS(name, G_N_ELEMENTS(table))

/* Unlike ck_assert_msg, this tells the runner nothing while it holds, so it suits inner loops. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg(__VA_ARGS__);                                                             \
    } while (0)

void assert_contains_at(const char *file, int line, const char *text, const char *part);
#define assert_contains(text, part) assert_contains_at(__FILE__, __LINE__, text, part)

/* Gives the same numbers on every run, unless the variable WALFAULT_TEST_SEED picks others. */
GRand *seeded_random(int round);

/* Returns the path of a new file, which is removed when the test ends. A size of -1 is a text's. */
const char *scratch_file(const char *name, const char *contents, gssize size);
