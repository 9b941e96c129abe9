#include "harness/report/html/head.h"

#include "harness/report/html/page.css.h"
#include "harness/report/outcome.h"

void append_page_head(GString *out, const char *summary, const char *command, enum status status)
{
    g_string_append_printf(
        out,
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" "
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<title>%s: walfault %s</title>\n<style>\n%s</style></head><body>\n"
        "<header class=\"%s\"><h1>%s</h1><span>walfault %s " WALFAULT_VERSION "</span></header>\n",
        summary, command, page_css,
        verdict_name(outcome_verdict(&(struct outcome){ .status = status })), summary, command);
}
