#include "harness/verbs/support/refusal.h"

#include "decoder/events/scalars.h"

static char *claimed_code(const char *claim)
{
    return g_ascii_strup(claim, (gssize)strcspn(claim, " \n"));
}

static const char *claimed_text(const char *claim)
{
    claim += strcspn(claim, " \n");
    return claim + strspn(claim, " \n");
}

bool check_refusal(const char *text, GError **error)
{
    g_autofree char *code = g_strndup(text, strcspn(text, " \n"));
    return check_sqlstate(code, error) && check_regex(claimed_text(text), error);
}

bool refusal_matches(const char *claim, const char *actual)
{
    /* An error may quote another server's, so only its own code counts, which is the first. */
    g_autofree char *code = claimed_code(claim);
    g_autofree char *pattern = g_strdup_printf("\\A(%s |connection .*?FATAL:  %s: )", code, code);
    g_autofree char *valid = g_utf8_make_valid(actual, -1);
    g_autoptr(GRegex) text = compile_regex(claimed_text(claim), NULL);
    g_autofree char *unpadded = lsn_unpad_all(valid);
    return g_regex_match_simple(pattern, valid, 0, 0) &&
           (g_regex_match(text, valid, 0, NULL) ||
            (unpadded && g_regex_match(text, unpadded, 0, NULL)));
}

char *describe_refusal(const char *claim)
{
    g_autofree char *code = claimed_code(claim);
    g_autofree char *text = g_strchomp(g_strdup(claimed_text(claim)));
    return *text ? g_strdup_printf("the error %s, with text that matches /%s/", code, text)
                 : g_strconcat("the error ", code, NULL);
}
