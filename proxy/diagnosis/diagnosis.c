#include "proxy/diagnosis/diagnosis.h"

#include "base/text.h"
#include "decoder/events/json_writer.h"

const char *cause_name(enum root_cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        "client-not-reading", "client-not-replying", "server-busy",    "network-silent",
        "slot-not-advancing", "slot-in-use",         "poison-message", "shutdown-blocked",
    };
    return names[cause];
}

struct diagnosis *diagnosis_new(enum root_cause cause)
{
    struct diagnosis *diagnosis = g_new0(struct diagnosis, 1);
    diagnosis->cause = cause;
    return diagnosis;
}

void diagnosis_free(void *diagnosis)
{
    g_free(((struct diagnosis *)diagnosis)->slot);
    g_free(diagnosis);
}

void diagnosis_append_json(GString *out, const struct diagnosis *diagnosis)
{
    json_put_text(g_string_append_c(out, '{'), "type", "diagnosis");
    json_put_text(out, "cause", cause_name(diagnosis->cause));
    json_put_text(out, "slot", diagnosis->slot);
    json_put_text(out, "proxy", diagnosis->proxy);
    g_string_append_c(out, '}');
}

void diagnosis_append_text(GString *out, const struct diagnosis *diagnosis)
{
    g_string_append_printf(out, "diagnosis: %s on slot ", cause_name(diagnosis->cause));
    append_printable(out, diagnosis->slot ? diagnosis->slot : "?", false);
}
