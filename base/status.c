#include "base/status.h"

static GQuark domain(void)
{
    return g_quark_from_static_string("walfault");
}

void set_error(GError **error, enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(domain(), (int)status, format, arguments));
    va_end(arguments);
}

void error_append(GError **error, const char *format, ...)
{
    if (!error || !*error)
        return;
    GString *message = g_string_new((*error)->message);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    g_free((*error)->message);
    (*error)->message = g_string_free(message, false);
}

enum status error_status(const GError *error)
{
    return error->domain == domain() ? (enum status)error->code : STATUS_NO_VERDICT;
}
