#include "harness/scenario/json_schema.h"

#include "decoder/events/json.h"
#include "harness/scenario/scenario.h"
#include "harness/scenario/steps.h"

/* Every scalar is text to us, but an editor's YAML reader gives it a type. */
#define SCALAR_TYPES "\"string\",\"number\",\"boolean\""
#define VALUE "{\"type\":[" SCALAR_TYPES ",\"null\"]}"
#define OR_REFERENCE "|\\\\$\\\\{\"}"

static const char *text_schema(text_check check)
{
    static const struct {
        text_check check;
        const char *schema;
    } known[] = {
        { check_boolean, "{\"type\":[\"boolean\",\"string\"],"
                         "\"pattern\":\"^(true|false|yes|no|on|off|t|f)$" OR_REFERENCE },
        { check_count, "{\"type\":[\"integer\",\"string\"],\"minimum\":0,"
                       "\"pattern\":\"^[0-9]+$" OR_REFERENCE },
        { check_duration, "{\"type\":[\"string\",\"integer\"],\"minimum\":0,\"maximum\":0,"
                          "\"pattern\":\"^(0|[0-9.]+ ?(us|ms|s|min|h))$" OR_REFERENCE },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (known[i].check == check)
            return known[i].schema;
    }
    return "{\"type\":[" SCALAR_TYPES "]}";
}

static void append_map(GString *out, const struct key *keys, const struct key *more);

static void append_steps(GString *out)
{
    g_string_append(out, "{\"type\":\"array\",\"minItems\":1,\"items\":{\"anyOf\":[");
    for (const struct verb *const *verb = verbs; *verb; verb++) {
        const struct key *own = (*verb)->keys;
        g_string_append_printf(out, "%s\n{\"required\":[\"%s\"],", verb == verbs ? "" : ",",
                               own->name);
        append_map(out, own, common_step_keys);
        g_string_append_c(out, '}');
        if (own->traits & KEY_MAY_BE_EMPTY)
            g_string_append_printf(out, ",\n{\"const\":\"%s\"}", own->name);
    }
    g_string_append(out, "]}}");
}

/* Appends the schemas of the forms that the key's value may take. */
static void append_forms(GString *out, const struct key *key)
{
    const char *text = text_schema(key->check);
    switch (key->shape) {
    case SHAPE_TEXT:
        g_string_append(out, text);
        break;
    case SHAPE_TEXTS:
    case SHAPE_ARGUMENTS:
        g_string_append_printf(out, "%s,{\"type\":\"array\",\"minItems\":1,\"items\":%s}", text,
                               text);
        break;
    case SHAPE_SETTINGS:
        g_string_append(out, "{\"type\":\"object\",\"additionalProperties\":" VALUE "}");
        break;
    case SHAPE_ROWS:
        g_string_append(out, VALUE ",{\"type\":\"array\",\"items\":{\"anyOf\":[" VALUE
                                   ",{\"type\":\"array\",\"items\":" VALUE "}]}}");
        break;
    case SHAPE_MAP:
        append_map(g_string_append_c(out, '{'), key->keys, NULL);
        g_string_append_c(out, '}');
        break;
    case SHAPE_MAPS:
        g_string_append(out, "{\"type\":\"object\",\"additionalProperties\":"
                             "{\"anyOf\":[{\"type\":\"null\"},{");
        append_map(out, key->keys, NULL);
        g_string_append(out, "}]}}");
        break;
    case SHAPE_STEPS:
        append_steps(out);
        break;
    default:
        g_string_append(out, "{}");
    }
}

static void append_properties(GString *out, const struct key *keys)
{
    for (const struct key *key = keys; key && key->name; key++) {
        g_string_append_printf(out, "%s\n\"%s\":{\"description\":",
                               out->str[out->len - 1] == '{' ? "" : ",", key->name);
        json_append_string(out, span_of_text(key->about ? key->about : ""));
        append_forms(g_string_append(out, ",\"anyOf\":["), key);
        g_string_append(out, key->traits & KEY_MAY_BE_EMPTY ? ",{\"type\":\"null\"}]}" : "]}");
    }
}

/* Appends the members of a map's schema, without the braces. */
static void append_map(GString *out, const struct key *keys, const struct key *more)
{
    g_string_append(out, "\"type\":\"object\",\"additionalProperties\":false,\"properties\":{");
    append_properties(out, keys);
    append_properties(out, more);
    g_string_append(out, "},\"allOf\":[{}");
    for (const struct key *key = keys; key->name; key++) {
        if (key->traits & KEY_REQUIRED)
            g_string_append_printf(out, ",{\"required\":[\"%s\"]}", key->name);
    }
    g_string_append_c(out, ']');
}

char *scenario_json_schema(void)
{
    GString *out = g_string_new("{\"$schema\":\"http://json-schema.org/draft-07/schema#\","
                                "\"title\":\"walfault scenario\",");
    append_map(out, scenario_keys, NULL);
    return g_string_free(g_string_append(out, "}\n"), false);
}
