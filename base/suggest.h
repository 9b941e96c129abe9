/* suggest.h: says what was probably meant by a word that is not known. */
#pragma once

#include <glib.h>

/* Returns `unknown KIND "WORD"; did you mean "NEAREST"?`. Where even the nearest of `valid` is far
 * off, the message suggests none and lists them all. */
char *unknown_word_message(const char *kind, const char *word, const GPtrArray *valid);

/* Returns the one of `valid` that is at most one slip away from `word`, the nearest first, or NULL.
 */
const char *nearly_spelled(const char *word, const GPtrArray *valid);
