#include "report/rate.h"
#include "tests/support/support.h"

#include <math.h>

#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-4)

TEST(bounds_are_clopper_and_pearsons)
{
    assert_near(rate_of(0, 100).upper95, 0.0295);
    assert_near(rate_of(0, 100).lower95, 0);
    assert_near(rate_of(100, 100).lower95, 0.9705);
    assert_near(rate_of(5, 10).lower95, 0.2224);
    assert_near(rate_of(5, 10).upper95, 0.7776);
    assert_near(rate_of(1, 10).upper95, 0.3942);
    assert_near(rate_of(500000, 1000000).upper95, 0.5008);
    assert_near(rate_of(0, 0).upper95, 1);
}

TEST(a_part_of_a_case_widens_both_bounds)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        uint64_t cases = 1 + test_random(&seed, 500);
        double whole = (double)test_random(&seed, cases);
        struct rate rate = rate_of(whole + 0.5, cases);
        assert_near(rate.lower95, rate_of(whole, cases).lower95);
        assert_near(rate.upper95, rate_of(whole + 1, cases).upper95);
        assert_true(rate.lower95 < rate.value && rate.value < rate.upper95);
    }
}

TEST(one_in_a_thousand_takes_2995_clean_cases)
{
    assert_int_equal(clean_cases_needed(0.001), 2995);
    assert_true(rate_of(0, 2995).upper95 < 0.001 && rate_of(0, 2994).upper95 > 0.001);
}

TEST(the_sign_test_is_exact)
{
    assert_near(sign_test(1, 9), 22.0 / 1024);
    assert_near(sign_test(6, 0), 2.0 / 64);
    assert_near(sign_test(3, 3), 1);
    assert_near(sign_test(0, 0), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_are_clopper_and_pearsons),
        cmocka_unit_test(a_part_of_a_case_widens_both_bounds),
        cmocka_unit_test(one_in_a_thousand_takes_2995_clean_cases),
        cmocka_unit_test(the_sign_test_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
