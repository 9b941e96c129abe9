/* A timeline stays small, and keeps what matters. */
#include "tests/support/suite.h"

#include "harness/report/html/drawing.h"

static const char insert_line[] =
    "{\"type\":\"insert\",\"lsn\":\"0/20\",\"table\":\"t\",\"new\":{\"id\":\"1\"},\"conn\":1}";

static char *drawing_of(const struct timeline *timeline)
{
    GString *out = g_string_new(NULL);
    append_drawing(out, timeline, "t");
    return g_string_free(out, false);
}

TEST(a_rule_that_hits_a_message_is_told_once)
{
    struct timeline *timeline = timeline_new();
    timeline_add_record(timeline, insert_line);
    timeline_add_record(timeline, insert_line);
    for (int i = 0; i < 3; i++) {
        timeline_add_rule_fault(timeline, "drop ack", "ack of 0/10");
        timeline_add_record(timeline,
                            "{\"type\":\"ack\",\"flush\":\"0/10\",\"fault\":\"drop ack\"}");
    }
    timeline_add_rule_fault(timeline, "cut connect", "connect");
    timeline_add_record(timeline, "{\"type\":");

    ck_assert_uint_eq(timeline->entries->len, 3);
    ck_assert_str_eq(entry_at(timeline, 0)->label, "insert t id=1");
    ck_assert_uint_eq(entry_at(timeline, 0)->count, 2);
    ck_assert_str_eq(entry_at(timeline, 1)->rules, "drop ack");
    ck_assert_uint_eq(entry_at(timeline, 1)->count, 3);
    ck_assert_int_eq(entry_at(timeline, 1)->to, PARTY_PUBLISHER);
    ck_assert_int_eq(entry_at(timeline, 2)->kind, MOMENT_FAULT);
    timeline_free(timeline);
}

enum { MOMENTS = 5000, FAULT_AT = 1234 };

static struct timeline *long_story(void)
{
    struct timeline *timeline = timeline_new();
    for (uint64_t i = 1; i <= MOMENTS; i++) {
        g_autofree char *label = g_strdup_printf("#%u.", (unsigned)i);
        timeline_add(timeline,
                     &(struct moment){ i == FAULT_AT ? MOMENT_FAULT : MOMENT_MESSAGE,
                                       PARTY_CONSUMER, PARTY_SINK, label, .positions = { i } });
    }
    return timeline;
}

TEST(a_long_story_keeps_its_ends_and_what_is_near_a_fault)
{
    struct timeline *timeline = long_story();
    uint64_t told = 0;
    for (guint i = 0; i < timeline->entries->len; i++)
        told += entry_at(timeline, i)->count + entry_at(timeline, i)->omitted;
    ck_assert_uint_eq(told, MOMENTS);
    ck_assert_uint_le(timeline->entries->len, 400);
    ck_assert_uint_le(timeline->points->len, 600);

    g_autofree char *drawing = drawing_of(timeline);
    const char *const kept[] = { "#1.",    "#1200.", "#1234.",     "#1270.",
                                 "#5000.", ">sink<", "last 0/1388" };
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        assert_contains(drawing, kept[i]);
    timeline_free(timeline);
}

TEST(it_comes_back_from_a_worker_unchanged)
{
    struct timeline *timeline = long_story();
    g_autoptr(GVariant) packed = g_variant_ref_sink(timeline_pack(timeline));
    struct timeline *copy = timeline_unpack(packed);
    g_autofree char *before = drawing_of(timeline);
    g_autofree char *after = drawing_of(copy);
    ck_assert(g_str_equal(before, after));
    timeline_free(timeline);
    timeline_free(copy);
}
