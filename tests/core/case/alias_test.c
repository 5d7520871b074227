#include "core/case/alias.h"
#include "tests/support/support.h"

static alias_list learned(const struct agent_case *recorded, const struct message *response)
{
    alias_list aliases = {0};
    alias_learn_from_turn(test_arena(), &aliases, recorded, &recorded->turns.items[0], response);
    return aliases;
}

static const struct message *sent(const alias_list *aliases, const char *line, const char *body)
{
    return alias_apply_to_message(test_arena(), aliases, test_request(test_arena(), line, body));
}

TEST(an_issued_id_is_replaced_wherever_it_stands)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{\"conversation_id\":\"conv-aaaa\"}");
    alias_list aliases = learned(c, test_response(test_arena(), 200, "{\"conversation_id\":\"conv-b\"}"));
    const struct message *m =
        sent(&aliases, "POST http://a.test/c/conv-aaaa?c=conv-aaaa", "[\"conv-aaaa\",\"conv-aaaab\"]");
    assert_text(m->target, "/c/conv-b?c=conv-b");
    assert_text(m->body, "[\"conv-b\",\"conv-aaaab\"]");
}

TEST(a_short_id_is_replaced_only_under_its_own_name)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{\"message\":\"7 pens\"}", "{\"conversation_id\":7,\"message_id\":1}");
    alias_list aliases =
        learned(c, test_response(test_arena(), 200, "{\"conversation_id\":1,\"message_id\":2}"));
    assert_text(sent(&aliases, "POST http://a.test/",
                     "{\"conversation_id\": 7,\"message_id\":1,\"n\":7,\"message\":\"7 pens\"}")
                    ->body,
                "{\"conversation_id\": 1,\"message_id\":2,\"n\":7,\"message\":\"7 pens\"}");
    assert_text(sent(&aliases, "POST http://a.test/chats/7?page=7", "")->target, "/chats/1?page=7");
}

TEST(what_a_later_turn_sends_back_is_an_id_under_any_name)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{\"ref\":\"TK-1001\",\"offer\":\"SAVE-10\"}");
    test_add_turn(c, "{\"ref\":\"TK-1001\"}", "{}");
    alias_list aliases =
        learned(c, test_response(test_arena(), 200, "{\"ref\":\"TK-1\",\"offer\":\"SAVE-50\"}"));
    assert_int_equal(aliases.count, 1);
    assert_text(aliases.items[0].candidate, "TK-1");
}

TEST(an_id_that_production_looked_up_is_no_alias)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{\"order_id\":\"order-1001\"}");
    test_add_call(c, CALL_READ, "GET http://shop.test/orders", "", "[\"order-1001\"]");
    assert_int_equal(learned(c, test_response(test_arena(), 200, "{\"order_id\":\"order-2002\"}")).count, 0);
}

TEST(cookies_and_locations_are_followed)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *old = test_add_turn(c, "{}", "")->response, *new = test_response(test_arena(), 200, "");
    message_add_header(&c->arena, old, S("Set-Cookie"), S("sid=oldcookie; Path=/"));
    message_add_header(&c->arena, old, S("Location"), S("/jobs/job-100"));
    message_add_header(test_arena(), new, S("set-cookie"), S("sid=newcookie; Path=/"));
    message_add_header(test_arena(), new, S("location"), S("/jobs/job-200"));
    alias_list aliases = learned(c, new);
    assert_text(alias_apply(test_arena(), &aliases, S("cookie"), S("a=1; sid=oldcookie")),
                "a=1; sid=newcookie");
    assert_text(sent(&aliases, "GET http://a.test/jobs/job-100", "")->target, "/jobs/job-200");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_issued_id_is_replaced_wherever_it_stands),
        cmocka_unit_test(a_short_id_is_replaced_only_under_its_own_name),
        cmocka_unit_test(what_a_later_turn_sends_back_is_an_id_under_any_name),
        cmocka_unit_test(an_id_that_production_looked_up_is_no_alias),
        cmocka_unit_test(cookies_and_locations_are_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
