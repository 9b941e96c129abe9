#include "proxy/control/document.h"

#include <yajl/yajl_parse.h>

struct survey {
    unsigned depth_max;
    unsigned depth;
    const char *objection;
};

static int enter(void *context)
{
    struct survey *survey = context;
    survey->objection =
        "it is nested too deeply, more than " G_STRINGIFY(DOCUMENT_DEPTH_MAX) " levels";
    return ++survey->depth <= survey->depth_max;
}

static int leave(void *context)
{
    ((struct survey *)context)->depth--;
    return true;
}

static int check_string(void *context, const unsigned char *text, size_t size)
{
    ((struct survey *)context)->objection = "a string holds a NUL or is not Unicode";
    return g_utf8_validate_len((const char *)text, size, NULL);
}

static unsigned line_at(struct span text, size_t offset)
{
    unsigned line = 1;
    for (size_t i = 0; i < MIN(offset, text.size - 1); i++)
        line += text.at[i] == '\n';
    return line;
}

/* yajl's tree has no limit on depth, cuts strings at a NUL and does not say where it failed. */
static bool survey_text(struct span text, GError **error)
{
    static const yajl_callbacks callbacks = { .yajl_string = check_string,
                                              .yajl_map_key = check_string,
                                              .yajl_start_map = enter,
                                              .yajl_end_map = leave,
                                              .yajl_start_array = enter,
                                              .yajl_end_array = leave };
    struct survey survey = { .depth_max = DOCUMENT_DEPTH_MAX };
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &survey);
    yajl_status status = yajl_parse(parser, text.at, text.size);
    size_t offset = yajl_get_bytes_consumed(parser);
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status != yajl_status_ok) {
        char *message = (char *)yajl_get_error(parser, false, NULL, 0);
        set_error(error, STATUS_BAD_INPUT, "line %u: %s", line_at(text, offset),
                  status == yajl_status_error ? g_strchomp(message) : survey.objection);
        yajl_free_error(parser, (unsigned char *)message);
    }
    yajl_free(parser);
    return status == yajl_status_ok;
}

bool json_nests_within(struct span text, unsigned depth_max)
{
    static const yajl_callbacks callbacks = { .yajl_start_map = enter,
                                              .yajl_end_map = leave,
                                              .yajl_start_array = enter,
                                              .yajl_end_array = leave };
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &(struct survey){ .depth_max = depth_max });
    yajl_config(parser, yajl_allow_comments, 1); /* as yajl's tree does */
    yajl_status status = yajl_parse(parser, text.at, text.size);
    yajl_free(parser);
    return status != yajl_status_client_canceled;
}

yajl_val document_parse(struct span text, GError **error)
{
    if (!text.size) {
        set_error(error, STATUS_BAD_INPUT, "it is empty");
        return NULL;
    }
    if (!survey_text(text, error))
        return NULL;
    g_autofree char *terminated = span_dup(text);
    yajl_val document = yajl_tree_parse(terminated, NULL, 0);
    if (!document)
        set_error(error, STATUS_BAD_INPUT, "it is not JSON");
    return document;
}

bool document_expect(yajl_val value, yajl_type type, const char *what, GError **error)
{
    static const char *const names[] = {
        [yajl_t_string] = "a string", [yajl_t_number] = "a number", [yajl_t_object] = "an object",
        [yajl_t_array] = "an array",  [yajl_t_true] = "true",       [yajl_t_false] = "false",
        [yajl_t_null] = "null",
    };
    return value->type == type ||
           bad_input(error, "%s must be %s, not %s", what, names[type], names[value->type]);
}

yajl_val document_find(yajl_val object, const char *key)
{
    for (size_t i = YAJL_IS_OBJECT(object) ? object->u.object.len : 0; i--;) {
        yajl_val value = object->u.object.values[i];
        if (g_ascii_strcasecmp(object->u.object.keys[i], key) == 0 && !YAJL_IS_NULL(value))
            return value;
    }
    return NULL;
}

bool document_get(yajl_val object, const char *key, yajl_type type, yajl_val *value, GError **error)
{
    yajl_val found = document_find(object, key);
    if (found && !document_expect(found, type, key, error))
        return false;
    *value = found ? found : *value;
    return true;
}

bool document_get_string(yajl_val object, const char *key, const char **text, GError **error)
{
    yajl_val found = NULL;
    if (!document_get(object, key, yajl_t_string, &found, error))
        return false;
    *text = found ? found->u.string : *text;
    return true;
}

bool document_get_boolean(yajl_val object, const char *key, bool *value, GError **error)
{
    yajl_val found = document_find(object, key);
    if (found && !YAJL_IS_TRUE(found) && !YAJL_IS_FALSE(found))
        return bad_input(error, "%s must be true or false", key);
    *value = found ? YAJL_IS_TRUE(found) : *value;
    return true;
}

bool document_get_number(yajl_val object, const char *key, bool takes_fractions, double *number,
                         GError **error)
{
    yajl_val found = NULL;
    if (!document_get(object, key, yajl_t_number, &found, error))
        return false;
    if (!found)
        return true;
    const char *text = found->u.number.r;
    if (takes_fractions ? !YAJL_IS_DOUBLE(found)
                        : !g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, NULL, NULL))
        return bad_input(error, "%s must be a %snumber that fits in 64 bits, not %.40s", key,
                         takes_fractions ? "" : "whole ", text);
    *number = g_ascii_strtod(text, NULL);
    return true;
}
