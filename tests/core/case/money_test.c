#include "tests/support/support.h"

#include "core/case/money.h"

TEST(sums_are_read_exactly_or_not_at_all)
{
    static const char *const rows[][2] = {
        {"100 GBP", "100.00 GBP"},
        {" gbp  0.5 ", "0.50 GBP"},
        {"-1.250 KWD", "-1.250 KWD"},
        {"5 JPY", "5 JPY"},
        {"+007.10", "7.1"},
        {"-0", "0"},
        {"12E-2", "0.12"},
        {"0e999", "0"},
        {"999999999999999999.999999999999999999", "999999999999999999.999999999999999999"},
        {"1e18"},
        {"1e-19"},
        {"1e99999999999999999999"},
        {""},
        {"GBP"},
        {"1."},
        {".5"},
        {"1,000"},
        {"1 2"},
        {"--1"},
        {"1e"},
        {"NaN"},
        {"0x10"},
        {"1 GBP more"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct money money;
        if (money_parse(test_arena(), slice_of(rows[i][0]), &money) != (rows[i][1] != NULL))
            fail_msg("%s", rows[i][0]);
        if (rows[i][1])
            assert_text(money_text(test_arena(), money), rows[i][1]);
    }
}

TEST(decimals_add_as_their_minor_units_do)
{
    uint64_t seed = 1;
    long cents = 0;
    struct decimal sum = {0}, more, expected;
    for (int i = 0; i < 1000; i++) {
        long step = (long)test_random(&seed, 2000000) - 1000000;
        cents += step;
        assert_true(decimal_parse_scaled(arena_printf(test_arena(), "%ld", step), 2, &more) &&
                    decimal_add(&sum, more));
        assert_true(decimal_parse(arena_printf(test_arena(), "%lde-2", cents), &expected));
        assert_int_equal(decimal_compare(sum, expected), 0);
    }
}

TEST(a_balance_that_overflows_is_not_guessed)
{
    AUTO_CASE struct agent_case *c = case_new();
    for (int i = 0; i < 2; i++)
        *list_push(&c->arena, &c->ledger) = (struct posting){1, S("a"), S("b"), {S("9e17")}};
    assert_text(ledger_balances(&c->arena, c).items[1].settled.amount, "?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_read_exactly_or_not_at_all),
        cmocka_unit_test(decimals_add_as_their_minor_units_do),
        cmocka_unit_test(a_balance_that_overflows_is_not_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
