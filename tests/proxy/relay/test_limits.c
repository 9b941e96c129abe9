/* Past HOLD_SIZE_MAX a rule lets go of what it holds, says so, and loses nothing. */
#include "tests/support/rig.h"
#include "tests/support/script.h"
#include "tests/support/suite.h"

enum { VALUE_SIZE = 1 << 20 };

static const struct {
    const char *rule;
    const char *note;
} cases[] = {
    { "duplicate txn", "over the limit of 256 MB that a rule can keep, so it is not sent again" },
    { "reorder begin", "came within the limit of 256 MB, so it keeps its place" },
    { "drop txn table=u", "over the limit of 256 MB that a rule can keep; txn filters saw only" },
};

TEST_EACH(a_transaction_past_the_limit_passes_whole, cases)
{
    g_autoptr(Rig) rig = rig_new_streaming(cases[_i].rule, false);
    g_autofree uint8_t *value = g_malloc0(VALUE_SIZE);
    g_autoptr(GByteArray) row = g_byte_array_new();
    script_put_insert(row, 1, (struct span){ value, VALUE_SIZE });
    g_autoptr(GByteArray) frame = script_bytes("B R C");
    GByteArray *received = rig->ends[SIDE_CLIENT].received;
    size_t missing = frame->len;

    rig_play(rig, SIDE_SERVER, "B R");
    for (int i = 0; i <= HOLD_SIZE_MAX / VALUE_SIZE; i++) {
        rig_send(rig, SIDE_SERVER, span_of_array(row));
        missing += row->len - (size_t)received->len;
        g_byte_array_set_size(received, 0);
    }
    rig_play(rig, SIDE_SERVER, "C");
    ck_assert_uint_eq(missing, received->len);
    ck_assert_uint_eq(rig_rule(rig, 1)->fired, 0);
    assert_contains(rig->notes->str, cases[_i].note);
}
