#include "proxy/tls/login.h"
#include "tests/support/suite.h"

#define BYTES(literal)                                                                             \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }
#define VERSION "v\0\0\0\x0c\0\3\0\0\0\0\0\0"
#define BOTH "R\0\0\0\x2a\0\0\0\x0aSCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0"
#define UNBOUND "R\0\0\0\x17\0\0\0\x0aSCRAM-SHA-256\0\0"

static const struct {
    struct span heard;
    enum server_opening opening;
} openings[] = {
    { BYTES(BOTH), OPENING_OFFERS_BINDING },
    { BYTES(VERSION BOTH), OPENING_OFFERS_BINDING },
    { BYTES(UNBOUND), OPENING_OTHER },
    { BYTES("R\0\0\0\x08\0\0\0\0"), OPENING_OTHER },
    { BYTES("E\0\0\0\x13SFATAL\0C28000\0\0"), OPENING_REJECTS },
    { BYTES("E\0\0\0\x13SFATAL\0C57P03\0\0"), OPENING_OTHER },
    { BYTES("HTTP/"), OPENING_OTHER },
};

TEST_EACH(an_opening_is_judged_once_it_is_whole, openings)
{
    struct frame frame;
    struct span heard = openings[_i].heard;
    for (size_t size = 0; size < heard.size; size++)
        ck_assert_int_eq(login_judge_opening(span_first(heard, size), &frame), OPENING_INCOMPLETE);
    ck_assert_int_eq(login_judge_opening(heard, &frame), openings[_i].opening);
}

TEST(a_huge_opening_is_not_held_to_its_end)
{
    static uint8_t heard[64 << 10] = { 'R', 0x10 };
    struct frame frame;
    ck_assert_int_eq(login_judge_opening((struct span){ heard, sizeof heard }, &frame),
                     OPENING_OTHER);
}

TEST(withholding_binding_changes_nothing_else)
{
    const struct span heard = BYTES(VERSION BOTH "rest");
    const struct span expected = BYTES(VERSION UNBOUND "rest");
    struct frame frame;
    login_judge_opening(heard, &frame);
    g_autoptr(GByteArray) edited = login_withhold_binding(heard, &frame);
    ck_assert(span_equal(span_of_array(edited), expected));
}

static const struct {
    struct span heard;
    enum client_choice choice;
} choices[] = {
    { BYTES("p\0\0\0\x50SCRAM-SHA-256-PLUS\0"), CHOICE_BINDS },
    { BYTES("p\0\0\0\x50SCRAM-SHA-256\0"), CHOICE_OTHER },
    { BYTES("p\0\0\0\x50THIS-IS-NO-MECHANISM-"), CHOICE_OTHER },
    { BYTES("X"), CHOICE_OTHER },
};

TEST_EACH(a_choice_is_judged_by_its_mechanism, choices)
{
    struct span heard = choices[_i].heard;
    for (size_t size = 0; size < heard.size; size++)
        ck_assert_int_eq(login_judge_choice(span_first(heard, size)), CHOICE_INCOMPLETE);
    ck_assert_int_eq(login_judge_choice(heard), choices[_i].choice);
}
