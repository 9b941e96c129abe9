#include "proxy/diagnosis/diagnosis.h"

#include "base/text.h"
#include "decoder/events/json_writer.h"
#include "decoder/events/scalars.h"

enum { LINE_WIDTH = 100 };

static void clue_clear(void *clue)
{
    g_free(((struct clue *)clue)->text);
}

struct diagnosis *diagnosis_new(enum root_cause cause, unsigned connection, int64_t since_us)
{
    struct diagnosis *diagnosis = g_new(struct diagnosis, 1);
    *diagnosis = (struct diagnosis){ cause, .connection = connection, .since_us = since_us,
                                     .evidence = g_array_new(false, false, sizeof(struct clue)) };
    g_array_set_clear_func(diagnosis->evidence, clue_clear);
    return diagnosis;
}

struct diagnosis *diagnosis_copy(const struct diagnosis *diagnosis)
{
    struct diagnosis *copy =
        diagnosis_new(diagnosis->cause, diagnosis->connection, diagnosis->since_us);
    copy->slot = g_strdup(diagnosis->slot);
    copy->client = g_strdup(diagnosis->client);
    copy->server = g_strdup(diagnosis->server);
    copy->proxy = diagnosis->proxy;
    copy->is_encrypted = diagnosis->is_encrypted;
    for (guint i = 0; i < diagnosis->evidence->len; i++) {
        const struct clue *clue = diagnosis_clue(diagnosis, i);
        diagnosis_add_for(copy, clue->connection, clue->unix_us, "%s", clue->text);
    }
    return copy;
}

void diagnosis_free(void *data)
{
    struct diagnosis *diagnosis = data;
    if (!diagnosis)
        return;
    g_free(diagnosis->slot);
    g_free(diagnosis->client);
    g_free(diagnosis->server);
    g_array_unref(diagnosis->evidence);
    g_free(diagnosis);
}

void diagnosis_add_for(struct diagnosis *diagnosis, unsigned connection, int64_t unix_us,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct clue clue = { unix_us, connection, g_strdup_vprintf(format, arguments) };
    va_end(arguments);
    guint index = diagnosis->evidence->len;
    while (index && diagnosis_clue(diagnosis, index - 1)->unix_us > unix_us)
        index--;
    g_array_insert_val(diagnosis->evidence, index, clue);
}

struct log_time log_time(int64_t unix_us)
{
    g_autoptr(GString) text = g_string_new(NULL);
    timestamp_append(text, timestamp_from_unix(unix_us));
    g_string_truncate(text, text->len - strlen("456Z"));
    struct log_time result;
    g_snprintf(result.text, sizeof result.text, "%s UTC", g_strdelimit(text->str, "T", ' '));
    return result;
}

static void put_place(GString *out, unsigned connection, int64_t unix_us)
{
    json_put_count(out, "conn", connection);
    json_put_time(out, "at", unix_us);
}

void diagnosis_append_json(GString *out, const struct diagnosis *diagnosis)
{
    const struct cause_texts *texts = cause_texts(diagnosis->cause);
    json_put_text(g_string_append_c(out, '{'), "type", "diagnosis");
    json_put_text(out, "cause", texts->name);
    json_put_text(out, "slot", diagnosis->slot);
    json_put_text(out, "text", texts->meaning);
    json_put_text(out, "client", diagnosis->client);
    json_put_text(out, "server", diagnosis->server);
    json_put_boolean(out, "encrypted", diagnosis->is_encrypted);
    json_put_text(out, "proxy", diagnosis->proxy);
    put_place(out, diagnosis->connection, diagnosis->since_us);
    g_string_append_c(json_put_key(out, "evidence"), '[');
    for (guint i = 0; i < diagnosis->evidence->len; i++) {
        const struct clue *clue = diagnosis_clue(diagnosis, i);
        put_place(g_string_append_c(json_next(out), '{'), clue->connection, clue->unix_us);
        json_put_text(out, "text", clue->text);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
    json_put_text(out, "fix", texts->fix);
    json_put_text(out, "scenario", texts->scenario);
    g_string_append_c(out, '}');
}

void append_slot_name(GString *out, const char *name)
{
    if (name)
        g_string_append_printf(out, "slot \"%s\"", name);
    else
        g_string_append(out, "an unnamed slot");
}

/* Starts a line with `label`, and wraps the text so that it stays to the right of that. */
static void append_paragraph(GString *out, const char *label, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, text, false);
    g_auto(GStrv) words = g_strsplit(printable->str, " ", -1);
    size_t indent = strlen(label);
    size_t column = indent;
    g_string_append_printf(out, "\n%s", label);
    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + strlen(*word) > LINE_WIDTH) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        g_string_append_printf(out, " %s", *word);
        column += 1 + strlen(*word);
    }
}

void diagnosis_append_text(GString *out, const struct diagnosis *diagnosis)
{
    const struct cause_texts *texts = cause_texts(diagnosis->cause);
    g_autoptr(GString) heading = g_string_new(NULL);
    if (diagnosis->proxy)
        g_string_printf(heading, "%s: ", diagnosis->proxy);
    g_string_append_printf(heading, "diagnosis: %s on ", texts->name);
    append_slot_name(heading, diagnosis->slot);
    g_string_append_printf(heading, " (client %s, server %s%s)", diagnosis->client,
                           diagnosis->server, diagnosis->is_encrypted ? ", TLS" : "");
    append_printable(out, heading->str, false);
    append_paragraph(out, " ", texts->meaning);
    for (guint i = 0; i < diagnosis->evidence->len; i++) {
        const struct clue *clue = diagnosis_clue(diagnosis, i);
        g_autofree char *label =
            g_strdup_printf("  %s  conn %-2u", log_time(clue->unix_us).text, clue->connection);
        append_paragraph(out, label, clue->text);
    }
    append_paragraph(out, "  Fix:", texts->fix);
    g_string_append_printf(out, "\n  Reproduce: walfault run --filter %s", texts->scenario);
}
