#include "tests/capture/cases/scene.h"

TEST(overlapping_turns_keep_their_own_calls_by_trace)
{
    struct exchange *a = begin_turn("a", 1, ""), *b = begin_turn("b", 2, "");
    struct exchange *slow = begin_call("GET http://shop.test/orders/1", 1, "");
    ask_model(2, "");
    make_write("refund", 1);
    make_read("orders/2", 2);
    answer(slow, 200, "");
    answer(a, 200, "");
    answer(b, 200, "");
    assert_text(cases_at_finish(), "a(1:trace refund:trace) | b(chat:trace 2:trace)");
}

TEST(calls_are_in_the_order_of_their_start_not_of_their_report)
{
    struct exchange *a = begin_turn("a", 1, "");
    int64_t then_ns = scene_now_ns();
    make_write("second", 1);
    struct exchange *late = begin_call("POST http://shop.test/first", 1, "");
    late->request->started_ns = then_ns;
    answer(late, 200, "");
    answer(a, 200, "");
    assert_text(cases_at_finish(), "a(first:trace second:trace)");
}

TEST(the_only_open_turn_gets_the_call)
{
    make_turn("before", NULL, NULL);
    struct exchange *a = begin_turn("a", 1, "");
    make_write("refund", 0);
    answer(a, 200, "");
    assert_text(cases_at_finish(), "before() | a(refund:only-turn)");
}

TEST(a_write_placed_by_time_puts_every_candidate_in_doubt)
{
    struct exchange *a = begin_turn("a", 0, ""), *b = begin_turn("b", 0, "");
    make_write("refund", 0);
    answer(a, 200, "");
    struct exchange *c = begin_turn("c", 0, "");
    make_read("order", 0);
    answer(b, 200, "");
    answer(c, 200, "");
    assert_text(cases_at_finish(), "a() !uncertain-call | b(refund:time) !uncertain-call | c(order:time)");
    assert_int_equal(counted(CASES_call_placed_by_time), 2);
    assert_int_equal(counted(CASES_case_with_uncertain_call), 2);
}

TEST(a_guess_between_turns_of_one_conversation_is_no_doubt)
{
    answer(begin_turn("a", 0, "{\"chat_id\":1}"), 202, "");
    answer(begin_turn("b", 0, "{\"chat_id\":1}"), 202, "");
    make_write("refund", 0);
    assert_text(cases_at_finish(), "a() b(refund:time)");
}

TEST(a_trace_leads_to_its_turn_until_the_case_settles)
{
    answer(begin_turn("a", 1, ""), 200, "");
    struct exchange *b = begin_turn("b", 2, "");
    wait_ms(SETTLE_MS - 1000);
    make_write("late", 1);
    wait_ms(SETTLE_MS + 1000);
    make_write("too-late", 1);
    answer(b, 200, "");
    assert_text(cases_at_finish(), "a(late:trace) | b() !uncertain-call | -(too-late)");
}

TEST(turns_that_share_a_trace_get_the_calls_made_while_they_were_open)
{
    struct exchange *a = begin_turn("a", 1, "");
    answer(begin_turn("b", 1, ""), 200, "");
    make_write("refund", 1);
    answer(a, 200, "");
    assert_text(cases_at_finish(), "b() | a(refund:trace)");
}

TEST(an_unknown_trace_is_not_the_open_turns_once_traces_are_passed_on)
{
    struct exchange *a = begin_turn("a", 1, "");
    make_write("before-we-knew", 7);
    make_read("own", 1);
    make_write("after", 7);
    answer(a, 200, "");
    struct exchange *b = begin_turn("b", 0, "");
    make_write("new-root", 8);
    answer(b, 200, "");
    assert_text(cases_at_finish(),
                "a(own:trace) !uncertain-call | b(new-root:only-turn) | -(before-we-knew after)");
    assert_int_equal(counted(CASES_call_without_turn), 2);
}

TEST(an_agent_that_starts_its_own_traces_is_not_held_to_the_turns)
{
    struct exchange *a = begin_turn("a", 1, "");
    make_write("refund", 7);
    answer(a, 200, "");
    assert_text(cases_at_finish(), "a(refund:only-turn)");
}

TEST(work_after_a_202_belongs_to_its_turn_and_rivals_the_next)
{
    answer(begin_turn("a", 0, ""), 202, "");
    wait_ms(20000);
    ask_model(0, "");
    wait_ms(20000);
    make_write("refund", 0);
    struct exchange *b = begin_turn("b", 0, "");
    make_write("whose", 0);
    answer(b, 200, "");
    assert_text(cases_at_finish(),
                "a(chat:only-turn refund:only-turn) !uncertain-call | b(whose:time) !uncertain-call");
}

TEST(an_agent_that_answers_200_first_is_learned_to_work_afterwards)
{
    for (int i = 0; i < 2; i++) {
        make_turn("hook", NULL, NULL);
        ask_model(0, "");
        make_write("reply", 0);
        wait_ms(SETTLE_MS);
    }
    assert_text(cases_at_finish(), "hook(chat:time reply:only-turn) | hook(chat:only-turn reply:only-turn)");
}

TEST(a_write_just_after_an_answer_is_nobodys_but_casts_doubt)
{
    make_write("startup", 0);
    make_turn("a", NULL, NULL);
    make_write("afterthought", 0);
    make_turn("b", NULL, NULL);
    wait_ms(5000);
    make_write("cron", 0);
    assert_text(cases_at_finish(), "a() !uncertain-call | b() | -(startup afterthought cron)");
}

TEST(a_request_from_outside_to_another_port_is_no_call_of_the_open_turn)
{
    struct exchange *a = begin_turn("a", 0, "");
    struct exchange *inbound = exchange_new(scene_host(5, 40000), scene_host(1, 9090));
    inbound->request = test_request(&inbound->arena, "POST http://admin.test/reload", "");
    cases_events.on_begin(scene_engine(), inbound);
    answer(inbound, 200, "");
    answer(a, 200, "");
    assert_text(cases_at_finish(), "a() | -(reload)");
}

TEST(calls_alone_make_no_case)
{
    make_write("chat", 0);
    wait_ms(2 * SETTLE_MS);
    assert_text(cases_at_finish(), "");
    assert_int_equal(counted(CASES_call_before_any_turn), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(overlapping_turns_keep_their_own_calls_by_trace),
        SCENE_TEST(calls_are_in_the_order_of_their_start_not_of_their_report),
        SCENE_TEST(the_only_open_turn_gets_the_call),
        SCENE_TEST(a_write_placed_by_time_puts_every_candidate_in_doubt),
        SCENE_TEST(a_guess_between_turns_of_one_conversation_is_no_doubt),
        SCENE_TEST(a_trace_leads_to_its_turn_until_the_case_settles),
        SCENE_TEST(turns_that_share_a_trace_get_the_calls_made_while_they_were_open),
        SCENE_TEST(an_unknown_trace_is_not_the_open_turns_once_traces_are_passed_on),
        SCENE_TEST(an_agent_that_starts_its_own_traces_is_not_held_to_the_turns),
        SCENE_TEST(work_after_a_202_belongs_to_its_turn_and_rivals_the_next),
        SCENE_TEST(an_agent_that_answers_200_first_is_learned_to_work_afterwards),
        SCENE_TEST(a_write_just_after_an_answer_is_nobodys_but_casts_doubt),
        SCENE_TEST(a_request_from_outside_to_another_port_is_no_call_of_the_open_turn),
        SCENE_TEST(calls_alone_make_no_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
