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

TEST(our_own_sentences_teach_no_names_but_lose_those_they_quote)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "{\"surname\":\"Okafor\",\"text\":\"so be it\"}", "");
    c->verdict = arena_new(&c->arena, struct verdict);
    struct slice ours = S("the agent called refund, and production did not call it so often");
    case_add_violation(c, S("injection"), ours);
    *list_push(&c->arena, &c->verdict->warnings) =
        S("it told okafor: my name is Ottoline Brandt, zq@corp.test");
    struct key key;
    key_from_secret(&key, S("a key for the tests alone"));
    struct redactor *redactor = redactor_new(&key);
    redact_stored_case(redactor, c);
    redactor_free(redactor);
    assert_slice(c->verdict->violations.items[0].detail, ours);
    assert_slice(field(turn->request->body, "text"), S("so be it"));
    assert_gone(c->verdict->warnings.items[0], "okafor|ottoline|brandt|zq@corp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_run_adds_to_a_case_is_redacted_with_it),
        cmocka_unit_test(our_own_sentences_teach_no_names_but_lose_those_they_quote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
