#include "base/text.h"

#include "base/secrets.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool read_bytes(const char *path, GString *bytes, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return bad_input(error, "cannot open %s: %s", path, g_strerror(errno));
    char chunk[1 << 14];
    while (bytes->len <= TEXT_FILE_SIZE_MAX && !feof(file) && !ferror(file))
        g_string_append_len(bytes, chunk, (gssize)fread(chunk, 1, sizeof chunk, file));
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return bad_input(error, "cannot read %s: %s", path, g_strerror(failure));
    if (bytes->len > TEXT_FILE_SIZE_MAX)
        return bad_input(error, "%s is over the limit of %d MB", path, TEXT_FILE_SIZE_MAX >> 20);
    return true;
}

static bool convert_from_utf16(const char *path, GString *text, GError **error)
{
    gsize size = 0;
    g_autofree char *converted =
        g_convert(text->str, (gssize)text->len, "UTF-8", "UTF-16", NULL, &size, NULL);
    if (!converted)
        return bad_input(error, "%s starts as UTF-16 but is not; save it as UTF-8", path);
    g_string_append_len(g_string_truncate(text, 0), converted, (gssize)size);
    return true;
}

static void unify_line_ends(GString *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->len; i++) {
        if (text->str[i] != '\r')
            text->str[kept++] = text->str[i];
        else if (text->str[i + 1] != '\n')
            text->str[kept++] = '\n';
    }
    g_string_truncate(text, kept);
}

static bool check_utf8(const char *path, const GString *text, GError **error)
{
    const char *bad = NULL;
    if (g_utf8_validate_len(text->str, text->len, &bad))
        return true;
    unsigned line = 1;
    for (const char *at = text->str; at < bad; at++)
        line += *at == '\n';
    return bad_input(error, "%s:%u: byte 0x%02X is not UTF-8 text; save the file as UTF-8", path,
                     line, (unsigned char)*bad);
}

char *text_file_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_bytes(path, text, error))
        return NULL;
    bool is_utf16 =
        g_str_has_prefix(text->str, "\xFF\xFE") || g_str_has_prefix(text->str, "\xFE\xFF");
    if (is_utf16 && !convert_from_utf16(path, text, error))
        return NULL;
    if (g_str_has_prefix(text->str, "\xEF\xBB\xBF"))
        g_string_erase(text, 0, 3);
    unify_line_ends(text);
    return check_utf8(path, text, error) ? g_string_free(g_steal_pointer(&text), false) : NULL;
}

/* Besides control characters, the invisible ones: some reorder text or break its line. The two
 * joiners are left, since ordinary words and emoji have them. */
static bool needs_spelling_out(gunichar character)
{
    enum { NON_JOINER = 0x200C, JOINER = 0x200D };
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR ||
           (type == G_UNICODE_FORMAT && character != NON_JOINER && character != JOINER);
}

void append_printable(GString *out, const char *text, bool multiline)
{
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        bool is_layout = multiline && (character == '\n' || character == '\t');
        if (g_unichar_validate(character) && (is_layout || !needs_spelling_out(character))) {
            g_string_append_unichar(out, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
        }
    }
}

void append_indented(GString *out, const char *indent, const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        g_string_append(out, size ? indent : "");
        g_string_append_len(out, text, (gssize)size);
        g_string_append_c(out, '\n');
        text += size + (text[size] == '\n');
    }
}

void append_shortened(GString *out, const char *text, size_t size_max)
{
    if (strlen(text) <= size_max) {
        g_string_append(out, text);
        return;
    }
    g_autoptr(GString) hidden = g_string_new(text);
    secrets_hide(hidden);
    text = hidden->str;
    size_t size = hidden->len;
    size_t kept = MIN(size, size_max);
    while (kept > 0 && (text[kept] & 0xC0) == 0x80)
        kept--;
    g_string_append_len(out, text, (gssize)kept);
    if (kept < size)
        g_string_append_printf(out, "... (%zu more bytes)", size - kept);
}

void append_shell_word(GString *out, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    /* A shell expands braces only around a comma or "..", so a placeholder needs no quotes. */
    bool is_plain =
        g_regex_match_simple("^(?:[\\w./:=,+@-]|\\{\\w+\\})++\\z", word, G_REGEX_RAW, 0);
    g_string_append(out, is_plain ? word : quoted);
}

void append_wrapped(GString *out, const char *first, const char *indent, const char *text)
{
    enum { LINE_SIZE_MAX = 96 };
    size_t line_start = out->len;
    g_string_append(out, first);
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    for (char **word = words; *word; word++) {
        if (word != words && out->len - line_start + 1 + strlen(*word) > LINE_SIZE_MAX) {
            line_start = g_string_append_c(out, '\n')->len;
            g_string_append(out, indent);
        } else if (word != words) {
            g_string_append_c(out, ' ');
        }
        g_string_append(out, *word);
    }
    g_string_append_c(out, '\n');
}
