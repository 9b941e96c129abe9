#include "harness/clients/login.h"

#include "proxy/net/address.h"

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
