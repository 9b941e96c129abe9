/* sql_text.h: cuts SQL into lexemes, as the server does with standard_conforming_strings on. */
#pragma once

#include <stdbool.h>

/* Returns the end of the word, comment, quoted text or single character at `at`, or NULL if it has
 * none. `at` is not at the end of its text. */
const char *sql_end_of_lexeme(const char *at);

/* Whether a space or a comment starts at `at`. */
bool sql_is_blank(const char *at);

/* Whether `word` stands at `at`, whole and in any letter case. */
bool sql_is_word(const char *at, const char *word);
