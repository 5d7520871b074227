#include "cli/case_text.h"
#include "tests/support/support.h"

static void assert_shows(const struct agent_case *c, const char *const *lines)
{
    AUTO_FREE char *text = NULL;
    size_t len;
    FILE *to = open_memstream(&text, &len);
    print_case(to, c, false);
    fclose(to);
    for (; *lines; lines++)
        if (!strstr(text, *lines))
            fail_msg("no '%s' in\n%s", *lines, text);
}

TEST(a_case_shows_its_tools_webhooks_records_and_money)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "{}", "{}");
    struct call *call = test_add_call(c, CALL_WRITE, "POST http://shop.test/refunds", "{}", "{}");
    call->tool = S("refund");
    call->value = (struct money){S("1.50"), S("GBP")};
    call->answered_by = ANSWERED_BY_STATE;
    list_push(&c->arena, &turn->webhooks)->request =
        test_request(&c->arena, "POST http://agent.test/hook", "{}");
    *list_push(&c->arena, &c->records) = (struct record_change){
        S("shop.test"), S("/orders"), S("7\033[2J"), S("{\"a\":1,\"b\":2}"), S("{\"b\":3,\"a\":1}")};
    *list_push(&c->arena, &c->records) =
        (struct record_change){S("shop.test"), S("/refunds"), S("1"), .after = S("{}")};
    *list_push(&c->arena, &c->ledger) = (struct posting){1, S("shop"), S("customer"), call->value, true};
    assert_shows(c, (const char *const[]){"refund  POST", "1.50 GBP  [state]", "webhook    POST",
                                          "changed  shop.test/orders/7\\",
                                          "[2J\n      b: 2 → 3\n  created  shop.test/refunds/1\n",
                                          "1.50 GBP  shop → customer  (pending)", "shop: -1.50 GBP",
                                          "customer: 0.00 GBP, and 1.50 GBP pending", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_case_shows_its_tools_webhooks_records_and_money),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
