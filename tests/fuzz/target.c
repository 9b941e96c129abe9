#include "tests/fuzz/target.h"

#include "base/status.h"

#include <stdio.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>

static const char separator[] = "\xF5|~|";

static GPtrArray *targets;

const GPtrArray *fuzz_targets(void)
{
    return targets;
}

static int compare_names(const void *a, const void *b)
{
    const struct fuzz_target *const *first = a;
    const struct fuzz_target *const *second = b;
    return strcmp((*first)->name, (*second)->name);
}

void fuzz_register(const struct fuzz_target *target)
{
    if (!targets)
        targets = g_ptr_array_new();
    g_ptr_array_add(targets, (void *)target);
    g_ptr_array_sort(targets, compare_names);
}

GPtrArray *fuzz_seeds(const struct fuzz_target *target)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    target->add_seeds(seeds);
    g_assert_cmpuint(seeds->len, >, 0);
    return seeds;
}

void put_part(GByteArray *out, struct span part)
{
    put_span(out, part);
    put_span(out, span_of_text(separator));
}

GPtrArray *split_parts(struct span input)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    while (input.size) {
        const uint8_t *end = memmem(input.at, input.size, separator, strlen(separator));
        size_t size = end ? (size_t)(end - input.at) : input.size;
        g_ptr_array_add(parts, g_bytes_new(input.at, size));
        input = span_skip(input, size + strlen(separator));
    }
    return parts;
}

/* The file has no name, so nothing is left behind by a crash. */
const char *fuzz_file(struct span contents)
{
    static FILE *file;
    static char path[32];
    if (!file) {
        file = tmpfile();
        g_snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    }
    g_assert_true(pwrite(fileno(file), contents.at, contents.size, 0) == (ssize_t)contents.size);
    g_assert_true(ftruncate(fileno(file), (off_t)contents.size) == 0);
    return path;
}

void require_json(struct span text)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    if (!g_utf8_validate_len((const char *)text.at, text.size, NULL) ||
        yajl_parse(parser, text.at, text.size) != yajl_status_ok ||
        yajl_complete_parse(parser) != yajl_status_ok)
        g_error("this is not JSON: %.*s", SPAN_FORMAT(text));
    yajl_free(parser);
}

void require_reason(bool accepted, const GError *error)
{
    if (accepted ? error != NULL : !error || error_status(error) != STATUS_BAD_INPUT)
        g_error("the input was %s, with the error: %s", accepted ? "accepted" : "refused",
                error ? error->message : "none");
}
