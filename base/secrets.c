#include "base/secrets.h"

#include <stdbool.h>
#include <string.h>

/* A longer password, such as a cloud's token, is hidden in pieces, since a pattern has a limit. */
enum { UNMISTAKABLE_SIZE = 6, PIECE_SIZE_MAX = 128 };

static GPtrArray *patterns;

static void append_bytes(GString *pattern, const char *before, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(pattern, "%s%02x", before, (guchar)bytes[i]);
}

/* Appends the ways in which a character other than a letter or a digit gets written. */
static void append_spellings(GString *pattern, const char *bytes, size_t size, gunichar character)
{
    append_bytes(g_string_append(pattern, "(?:\\\\{0,8}"), "\\x", bytes, size);
    append_bytes(g_string_append(pattern, "|(?i:"), "(?:%|\\\\{1,8}x)", bytes, size);
    g_string_append_printf(pattern, "|\\\\{1,8}(?:x|u0*)%x)|&#?\\w{2,8};", character);
    g_string_append(pattern, character == '\''    ? "|''|'\\\\''|'\"'\"'"
                             : character == '"'   ? "|\"\""
                             : character == ' '   ? "|\\+"
                             : character < ' '    ? "|\\\\[a-z]"
                             : character > 0xFFFF ? "|(?:\\\\{1,8}u\\w{4}){2}"
                                                  : "");
    g_string_append_c(pattern, ')');
}

static void add_piece(const char *value)
{
    bool is_word = strlen(value) < UNMISTAKABLE_SIZE || g_str_equal(value, "postgres");
    g_autoptr(GString) pattern = g_string_new(is_word ? "(?<![[:alnum:]])" : NULL);
    for (size_t size = 0; *value; value += size) {
        gunichar character = g_utf8_get_char_validated(value, -1);
        bool is_valid = g_unichar_validate(character);
        size = is_valid ? (size_t)(g_utf8_next_char(value) - value) : 1;
        if (g_ascii_isalnum(*value))
            g_string_append_c(pattern, *value);
        else
            append_spellings(pattern, value, size, is_valid ? character : (guchar)*value);
    }
    g_string_append(pattern, is_word ? "(?![[:alnum:]])" : "");
    GRegex *regex = g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
    if (!patterns)
        patterns = g_ptr_array_new();
    g_ptr_array_add(patterns, regex);
}

void secret_add(const char *value)
{
    if (!value || !*value)
        return;
    size_t size = strlen(value);
    size_t count = 1 + size / PIECE_SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t start = size * i / count;
        g_autofree char *piece = g_strndup(value + start, size * (i + 1) / count - start);
        add_piece(piece);
    }
}

void secrets_hide(GString *text)
{
    for (guint i = 0; patterns && i < patterns->len; i++) {
        g_autofree char *hidden =
            g_regex_replace_literal(patterns->pdata[i], text->str, -1, 0, "***", 0, NULL);
        g_string_assign(text, hidden ? hidden : "***");
    }
}
