#include "decoder/events/json.h"
#include "proxy/audit/watch.h"

#define DEFAULT_SENDER_TIMEOUT_US SECONDS(60)

struct audit *audit_new(int64_t sender_timeout_us, finding_reporter report, void *context)
{
    struct audit *audit = g_new0(struct audit, 1);
    audit->timeout_is_known = sender_timeout_us != SENDER_TIMEOUT_UNKNOWN;
    audit->timeout_is_off = sender_timeout_us == 0;
    audit->timeout_us = sender_timeout_us > 0 ? sender_timeout_us : DEFAULT_SENDER_TIMEOUT_US;
    audit->report = report;
    audit->context = context;
    audit->slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, slot_unref);
    return audit;
}

bool audit_parse_options(bool audits, const char *text, int64_t *sender_timeout_us, GError **error)
{
    *sender_timeout_us = SENDER_TIMEOUT_UNKNOWN;
    if (text && !audits)
        return bad_input(error, "--sender-timeout only tells the server's setting; "
                                "add --audit or --diagnose");
    return !text || parse_duration(text, sender_timeout_us) ||
           bad_input(error, "--sender-timeout: expected " DURATION_EXPECTED ", not \"%s\"", text);
}

void audit_free(struct audit *audit)
{
    if (!audit)
        return;
    g_hash_table_unref(audit->slots);
    g_free(audit);
}

void audit_tick(struct audit *audit, int64_t now_us)
{
    for (const GList *node = audit->watches.head; node; node = node->next)
        watch_tick(node->data, now_us);
}

unsigned audit_finding_count(const struct audit *audit)
{
    return audit->findings;
}

void audit_append_summary(GString *out, const struct audit *audit)
{
    g_string_append_printf(out, "audit: %u finding%s in %u stream%s", audit->findings,
                           plural(audit->findings), audit->streams, plural(audit->streams));
}

void watch_report(struct watch *watch, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    watch->audit->findings++;
    watch->audit->report(watch->audit->context,
                         &(struct finding){ kind, watch->connection, watch->run.slot->name,
                                            watch->now_us, text, NULL });
}

void finding_append_text(GString *out, const struct finding *finding)
{
    if (finding->proxy) {
        append_printable(out, finding->proxy, false);
        g_string_append(out, ": ");
    }
    g_string_append_printf(out, "conn %u: audit: %s", finding->connection, finding->kind);
    if (finding->slot) {
        append_printable(g_string_append(out, " on slot \""), finding->slot, false);
        g_string_append_c(out, '"');
    }
    append_printable(g_string_append(out, ": "), finding->text, false);
}

void finding_append_json(GString *out, const struct finding *finding)
{
    g_string_append_printf(out, "{\"type\":\"finding\",\"kind\":\"%s\",", finding->kind);
    if (finding->slot) {
        json_append_string(g_string_append(out, "\"slot\":"), span_of_text(finding->slot));
        g_string_append_c(out, ',');
    }
    json_append_string(g_string_append(out, "\"text\":"), span_of_text(finding->text));
    if (finding->proxy)
        json_append_string(g_string_append(out, ",\"proxy\":"), span_of_text(finding->proxy));
    g_string_append_printf(out, ",\"conn\":%u,\"at\":\"", finding->connection);
    timestamp_append(out, timestamp_from_unix(finding->unix_us));
    g_string_append(out, "\"}");
}
