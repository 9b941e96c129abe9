#include "harness/verify/system/sinks/http_key.h"

#include "base/status.h"
#include "proxy/control/document.h"

#include <event2/buffer.h>
#include <string.h>
#include <zlib.h>

enum { EITHER_HEADER = 32 + MAX_WBITS, BODY_DEPTH_MAX = 1000 };

/* Returns what is wrong with the bytes, or NULL. */
static const char *append_inflated(GString *out, unsigned char *bytes, size_t size)
{
    z_stream stream = { .next_in = bytes, .avail_in = (uInt)size };
    unsigned char buffer[64 << 10];
    int status = inflateInit2(&stream, EITHER_HEADER);
    while (status == Z_OK && out->len <= HTTP_BODY_SIZE_MAX) {
        stream.next_out = buffer;
        stream.avail_out = sizeof buffer;
        status = inflate(&stream, Z_NO_FLUSH);
        g_string_append_len(out, (const char *)buffer, (gssize)(sizeof buffer - stream.avail_out));
        /* A gzip body may have several members. */
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }
    const char *complaint = stream.msg ? stream.msg : "it is cut short";
    inflateEnd(&stream);
    if (out->len > HTTP_BODY_SIZE_MAX)
        return "it grows past the limit of 256 MB";
    return status == Z_STREAM_END ? NULL : complaint;
}

static const char *header(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

GString *request_body(struct evhttp_request *request, GError **error)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    size_t size = evbuffer_get_length(input);
    const char *encoding = size ? header(request, "Content-Encoding") : NULL;
    g_autoptr(GString) body = g_string_new(NULL);
    const char *complaint = NULL;
    if (encoding &&
        g_regex_match_simple("(?i)\\b(br|zstd|snappy|lz4|compress)\\b", encoding, G_REGEX_RAW, 0))
        complaint = "it knows only gzip and deflate";
    else if (encoding && g_regex_match_simple("(?i)gzip|deflate", encoding, G_REGEX_RAW, 0))
        complaint = append_inflated(body, evbuffer_pullup(input, -1), size);
    else if (size)
        g_string_append_len(body, (const char *)evbuffer_pullup(input, -1), (gssize)size);
    if (complaint)
        set_error(
            error, STATUS_NO_VERDICT,
            "the http sink cannot inflate a body of %zu bytes with Content-Encoding %.40s: %s",
            size, encoding, complaint);
    return complaint ? NULL : g_steal_pointer(&body);
}

static void append_value(GString *out, yajl_val value)
{
    g_string_append_printf(out, "%d", value->type);
    if (YAJL_IS_STRING(value) || YAJL_IS_NUMBER(value)) {
        const char *text = YAJL_IS_STRING(value) ? value->u.string : value->u.number.r;
        g_string_append_printf(out, " %zu %s", strlen(text), text);
    }
    for (size_t i = 0; YAJL_IS_ARRAY(value) && i < value->u.array.len; i++)
        append_value(out, value->u.array.values[i]);
    for (size_t i = 0; YAJL_IS_OBJECT(value) && i < value->u.object.len; i++)
        append_value(g_string_append(out, value->u.object.keys[i]), value->u.object.values[i]);
    g_string_append_c(out, ';');
}

/* A field is found by its whole name, or else as a path with dots. */
static char *json_key(const char *body, const char *field)
{
    g_autoptr(Document) tree = json_nests_within(span_of_text(body), BODY_DEPTH_MAX)
                                   ? yajl_tree_parse(body, NULL, 0)
                                   : NULL;
    g_auto(GStrv) path = g_strsplit(field, ".", 0);
    yajl_val value = tree ? yajl_tree_get(tree, (const char *[]){ field, NULL }, yajl_t_any) : NULL;
    if (tree && !value)
        value = yajl_tree_get(tree, (const char **)path, yajl_t_any);
    GString *key = g_string_new(NULL);
    if (value && !YAJL_IS_NULL(value))
        append_value(key, value);
    return g_string_free(key, key->len == 0);
}

struct dedupe dedupe_parse(const char *text)
{
    const char *colon = strchr(text, ':');
    return (struct dedupe){ colon ? colon + 1 : NULL,
                            g_ascii_strncasecmp(text, "json:", strlen("json:")) == 0 };
}

char *request_key(struct evhttp_request *request, const char *body, const char *dedupe)
{
    const struct dedupe where = dedupe_parse(dedupe);
    if (where.is_in_body)
        return json_key(body, where.name);
    const char *key = where.name ? header(request, where.name) : NULL;
    return key && *key ? g_strdup(key) : NULL;
}
