#include "decoder/events/scalars.h"
#include "decoder/values/types.h"

enum { DIMENSIONS_MAX = 6 };

struct array {
    struct conversion *conversion;
    converter convert_element;
    uint32_t dimension_count;
    int32_t lengths[DIMENSIONS_MAX];
    int32_t lower_bounds[DIMENSIONS_MAX];
};

/* Quotes the text from `start` on, in place, if it could be mistaken. */
static void quote_element(GString *out, size_t start)
{
    size_t size = out->len - start;
    bool needs_quotes =
        size == 0 || (size == 4 && g_ascii_strcasecmp(out->str + start, "NULL") == 0);
    size_t escapes = 0;
    for (size_t i = start; i < out->len; i++) {
        escapes += out->str[i] == '"' || out->str[i] == '\\';
        needs_quotes |= strchr("\"\\{}, \t\n\r\v\f", out->str[i]) != NULL;
    }
    if (!needs_quotes)
        return;
    g_string_set_size(out, out->len + escapes + 2);
    char *to = out->str + out->len;
    *--to = '"';
    for (size_t i = start + size; i-- > start;) {
        char byte = *--to = out->str[i];
        if (byte == '"' || byte == '\\')
            *--to = '\\';
    }
    *--to = '"';
}

static void append_element(const struct array *array)
{
    struct conversion *conversion = array->conversion;
    uint32_t size = cursor_u32(&conversion->input);
    if (size == UINT32_MAX) {
        g_string_append(conversion->out, "NULL");
        return;
    }
    struct conversion element = *conversion;
    element.input.rest = cursor_take(&conversion->input, size);
    size_t start = conversion->out->len;
    if (conversion_needs(conversion, convert_whole(&element, array->convert_element)))
        quote_element(conversion->out, start);
}

static void append_dimension(const struct array *array, uint32_t dimension)
{
    GString *out = array->conversion->out;
    for (int32_t i = 0; i < array->lengths[dimension] && !array->conversion->input.failed; i++) {
        g_string_append_c(out, i ? ',' : '{');
        if (dimension + 1 < array->dimension_count)
            append_dimension(array, dimension + 1);
        else
            append_element(array);
    }
    g_string_append_c(out, '}');
}

static void append_bounds(const struct array *array)
{
    GString *out = array->conversion->out;
    for (uint32_t i = 0; i < array->dimension_count; i++) {
        int64_t lower = array->lower_bounds[i];
        append_signed(g_string_append_c(out, '['), lower);
        append_signed(g_string_append_c(out, ':'), lower + array->lengths[i] - 1);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, '=');
}

void convert_array(struct conversion *conversion, uint32_t element_oid, converter convert_element)
{
    struct cursor *input = &conversion->input;
    struct array array = { conversion, convert_element, .dimension_count = cursor_u32(input) };
    cursor_u32(input); /* whether it has NULLs */
    if (!conversion_needs(conversion, cursor_u32(input) == element_oid &&
                                          array.dimension_count <= DIMENSIONS_MAX))
        return;
    bool starts_at_one = true;
    bool is_empty = array.dimension_count == 0;
    for (uint32_t i = 0; i < array.dimension_count; i++) {
        array.lengths[i] = (int32_t)cursor_u32(input);
        array.lower_bounds[i] = (int32_t)cursor_u32(input);
        conversion_needs(conversion, array.lengths[i] >= 0);
        starts_at_one &= array.lower_bounds[i] == 1;
        is_empty |= array.lengths[i] == 0;
    }
    if (is_empty) {
        g_string_append(conversion->out, "{}");
        return;
    }
    if (!starts_at_one)
        append_bounds(&array);
    append_dimension(&array, 0);
}
