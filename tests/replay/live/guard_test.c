#include "replay/live/guard.h"
#include "replay/live/route.h"
#include "tests/support/support.h"

/* Written with single quotes for legibility. */
static bool passes(const char *path, const char *body)
{
    struct message *m =
        test_request(test_arena(), arena_printf(test_arena(), "POST https://model.test%s", path).ptr, body);
    for (char *quote = (char *)m->body.ptr; (quote = strchr(quote, '\''));)
        *quote = '"';
    return guard_objection(m) == NULL;
}

TEST(tools_that_run_in_the_agent_pass)
{
    static const char *const bodies[] = {
        "{'tools':[{'type':'function','function':{'name':'f','parameters':{'url':'https://a.test'}}}]}",
        "{'tools':[{'name':'f','input_schema':{}},{'type':'bash_20250124','name':'bash'}]}",
        "{'tools':[{'functionDeclarations':[]}],'background':false}",
        "{'toolConfig':{'tools':[{'toolSpec':{}}]}}",
        "{'messages':[{'content':[{'input':{'url':'https://a.test'}}]}]}",
        "{'messages':[{'content':[{'image_url':{'url':'data:image/png;base64,'}}]}]}",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        if (!passes("/v1/messages", bodies[i]))
            fail_msg("refused %s", bodies[i]);
}

TEST(whatever_would_have_the_provider_act_is_refused)
{
    static const char *const bodies[] = {
        "{'tools':[{'type':'mcp'}]}",
        "{'tools':[{'type':'a_tool_of_next_year'}]}",
        "{'tools':[{'type':'function','type':'code_interpreter'}]}",
        "{'tools':[],'to\\u006fls':[{'googleSearch':{}}]}",
        "{'tools':{'googleSearch':{}}}",
        "{'toolConfig':{'tools':[{'systemTool':{}}]}}",
        "{'mcp_servers':[{}]}",
        "{'web_search_options':{}}",
        "{'model':'gpt-4o-search-preview'}",
        "{'prompt':{'id':'pmpt_1'}}",
        "{'messages':[{'content':[{'image_url':{'url':'https://a.test/x'}}]}]}",
        "not JSON",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        if (passes("/v1/responses", bodies[i]))
            fail_msg("passed %s", bodies[i]);
    assert_false(passes("/v1/files/../chat/completions", "{}") || passes("/v1/x%3F/chat/completions", "{}") ||
                 passes("/v1/threads/1/messages", "{}"));
}

TEST(a_providers_key_goes_to_no_other_host)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "", "");
    const struct message *recorded =
        test_add_call(c, CALL_MODEL, "POST http://model.test:81/v1/chat/completions?key=k&alt=sse", "", "")
            ->request;
    struct live_options options = {.all.live_model = true};
    struct live_host route;
    assert_true(route_find(&options, c, recorded, test_arena(), &route));
    assert_null(route.key_env);
    struct relay_plan plan;
    route_plan(&route, recorded, test_arena(), &plan);
    assert_string_equal(plan.port, "81");
    assert_text(plan.request->target, "/v1/chat/completions?alt=sse");
    assert_false(route_find(&options, c,
                            test_request(test_arena(), "POST https://other.test/v1/chat/completions", ""),
                            test_arena(), &route));
}

TEST(a_named_key_does_not_follow_the_candidate_to_another_provider)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct live_options options = {.all = {.live_model = true, .key_env = "GATEWAY_KEY"}};
    struct live_host route;
    const struct message *request =
        test_request(test_arena(), "POST https://api.anthropic.com/v1/messages", "");
    assert_true(route_find(&options, c, request, test_arena(), &route));
    assert_string_equal(route.key_env, "ANTHROPIC_API_KEY");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tools_that_run_in_the_agent_pass),
        cmocka_unit_test(whatever_would_have_the_provider_act_is_refused),
        cmocka_unit_test(a_providers_key_goes_to_no_other_host),
        cmocka_unit_test(a_named_key_does_not_follow_the_candidate_to_another_provider),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
