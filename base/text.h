/* text.h: text on its way in from people's files, and on its way out to their terminals. */
#pragma once

#include "base/status.h"

enum { TEXT_FILE_SIZE_MAX = 16 << 20 };

/* Reads a file that a person wrote, as UTF-8 with "\n" line ends and no byte order mark. It may
 * have been saved with CRLF or CR, and as UTF-16 with a mark. Errors name the file and the line. */
char *text_file_read(const char *path, GError **error);

/* Appends `text` with control characters, invisible marks and bytes that are not UTF-8 spelled as
 * \xNN, so that it cannot steer a terminal. Tabs and line ends are kept if `multiline`. */
void append_printable(GString *out, const char *text, bool multiline);

/* Appends each line of `text` after `indent`, and ends it. */
void append_indented(GString *out, const char *indent, const char *text);

/* Appends a paragraph after `first`, broken into lines of a readable length. Later lines get
 * `indent`. */
void append_wrapped(GString *out, const char *first, const char *indent, const char *text);

/* Appends `word` as a user would type it in a shell: in quotes only if it needs them. */
void append_shell_word(GString *out, const char *word);

/* Appends at most about `size_max` bytes of `text`, and says how much was left out. */
void append_shortened(GString *out, const char *text, size_t size_max);

/* Returns "s" unless `count` is one. */
static inline const char *plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}
