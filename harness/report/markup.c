#include "harness/report/markup.h"

#include "base/text.h"

void append_escaped(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, text ? text : "", true);
    /* These two are good UTF-8, but not allowed in XML. */
    g_string_replace(printable, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
    g_string_replace(printable, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
    g_autofree char *escaped = g_markup_escape_text(printable->str, -1);
    g_string_append(out, escaped);
}

void append_between(GString *out, const char *before, const char *text, const char *after)
{
    append_escaped(g_string_append(out, before), text);
    g_string_append(out, after);
}
