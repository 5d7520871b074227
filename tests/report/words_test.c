#include "report/words.h"
#include "tests/support/support.h"

TEST(a_bound_is_never_rounded_in_its_own_favour)
{
    assert_string_equal(share_words(0.8999, ROUND_DOWN).text, "89.9%");
    assert_string_equal(share_words(0.8999, ROUND_NEAREST).text, "90%");
    assert_string_equal(share_words(0.030001, ROUND_UP).text, "3.01%");
    assert_string_equal(share_words(0.29, ROUND_DOWN).text, "29%");
    assert_string_equal(share_words(0.07, ROUND_UP).text, "7%");
}

TEST(one_case_in_a_million_shows)
{
    assert_string_equal(share_words(0.0000012, ROUND_NEAREST).text, "0.0001%");
    assert_string_equal(share_words(0.9999988, ROUND_NEAREST).text, "99.9999%");
    assert_string_equal(share_words(0, ROUND_UP).text, "0%");
    assert_string_equal(share_words(1, ROUND_DOWN).text, "100%");
}

TEST(money_keeps_its_digits_and_admits_what_is_unknown)
{
    AUTO_ARENA struct arena arena = {0};
    struct money sums[] = {{S("1234567.5000"), S("GBP")}, {S("-100"), S("")}, {S(MASK), S("EUR")}};
    assert_string_equal(money_words(&arena, (money_list){sums, COUNT_OF(sums)}).ptr,
                        "1,234,567.5000 GBP, -100 and an unknown amount of EUR");
    assert_string_equal(money_words(&arena, (money_list){0}).ptr, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bound_is_never_rounded_in_its_own_favour),
        cmocka_unit_test(one_case_in_a_million_shows),
        cmocka_unit_test(money_keeps_its_digits_and_admits_what_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
