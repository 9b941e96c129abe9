#include "tests/support/suite.h"

#include "harness/verify/model/timing.h"
#include "harness/verify/system/freeze_watch.h"

TEST(slow_computing_on_a_busy_machine_is_no_freeze)
{
    ck_assert_int_eq(frozen_part_us(SECONDS(7), SECONDS(1)), 0);
    ck_assert_int_eq(frozen_part_us(SECONDS(2), 0), 0);
    ck_assert_int_eq(frozen_part_us(SECONDS(4), 0), SECONDS(4));
    ck_assert_int_eq(frozen_part_us(SECONDS(31), SECONDS(1)), SECONDS(30));
}
