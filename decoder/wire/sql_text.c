#include "decoder/wire/sql_text.h"

#include <glib.h>
#include <string.h>

static size_t word_size(const char *at)
{
    size_t size = 0;
    while (g_ascii_isalnum(at[size]) || at[size] == '_' || (unsigned char)at[size] >= 0x80)
        size++;
    return size;
}

static const char *end_of_comment(const char *at)
{
    for (unsigned depth = 0; *at; at++) {
        bool opens = at[0] == '/' && at[1] == '*';
        bool closes = at[0] == '*' && at[1] == '/';
        depth = depth + opens - closes;
        at += opens || closes;
        if (depth == 0)
            return at + 1;
    }
    return NULL;
}

/* A doubled quote reads as two quoted pieces side by side, which ends in the same place. */
static const char *end_of_quoted(const char *at, bool has_escapes)
{
    for (char quote = *at++; *at; at++) {
        if (has_escapes && ((*at == '\\' && at[1]) || (*at == quote && at[1] == quote)))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

const char *sql_end_of_lexeme(const char *at)
{
    if (at[0] == '-' && at[1] == '-')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*')
        return end_of_comment(at);
    if (*at == '\'' || *at == '"')
        return end_of_quoted(at, false);
    if (g_ascii_tolower(*at) == 'e' && at[1] == '\'')
        return end_of_quoted(at + 1, true);
    if (*at == '$' && !g_ascii_isdigit(at[1]) && at[1 + word_size(at + 1)] == '$') {
        g_autofree char *tag = g_strndup(at, word_size(at + 1) + 2);
        const char *closing = strstr(at + strlen(tag), tag);
        return closing ? closing + strlen(tag) : NULL;
    }
    const char *end = at + word_size(at);
    while (end > at && *end == '$')
        end += 1 + word_size(end + 1);
    return MAX(end, at + 1);
}

bool sql_is_blank(const char *at)
{
    return g_ascii_isspace(*at) || *at == '\v' || g_str_has_prefix(at, "--") ||
           g_str_has_prefix(at, "/*");
}

bool sql_is_word(const char *at, const char *word)
{
    return word_size(at) == strlen(word) && g_ascii_strncasecmp(at, word, strlen(word)) == 0;
}
