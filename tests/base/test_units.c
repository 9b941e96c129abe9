/* Numbers as people type them. */
#include "tests/support/suite.h"

#include "base/units.h"

enum { REFUSED = -1 };

static const struct {
    const char *text;
    int64_t duration_us;
    int64_t bytes;
    int64_t percent;
} quantities[] = {
    { "0", 0, 0, 0 },
    { "1", REFUSED, 1, 100 },
    { "512", REFUSED, 512, REFUSED },
    { "250ms", 250000, REFUSED, REFUSED },
    { "1.5 S", 1500000, REFUSED, REFUSED },
    { "5min", 300000000, REFUSED, REFUSED },
    { "64kB", REFUSED, 65536, REFUSED },
    { "1.5 mb", REFUSED, 1572864, REFUSED },
    { "25%", REFUSED, REFUSED, 25 },
    { "101%", REFUSED, REFUSED, REFUSED },
    { "5m", REFUSED, REFUSED, REFUSED },
    { "-1s", REFUSED, REFUSED, REFUSED },
    { "1.2.3s", REFUSED, REFUSED, REFUSED },
    { "1e3", REFUSED, REFUSED, REFUSED },
    { "99999999999999999999h", REFUSED, REFUSED, REFUSED },
    { "", REFUSED, REFUSED, REFUSED },
};

TEST_EACH(a_quantity_is_read_only_as_its_own_kind, quantities)
{
    int64_t duration_us = REFUSED;
    uint64_t bytes = (uint64_t)REFUSED;
    double chance = REFUSED / 100.0;
    ck_assert(parse_duration(quantities[_i].text, &duration_us) == (duration_us != REFUSED));
    ck_assert(parse_size(quantities[_i].text, &bytes) == ((int64_t)bytes != REFUSED));
    ck_assert(parse_chance(quantities[_i].text, &chance) == (chance >= 0));
    ck_assert_int_eq(duration_us, quantities[_i].duration_us);
    ck_assert_int_eq((int64_t)bytes, quantities[_i].bytes);
    ck_assert_double_eq_tol(chance * 100, (double)quantities[_i].percent, 1e-9);
}

TEST(booleans_take_any_letter_case)
{
    bool value = false;
    ck_assert(parse_boolean("Yes", &value) && value);
    ck_assert(parse_boolean("OFF", &value) && !value);
    ck_assert(!parse_boolean("maybe", &value));
}

TEST(durations_are_shown_briefly)
{
    ck_assert_str_eq(duration_text(250000).text, "250ms");
    ck_assert_str_eq(duration_text(1500000).text, "1.5s");
    ck_assert_str_eq(duration_text(10000000).text, "10s");
}
