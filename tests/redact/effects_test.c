#include "tests/redact/redacting.h"

#include "core/case/case_json.h"

TEST(what_a_run_adds_to_a_case_is_redacted_with_it)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "{\"surname\":\"Okafor\"}", "");
    *list_push(&c->arena, &turn->webhooks) = (struct delivery){
        test_request(&c->arena, "POST http://agent.test/hook", "{\"to\":\"zq@corp.test\"}")};
    *list_push(&c->arena, &c->records) =
        (struct record_change){S("shop.test"), S("/users/okafor_12/contacts"), S("zq@corp.test"),
                               S("{\"surname\":\"Okafor\"}"), S("{\"card\":\"4111 1111 1111 1111\"}")};
    *list_push(&c->arena, &c->ledger) = (struct posting){1, S("okafor_12"), S("zq@corp.test")};
    c->verdict = arena_new(&c->arena, struct verdict);
    case_add_violation(c, S("contract"), S("PUT /users/okafor_12: zq@corp.test is not a known field"));
    assert_int_equal(redact_counting_omissions(c), 0);

    AUTO_BUFFER struct buffer stored = {0};
    case_write_json(&stored, c, S(""));
    assert_gone(buffer_slice(&stored), "okafor|zq@corp|4111 1111 1111 1111");
    assert_slice(field(c->records.items[0].before, "surname"), field(turn->request->body, "surname"));
    assert_slice(c->records.items[0].id, field(turn->webhooks.items[0].request->body, "to"));
    assert_slice(c->records.items[0].id, c->ledger.items[0].to);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_run_adds_to_a_case_is_redacted_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
