#include "harness/verify/record/result.h"

#include "harness/skip.h"

#include <string.h>

const char *const finding_names[FINDING_COUNT] = {
    "none", "lost", "duplicated", "corrupt", "stalled", "unacknowledged",
};

const char *const advice_names[ADVICE_COUNT] = {
    "half-open",    "idle-slot", "silent-while-busy", "blocks-shutdown",
    "out-of-order", "memory",    "closed-stdout",
};

enum { TEXT_COUNT = 4 + ADVICE_COUNT };

static char **text_at(struct result *result, size_t index)
{
    char **const own[] = { &result->summary, &result->story, &result->cause, &result->culprit };
    return index < G_N_ELEMENTS(own) ? own[index] : &result->advice[index - G_N_ELEMENTS(own)];
}

struct result *result_of_error(const GError *error)
{
    struct result *result = g_new0(struct result, 1);
    /* Only the sink convicts: a query of ours that failed is no failed check. */
    result->marks.status =
        error_status(error) == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_NO_VERDICT;
    result->marks.is_skipped = error_is_skip(error);
    result->summary = g_strdup(error->message);
    return result;
}

void result_free(struct result *result)
{
    if (!result)
        return;
    for (size_t i = 0; i < TEXT_COUNT; i++)
        g_free(*text_at(result, i));
    timeline_free(result->timeline);
    g_free(result);
}

GVariant *result_pack(const struct result *result)
{
    const char *texts[TEXT_COUNT];
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        const char *text = *text_at((struct result *)result, i);
        texts[i] = text ? text : "";
    }
    return g_variant_new(
        "(@ay@aay@v)",
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &result->marks, sizeof result->marks, 1),
        g_variant_new_bytestring_array(texts, TEXT_COUNT), timeline_pack(result->timeline));
}

struct result *result_unpack(GVariant *packed)
{
    g_autoptr(GVariant) marks = NULL;
    g_autofree const char **texts = NULL;
    g_autoptr(GVariant) timeline = NULL;
    g_variant_get(packed, "(@ay^a&ay@v)", &marks, &texts, &timeline);
    struct result *result = g_new0(struct result, 1);
    memcpy(&result->marks, g_variant_get_data(marks), sizeof result->marks);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        *text_at(result, i) = *texts[i] ? g_strdup(texts[i]) : NULL;
    result->timeline = timeline_unpack(timeline);
    return result;
}
