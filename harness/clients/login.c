#include "harness/clients/login.h"

#include "proxy/net/address.h"

#include <string.h>

enum { UNMISTAKABLE_SIZE = 12 };

static void append_escaped(GString *out, const char *before, const char *text)
{
    if (text)
        g_string_append_uri_escaped(g_string_append(out, before), text, NULL, false);
}

static void append_place(GString *out, const struct login *login)
{
    g_autofree char *address =
        address_format(&(struct address){ (char *)login->host, login->port });
    append_escaped(g_string_append(out, address), "/", login->database);
}

char *login_uri(const struct login *login, const char *query)
{
    GString *uri = g_string_new(NULL);
    append_escaped(uri, "postgresql://", login->user);
    append_escaped(uri, ":", login->password);
    append_place(g_string_append_c(uri, '@'), login);
    return g_string_free(g_string_append(uri, query), false);
}

char *login_jdbc_url(const struct login *login, bool needs_tls)
{
    GString *url = g_string_new("jdbc:postgresql://");
    append_place(url, login);
    append_escaped(url, "?user=", login->user);
    append_escaped(url, "&password=", login->password);
    return g_string_free(g_string_append(url, needs_tls ? "&sslmode=require" : ""), false);
}

static void hide_spelling(GString *text, const char *spelling)
{
    static const char *const settings[][2] = {
        { ":", "@" },         { "PGPASSWORD=", "" }, { "password=", "" },
        { "password='", "" }, { "password=''", "" },
    };
    if (strlen(spelling) >= UNMISTAKABLE_SIZE)
        g_string_replace(text, spelling, "***", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *shown = g_strconcat(settings[i][0], spelling, settings[i][1], NULL);
        g_autofree char *hidden = g_strconcat(settings[i][0], "***", settings[i][1], NULL);
        g_string_replace(text, shown, hidden, 0);
    }
}

void hide_password(GString *text, const char *password)
{
    if (!password || !*password)
        return;
    g_autofree char *escaped = g_uri_escape_string(password, NULL, false);
    hide_spelling(text, password);
    hide_spelling(text, escaped);
}
