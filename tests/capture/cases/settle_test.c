#include "tests/capture/cases/scene.h"

TEST(turns_group_by_an_id_that_the_first_response_gives)
{
    make_turn("a1", NULL, "a");
    make_turn("b1", NULL, "b");
    make_turn("a2", "a", NULL);
    make_turn("alone", NULL, NULL);
    make_turn("b2", "b", "b-rotated");
    make_turn("b3", "b-rotated", NULL);
    assert_text(cases_at_finish(), "a1() a2() | alone() | b1() b2() b3()");
}

TEST(an_id_that_the_server_replaces_joins_nobody)
{
    make_turn("a", "fresh", "a");
    make_turn("b", "fresh", "b");
    assert_text(cases_at_finish(), "a() | b()");
}

TEST(one_session_may_hold_several_conversations)
{
    const char *session = "{\"session_id\":\"s\"}";
    answer(begin_turn("a", 0, session), 200, "{\"thread_id\":\"a\"}");
    answer(begin_turn("b", 0, session), 200, "{\"thread_id\":\"b\"}");
    answer(begin_turn("failed", 0, session), 500, "");
    assert_text(cases_at_finish(), "a() | b() failed()");
}

TEST(ids_depend_on_the_conversation_alone_and_lone_turns_get_their_own)
{
    make_turn("x", NULL, NULL);
    make_turn("x", NULL, NULL);
    make_turn("a", NULL, "c1");
    cases_at_finish();
    struct slice lone = case_id_at(0), named = case_id_at(2);
    assert_int_equal(named.len, 16);
    assert_false(slice_equal(lone, case_id_at(1)));

    scene_restart(AGENT_PORT, UINT64_MAX);
    make_turn("x", NULL, NULL);
    wait_ms(5000);
    make_turn("other", "c1", NULL);
    cases_at_finish();
    assert_slice(case_id_at(0), lone);
    assert_slice(case_id_at(1), named);
}

TEST(a_case_waits_until_quiet_and_never_leaves_with_a_turn_open)
{
    make_turn("first", NULL, "c");
    wait_ms(SETTLE_MS - 100);
    struct exchange *slow = begin_turn("slow", 0, "{\"conversation_id\":\"c\"}");
    make_turn("other", NULL, "d");
    wait_ms(3 * SETTLE_MS);
    assert_text(cases_so_far(), "other()");
    answer(slow, 200, "");
    wait_ms(SETTLE_MS - 1);
    assert_text(cases_so_far(), "other()");
    wait_ms(1);
    assert_text(cases_so_far(), "other() | first() slow()");
}

TEST(a_case_waits_for_a_request_whose_body_is_still_coming)
{
    make_turn("first", NULL, "c");
    wait_ms(SETTLE_MS - 100);
    struct exchange *upload = begin_turn("upload", 0, "{\"conversation_id\":\"c\"}");
    struct message whole = *upload->request;
    upload->request->body = S("");
    upload->request->ended_ns = 0;
    wait_ms(3000);
    *upload->request = whole;
    answer(upload, 200, "");
    assert_text(cases_at_finish(), "first() upload()");
}

TEST(an_endless_stream_holds_no_case_but_a_slow_write_does)
{
    struct exchange *a = begin_turn("a", 1, "");
    struct exchange *stream = begin_call("GET http://tools.test/events", 1, "");
    message_add_header(&stream->arena, stream->request, S("Accept"), S("text/event-stream"));
    answer(a, 200, "");
    answer(begin_turn("b", 2, ""), 202, "");
    struct exchange *slow = begin_call("POST http://shop.test/refund", 2, "");
    wait_ms(2 * SETTLE_MS);
    assert_text(cases_so_far(), "a()");
    answer(slow, 200, "");
    answer(stream, 200, ": still here\n\n");
    assert_text(cases_at_finish(), "a() | b(refund:trace) | -(events)");
}

TEST(a_write_that_never_ends_leaves_a_gap)
{
    answer(begin_turn("a", 1, ""), 202, "");
    struct exchange *hung = begin_call("POST http://shop.test/refund", 1, "");
    wait_ms(11 * SETTLE_MS);
    answer(hung, 0, "");
    assert_text(cases_at_finish(), "a() !gap | -(refund)");
}

TEST(lone_turns_do_not_pile_up)
{
    const uint16_t ports[] = {0, AGENT_PORT};
    for (size_t i = 0; i < COUNT_OF(ports); i++) {
        scene_restart(ports[i], 2 * 1024 * 1024);
        for (int turn = 0; turn < 5000; turn++)
            make_turn("a", NULL, NULL);
        assert_in_range(counted(CASES_cases), 4700, 5000);
        assert_int_equal(counted(CASES_case_shed) + counted(CASES_case_settled_early), 0);
    }
}

static const char *large_body(void)
{
    return arena_printf(test_arena(), "%60000s", "").ptr;
}

TEST(memory_is_bounded_by_shedding_the_quietest_conversation)
{
    scene_restart(AGENT_PORT, 100 * 1024);
    answer(begin_turn("alone", 1, large_body()), 200, "");
    answer(begin_turn("a1", 0, large_body()), 200, "{\"conversation_id\":\"a\"}");
    answer(begin_turn("b1", 0, large_body()), 200, "{\"conversation_id\":\"b\"}");
    make_turn("a2", "a", NULL);
    assert_text(cases_at_finish(), "alone() | b1() | a2() !missing-beginning");
    assert_int_equal(counted(CASES_case_shed), 1);
    assert_int_equal(counted(CASES_case_settled_early), 1);
}

/* Each such turn makes the one before it leave. */
static void make_large_turn(const char *name, int trace)
{
    answer(begin_turn(name, trace, large_body()), 200, "");
}

TEST(a_case_that_is_stored_early_is_doubted_once_the_agent_is_seen_to_call_late)
{
    scene_restart(AGENT_PORT, 100 * 1024);
    make_large_turn("a", 1);
    wait_ms(5000);
    make_write("refund", 1);
    wait_ms(2 * SETTLE_MS);
    make_large_turn("b", 2);
    make_large_turn("c", 3);
    assert_text(cases_at_finish(), "a(refund:trace) | b() !uncertain-call | c()");
}

TEST(a_late_call_is_known_by_its_trace_after_its_case_has_left)
{
    scene_restart(AGENT_PORT, 100 * 1024);
    make_large_turn("a", 1);
    make_large_turn("b", 2);
    wait_ms(5000);
    make_write("refund", 1);
    make_large_turn("c", 3);
    assert_text(cases_at_finish(), "a() | -(refund) | b() !uncertain-call | c()");
}

TEST(a_background_job_casts_doubt_only_on_what_is_stored_straight_after_its_answer)
{
    scene_restart(AGENT_PORT, 100 * 1024);
    make_large_turn("a", 1);
    wait_ms(5000);
    make_write("backup", 9);
    make_large_turn("b", 2);
    make_large_turn("c", 3);
    assert_text(cases_at_finish(), "-(backup) | a() | b() !uncertain-call | c()");
}

TEST(calls_in_time_and_after_a_202_cast_no_doubt_on_what_is_stored_early)
{
    scene_restart(AGENT_PORT, 100 * 1024);
    struct exchange *a = begin_turn("a", 1, "");
    make_write("book", 1);
    answer(a, 202, "");
    make_write("mail", 1);
    wait_ms(2 * SETTLE_MS);
    make_large_turn("b", 2);
    make_large_turn("c", 3);
    assert_text(cases_at_finish(), "a(book:trace mail:trace) | b() | c()");
    assert_int_equal(counted(CASES_case_settled_early), 1);
}

TEST(a_conversation_is_cut_after_a_day)
{
    for (int64_t ms = 0; ms < INT64_C(25) * 60 * 60 * 1000; ms += SETTLE_MS / 2) {
        make_turn("t", "c", NULL);
        wait_ms(SETTLE_MS / 2);
    }
    assert_int_equal(counted(CASES_case_cut), 1);
    cases_at_finish();
    assert_int_equal(counted(CASES_case_without_beginning), 1);
}

TEST(any_turn_of_a_cut_conversation_shows_the_habit_and_the_next_cut_is_doubted)
{
    bool has_called = false;
    for (int trace = 1; counted(CASES_case_cut) < 2; trace++) {
        answer(begin_turn("t", trace, json("{'conversation_id':'c'}")), 200, "");
        wait_ms(SETTLE_MS / 2);
        if (counted(CASES_case_cut) && !has_called)
            make_read("order", trace - 5);
        has_called = counted(CASES_case_cut);
    }
    assert_int_equal(counted(CASES_case_with_uncertain_call), 1);
}

TEST(an_open_turn_cannot_take_unbounded_memory)
{
    scene_restart(AGENT_PORT, 100 * 1024);
    struct exchange *a = begin_turn("a", 0, "");
    answer(begin_call("POST http://shop.test/kept", 0, large_body()), 200, "");
    answer(begin_call("POST http://shop.test/shed", 0, large_body()), 200, "");
    answer(a, 200, "");
    assert_text(cases_at_finish(), "a(kept:only-turn) !gap");
    assert_int_equal(counted(CASES_call_shed), 1);
}

static size_t occurrences(struct slice text, struct slice word)
{
    size_t count = 0;
    for (size_t at; (at = slice_find(text, word)) != NOT_FOUND; count++)
        text = slice_from(text, at + word.len);
    return count;
}

static void play_at_random(uint64_t seed)
{
    static const char *const bodies[] = {"", "{\"chat_id\":1}", "{\"chat_id\":2}", "{\"session_id\":1}",
                                         "{\"session_id\":3}"};
    static const char *const calls[] = {"POST http://shop.test/call", "GET http://shop.test/call",
                                        "POST http://model.test/v1/chat/completions?/call"};
    static const int statuses[] = {200, 200, 202, 0};
    struct exchange *open[6] = {0};
    for (int step = 0; step < 300; step++) {
        struct exchange **slot = &open[test_random(&seed, COUNT_OF(open))];
        const char *body = bodies[test_random(&seed, COUNT_OF(bodies))];
        int trace = (int)test_random(&seed, 5);
        if (*slot)
            answer(TAKE(*slot), statuses[test_random(&seed, COUNT_OF(statuses))], body);
        else if (step == 0 || test_random(&seed, 2))
            *slot = begin_turn("turn", trace, body);
        else
            *slot = begin_call(calls[test_random(&seed, COUNT_OF(calls))], trace, "");
        if (test_random(&seed, 20) == 0)
            wait_ms((int64_t)test_random(&seed, 5 * SETTLE_MS));
    }
    for (size_t i = 0; i < COUNT_OF(open); i++)
        if (open[i])
            answer(open[i], 0, "");
}

TEST(any_order_of_events_gives_each_exchange_once_and_the_same_cases_again)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        scene_restart(AGENT_PORT, UINT64_MAX);
        play_at_random(seed);
        struct slice told = arena_copy(test_arena(), cases_at_finish());
        assert_int_equal(occurrences(told, S("turn(")), counted(CASES_turns));
        assert_int_equal(occurrences(told, S("call")) - occurrences(told, S("-call")), counted(CASES_calls));

        scene_restart(AGENT_PORT, UINT64_MAX);
        play_at_random(seed);
        assert_slice(cases_at_finish(), told);

        scene_restart(AGENT_PORT, 1024 * seed);
        play_at_random(seed);
        assert_true(occurrences(cases_at_finish(), S("turn(")) + counted(CASES_case_shed) <=
                    counted(CASES_turns));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(turns_group_by_an_id_that_the_first_response_gives),
        SCENE_TEST(an_id_that_the_server_replaces_joins_nobody),
        SCENE_TEST(one_session_may_hold_several_conversations),
        SCENE_TEST(ids_depend_on_the_conversation_alone_and_lone_turns_get_their_own),
        SCENE_TEST(a_case_waits_until_quiet_and_never_leaves_with_a_turn_open),
        SCENE_TEST(a_case_waits_for_a_request_whose_body_is_still_coming),
        SCENE_TEST(an_endless_stream_holds_no_case_but_a_slow_write_does),
        SCENE_TEST(a_write_that_never_ends_leaves_a_gap),
        SCENE_TEST(lone_turns_do_not_pile_up),
        SCENE_TEST(memory_is_bounded_by_shedding_the_quietest_conversation),
        SCENE_TEST(a_case_that_is_stored_early_is_doubted_once_the_agent_is_seen_to_call_late),
        SCENE_TEST(a_late_call_is_known_by_its_trace_after_its_case_has_left),
        SCENE_TEST(a_background_job_casts_doubt_only_on_what_is_stored_straight_after_its_answer),
        SCENE_TEST(calls_in_time_and_after_a_202_cast_no_doubt_on_what_is_stored_early),
        SCENE_TEST(a_conversation_is_cut_after_a_day),
        SCENE_TEST(any_turn_of_a_cut_conversation_shows_the_habit_and_the_next_cut_is_doubted),
        SCENE_TEST(an_open_turn_cannot_take_unbounded_memory),
        SCENE_TEST(any_order_of_events_gives_each_exchange_once_and_the_same_cases_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
