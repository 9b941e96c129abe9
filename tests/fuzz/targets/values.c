/* Binary values: a type's oid in two bytes, and then the value. */
#include "tests/fuzz/seeds.h"

enum { TEXT_SIZE_MAX = 1 << 18 };

static void run(struct span input)
{
    static GTimeZone *zone;
    if (!zone)
        zone = g_time_zone_new_identifier("CET-1CEST,M3.5.0,M10.5.0/3");
    g_autoptr(GString) text = g_string_new(NULL);
    struct conversion conversion = { { .rest = input }, text, zone, TEXT_SIZE_MAX };
    if (binary_to_text(&conversion, cursor_u16(&conversion.input))) {
        g_assert_cmpuint(conversion.input.rest.size, ==, 0);
        g_assert_cmpuint(text->len, <=, TEXT_SIZE_MAX);
    }
}

static void add_values(const struct session *session G_GNUC_UNUSED,
                       const struct frame *frame G_GNUC_UNUSED, const struct wal_event *event,
                       void *seeds)
{
    for (size_t i = 0; event->new.sent && event->relation &&i < event->new.count; i++) {
        GByteArray *seed = g_byte_array_new();
        put_u16(seed, (uint16_t)event->relation->columns[i].type_oid);
        put_span(seed, event->new.sent[i].wire);
        g_ptr_array_add(seeds, seed);
    }
}

static void add_seeds(GPtrArray *seeds)
{
    visit_captured_events(add_values, seeds);
}

FUZZ_TARGET(values, run, add_seeds)
