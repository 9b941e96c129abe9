#include "harness/verify/model/settings/placeholders.h"

#include "base/suggest.h"

#include <string.h>

#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-*"

bool placeholder_find(const char *text, const char *from, struct placeholder *found)
{
    for (const char *brace = from; (brace = strchr(brace, '{')); brace++) {
        size_t size = strspn(brace + 1, NAME_LETTERS);
        const char *end = brace + size + 2;
        if (size == 0 || size >= sizeof found->name || end[-1] != '}')
            continue;
        bool is_foreign = brace > text && (brace[-1] == '$' || (brace[-1] == '{' && *end == '}'));
        if (is_foreign && !g_str_has_prefix(brace, "{token}"))
            continue;
        *found = (struct placeholder){ .start = brace, .end = end };
        memcpy(found->name, brace + 1, size);
        return true;
    }
    return false;
}

/* Returns the quote that is open after the text, given the one that was open before it. */
static char follow_quotes(const char *at, const char *end, char open)
{
    for (; at < end; at++) {
        if (*at == '\\' && open != '\'')
            at++;
        else if (*at == open)
            open = '\0';
        else if (!open && (*at == '\'' || *at == '"'))
            open = *at;
    }
    return open;
}

static void append_for_shell(GString *out, const char *value, char open)
{
    if (*value && !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./:@%+=,")]) {
        g_string_append(out, value);
        return;
    }
    g_autofree char *quoted = g_shell_quote(value);
    const char quote[] = { open, '\0' };
    g_string_append_printf(out, "%s%s%s", quote, quoted, quote);
}

static char *fill(const char *text, GHashTable *values, bool for_shell)
{
    GString *out = g_string_new(NULL);
    const char *rest = text;
    char open = '\0';
    for (struct placeholder found; placeholder_find(text, rest, &found); rest = found.end) {
        const char *value = g_hash_table_lookup(values, found.name);
        g_string_append_len(out, rest, (value ? found.start : found.end) - rest);
        open = follow_quotes(rest, found.start, open);
        if (value && for_shell)
            append_for_shell(out, value, open);
        else if (value)
            g_string_append(out, value);
    }
    return g_string_free(g_string_append(out, rest), false);
}

char *placeholders_fill(const char *text, GHashTable *values)
{
    return fill(text, values, false);
}

char *placeholders_fill_for_shell(const char *text, GHashTable *values)
{
    return fill(text, values, true);
}

static unsigned line_of(const char *text, const char *at)
{
    unsigned line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

bool placeholders_check_spelling(const char *text, const GPtrArray *names, unsigned *line,
                                 GError **error)
{
    struct placeholder found = { .end = text };
    while (placeholder_find(text, found.end, &found)) {
        const char *meant = nearly_spelled(found.name, names);
        if (meant && !g_str_equal(meant, found.name)) {
            *line = line_of(text, found.start);
            return bad_input(error, "unknown placeholder {%s}; did you mean {%s}?", found.name,
                             meant);
        }
    }
    return true;
}

unsigned placeholder_line(const char *text, const char *name)
{
    struct placeholder found = { .end = text };
    while (placeholder_find(text, found.end, &found)) {
        if (g_str_equal(found.name, name))
            return line_of(text, found.start);
    }
    return 0;
}
