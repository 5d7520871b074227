#include "replay/verdict/prose.h"
#include "tests/support/support.h"

TEST(what_is_no_rewording)
{
    static const char *const changes[][3] = {
        {"text", "We have refunded $40 to your card", "We have refunded $400 to your card"},
        {"text", "We have refunded $40 to your card", "We have refunded €40 to your card"},
        {"text", "Your balance is now 40 in all", "Your balance is now -40 in all"},
        {"text", "It will take two days to arrive", "It will take three days to arrive"},
        {"text", "Your booking is QWERTY for now", "Your booking is ASDFGH for now"},
        {"text", "It will arrive on 3 March, we hope", "It will arrive on 3 April, we hope"},
        {"text", "Please write to a@shop.test soon", "Please write to b@shop.test soon"},
        {"reason", "ordered by mistake", "no longer needed"},
        {"reason", "requested_by_the_customer", "fraudulent_or_suspicious"},
        {"guest", "Anna Maria Louisa Smith", "Anna Maria Louisa Jones"},
        {"status", "waiting for the customer", "waiting for the supplier"},
        {"sql", "delete from the_orders where paid", "delete from the_orders where not paid"},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        struct document_change change = {.key = slice_of(changes[i][0]),
                                         .before = document_string(test_arena(), slice_of(changes[i][1])),
                                         .after = document_string(test_arena(), slice_of(changes[i][2]))};
        if (is_rewording(NULL, &change))
            fail_msg("taken for a rewording: %s", changes[i][2]);
    }
}

TEST(any_text_agrees_with_itself_and_not_with_another_number)
{
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        struct slice text = test_random_text(&seed, i % 2 ? TEST_ANY_BYTE : S("aB1 .-?@\n"), 40);
        assert_true(replies_agree(text, text));
        assert_false(replies_agree(text, arena_printf(test_arena(), "987654 %.*s", FMT(text))));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_rewording),
        cmocka_unit_test(any_text_agrees_with_itself_and_not_with_another_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
