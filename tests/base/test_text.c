/* Text from people's files, and to their terminals. */
#include "tests/support/suite.h"

#include "base/suggest.h"
#include "base/text.h"

#define SIZED(text) text, sizeof(text) - 1

static const struct {
    const char *bytes;
    gssize size;
} saved_forms[] = {
    { SIZED("é\n\nz") },
    { SIZED("é\r\n\r\nz") },
    { SIZED("é\r\rz") },
    { SIZED("\xEF\xBB\xBFé\r\n\nz") },
    { SIZED("\xFF\xFE\xE9\0\r\0\n\0\n\0z\0") },
    { SIZED("\xFE\xFF\0\xE9\0\n\0\n\0z") },
};

TEST_EACH(a_file_reads_the_same_however_it_was_saved, saved_forms)
{
    g_autofree char *text =
        text_file_read(scratch_file("saved", saved_forms[_i].bytes, saved_forms[_i].size), NULL);
    ck_assert_pstr_eq(text, "é\n\nz");
}

static void assert_refused(const char *path, const char *message)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(text_file_read(path, &error));
    ck_assert_int_eq(error_status(error), STATUS_BAD_INPUT);
    assert_contains(error->message, message);
}

TEST(a_file_that_cannot_be_read_names_the_cause)
{
    assert_refused(scratch_file("latin", SIZED("a\r\ncaf\xE9")), "latin:2: byte 0xE9 is not UTF-8");
    assert_refused(scratch_file("nul", SIZED("a\0b")), "nul:1: byte 0x00");
    assert_refused(scratch_file("odd", SIZED("\xFF\xFEz")), "starts as UTF-16 but is not");
    assert_refused(TESTS_DIR "/absent", "No such file");
    assert_refused(TESTS_DIR, "Is a directory");
    assert_refused("/dev/zero", "over the limit of 16 MB");
}

TEST(printable_text_cannot_steer_a_terminal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_printable(out, "é\x1b[2J\xC2\x9B\xFF\r\n\xE2\x82", false);
    ck_assert_str_eq(out->str, "é\\x1b[2J\\xc2\\x9b\\xff\\x0d\\x0a\\xe2\\x82");
    append_printable(g_string_truncate(out, 0), "a\tb\r\n", true);
    ck_assert_str_eq(out->str, "a\tb\\x0d\n");
}

TEST(printable_text_cannot_be_reordered)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const gunichar marks[] = { 0x202E, 0x2067, 0x200F, 0x061C, 0x2028, 0x200D, 0 };
    g_autofree char *text = g_ucs4_to_utf8(marks, -1, NULL, NULL, NULL);
    append_printable(out, text, true);
    ck_assert_str_eq(out->str, "\\xe2\\x80\\xae\\xe2\\x81\\xa7\\xe2\\x80\\x8f\\xd8\\x9c"
                               "\\xe2\\x80\\xa8\u200D");
}

TEST(indenting_leaves_empty_lines_empty)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_indented(out, "  ", "a\n\nb");
    ck_assert_str_eq(out->str, "  a\n\n  b\n");
}

TEST(shortening_keeps_characters_whole)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_shortened(out, "aéé", 5);
    append_shortened(out, " aéé", 3);
    ck_assert_str_eq(out->str, "aéé a... (4 more bytes)");
}

static const char *const shell_words[][2] = {
    { "out/lost-1.yaml", "out/lost-1.yaml" },
    { "--dsn={dsn}", "--dsn={dsn}" },
    { "", "''" },
    { "two words", "'two words'" },
    { "{a,b}", "'{a,b}'" },
    { "line\n", "'line\n'" },
    { "it's", "'it'\\''s'" },
};

TEST_EACH(a_shell_word_is_quoted_only_if_it_has_to_be, shell_words)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_shell_word(out, shell_words[_i][0]);
    ck_assert_str_eq(out->str, shell_words[_i][1]);
}

static const char *const suggestions[][2] = {
    { "isnert", "unknown verb \"isnert\"; did you mean \"insert\"?" },
    { "DELTE", "unknown verb \"DELTE\"; did you mean \"delete\"?" },
    { "upd", "unknown verb \"upd\"; did you mean \"update\"?" },
    { "assert that", "unknown verb \"assert that\". The choices are: insert, update, delete" },
    { "sleep", "unknown verb \"sleep\". The choices are: insert, update, delete" },
    { "<<", "unknown verb \"<<\". The choices are: insert, update, delete" },
};

TEST_EACH(an_unknown_word_gets_the_nearest_known_one, suggestions)
{
    g_autoptr(GPtrArray) valid = g_ptr_array_new();
    g_ptr_array_add(valid, "insert");
    g_ptr_array_add(valid, "update");
    g_ptr_array_add(valid, "delete");
    g_autofree char *message = unknown_word_message("verb", suggestions[_i][0], valid);
    ck_assert_str_eq(message, suggestions[_i][1]);
}
