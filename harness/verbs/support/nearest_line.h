/* nearest_line.h: finds the line of a log that a regular expression was probably meant to match.
 *
 * It is the line that holds the most of the expression's plain text, counted in runs of three
 * characters and in any letter case. It is only a hint, and decides nothing. */
#pragma once

#include "harness/system/log_file.h"

/* Searches from `offset` on. Returns NULL unless some line holds at least half of that text. */
char *nearest_line(const struct log_file *log, off_t offset, const char *regex);
