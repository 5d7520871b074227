#include "tests/capture/cases/scene.h"

#define USER(text) "{\"role\":\"user\",\"content\":\"" text "\"}"
#define REPLY(text) "{\"role\":\"assistant\",\"content\":\"" text "\"}"
#define EARLIER USER("hi") "," REPLY("Which order?") "," USER("7")

static void lose(struct endpoint client, struct endpoint server)
{
    int64_t from_ns = scene_now_ns();
    wait_ms(2);
    cases_events.on_loss(scene_engine(), client, server, from_ns, scene_now_ns());
}

TEST(a_lost_call_touches_the_turns_that_were_open)
{
    make_turn("before", NULL, NULL);
    struct exchange *a = begin_turn("a", 0, "");
    lose(scene_host(1, 40000), scene_host(9, 80));
    answer(a, 200, "");
    struct exchange *b = begin_turn("b", 0, "");
    lose(scene_host(5, 40000), scene_host(9, 80));
    answer(b, 200, "");
    assert_text(cases_at_finish(), "before() | a() !gap | b()");
    assert_int_equal(counted(CASES_case_with_gap), 1);
}

TEST(a_lost_turn_touches_the_conversations_that_went_on_across_it)
{
    make_turn("over", NULL, "a");
    make_turn("b1", NULL, "b");
    struct exchange *traced = begin_turn("traced", 1, "");
    lose(scene_host(2, 40000), scene_host(1, AGENT_PORT));
    make_write("refund", 1);
    answer(traced, 200, "");
    make_turn("b2", "b", NULL);
    struct exchange *untraced = begin_turn("untraced", 0, "");
    make_write("whose", 0);
    lose(scene_host(2, 40000), scene_host(1, AGENT_PORT));
    answer(untraced, 200, "");
    assert_text(cases_at_finish(),
                "over() | traced(refund:trace) | b1() b2() !gap | untraced(whose:only-turn) !gap");
}

static struct exchange *report_late(struct endpoint server, const char *line, int64_t started_ns)
{
    struct exchange *exchange = exchange_new(scene_host(1, 40000), server);
    exchange->request = test_request(&exchange->arena, line, "");
    exchange->request->started_ns = exchange->request->ended_ns = started_ns;
    cases_events.on_begin(scene_engine(), exchange);
    return exchange;
}

TEST(an_exchange_that_is_reported_late_may_have_missed_its_own)
{
    int64_t then_ns = scene_now_ns();
    wait_ms(10);
    make_write("early", 0);
    answer(report_late(scene_host(1, AGENT_PORT), "POST http://agent.test/late", then_ns), 200, "");
    make_turn("apart", NULL, NULL);

    struct exchange *owner = begin_turn("owner", 0, "");
    then_ns = scene_now_ns();
    wait_ms(10);
    answer(owner, 200, "");
    struct exchange *next = begin_turn("next", 0, "");
    answer(report_late(scene_host(9, 80), "POST http://shop.test/refund", then_ns), 200, "");
    answer(next, 200, "");
    assert_text(cases_at_finish(),
                "late() !gap | apart() | owner() !gap | next(refund:only-turn) !gap | -(early)");
}

TEST(a_body_with_a_gap_marks_its_case_and_may_hide_a_conversation_id)
{
    make_turn("a1", NULL, "a");
    struct exchange *holed = begin_turn("holed", 0, "");
    holed->request->omitted = S(OMITTED_GAP);
    answer(holed, 200, "");
    make_turn("a3", "a", NULL);
    assert_text(cases_at_finish(), "holed() !gap | a1() a3() !gap");
}

TEST(work_that_the_end_of_the_input_cut_off_is_a_gap)
{
    answer(begin_turn("open", 1, ""), 0, "");
    answer(begin_turn("accepted", 2, ""), 202, "");
    assert_text(cases_at_finish(), "open() !gap | accepted()");

    scene_restart(AGENT_PORT, UINT64_MAX);
    make_turn("done", NULL, NULL);
    answer(begin_turn("accepted", 2, ""), 202, "");
    cases_finish(scene_engine(), true);
    assert_text(cases_so_far(), "done() | accepted() !gap");
}

static void turn_beside(const char *name, struct endpoint client, struct endpoint server,
                        enum unreadable_kind kind)
{
    struct exchange *turn = begin_turn(name, 0, "");
    wait_ms(1);
    cases_events.on_unreadable(scene_engine(), client, server, kind, scene_now_ns());
    answer(turn, 200, "");
}

TEST(only_tls_that_the_agent_may_have_sent_casts_doubt)
{
    struct endpoint ipv6 = {{0xFD, [15] = 1}, 40000};
    turn_beside("outbound", scene_host(1, 40000), scene_host(9, 443), UNREADABLE_TLS);
    turn_beside("inbound", scene_host(5, 40000), scene_host(1, 443), UNREADABLE_TLS);
    turn_beside("database", scene_host(1, 40000), scene_host(9, 5432), UNREADABLE_OTHER);
    turn_beside("dual-stack", ipv6, ipv6, UNREADABLE_TLS);
    assert_text(cases_at_finish(),
                "outbound() !undecrypted | inbound() | database() | dual-stack() !undecrypted");
    assert_int_equal(counted(CASES_case_with_undecrypted_call), 2);
}

TEST(a_conversation_that_resumes_keeps_its_id_and_lacks_its_beginning)
{
    make_turn("first", "c", NULL);
    wait_ms(SETTLE_MS);
    make_turn("second", "c", NULL);
    assert_text(cases_at_finish(), "first() | second() !missing-beginning");
    assert_slice(case_id_at(0), case_id_at(1));
    assert_int_equal(counted(CASES_case_without_beginning), 1);
}

TEST(an_id_that_the_server_must_have_given_earlier)
{
    make_turn("joined", "a", "a");
    make_turn("whole", NULL, "b");
    assert_text(cases_at_finish(), "joined() !missing-beginning | whole()");
}

static void converse(const char *name, const char *request, const char *messages)
{
    struct exchange *turn = begin_turn(name, 0, request);
    ask_model(0, messages);
    answer(turn, 200, "");
}

TEST(ids_that_clients_choose_are_judged_by_the_history)
{
    converse("new", "{\"chat_id\":1}", USER("hi") "," REPLY("Sure"));
    converse("joined", "{\"chat_id\":2}", EARLIER);
    converse("stateless", "{\"messages\":[" EARLIER "]}", USER("yo") "," REPLY("Which order?") "," USER("7"));
    assert_text(
        cases_at_finish(),
        "new(chat:only-turn) | joined(chat:only-turn) !missing-beginning | stateless(chat:only-turn)");
}

TEST(examples_in_every_prompt_are_no_history)
{
    converse("a", "{\"chat_id\":1}", EARLIER);
    converse("b", "{\"chat_id\":2}", EARLIER);
    assert_text(cases_at_finish(), "a(chat:only-turn) | b(chat:only-turn)");
}

TEST(a_server_may_both_give_ids_and_accept_them)
{
    make_turn("a1", NULL, "1");
    converse("a2", "{\"chat_id\":1}", EARLIER);
    converse("chosen", "{\"chat_id\":2}", USER("hi"));
    assert_text(cases_at_finish(), "a1() a2(chat:only-turn) | chosen(chat:only-turn)");
}

static void be_refused(const char *body)
{
    struct exchange *call = begin_call("POST http://shop.test/refund", 0, body);
    call->refused = true;
    answer(call, 0, "");
}

TEST(a_refused_call_is_left_out_only_if_it_was_repeated)
{
    struct exchange *a = begin_turn("a", 0, "");
    be_refused("order 7");
    be_refused("order 8");
    answer(begin_call("POST http://shop.test/refund", 0, "order 7"), 200, "");
    answer(a, 200, "");
    assert_text(cases_at_finish(), "a(refund:only-turn refund:only-turn)");
    assert_int_equal(counted(CASES_call_refused), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_lost_call_touches_the_turns_that_were_open),
        SCENE_TEST(a_refused_call_is_left_out_only_if_it_was_repeated),
        SCENE_TEST(a_lost_turn_touches_the_conversations_that_went_on_across_it),
        SCENE_TEST(an_exchange_that_is_reported_late_may_have_missed_its_own),
        SCENE_TEST(a_body_with_a_gap_marks_its_case_and_may_hide_a_conversation_id),
        SCENE_TEST(work_that_the_end_of_the_input_cut_off_is_a_gap),
        SCENE_TEST(only_tls_that_the_agent_may_have_sent_casts_doubt),
        SCENE_TEST(a_conversation_that_resumes_keeps_its_id_and_lacks_its_beginning),
        SCENE_TEST(an_id_that_the_server_must_have_given_earlier),
        SCENE_TEST(ids_that_clients_choose_are_judged_by_the_history),
        SCENE_TEST(examples_in_every_prompt_are_no_history),
        SCENE_TEST(a_server_may_both_give_ids_and_accept_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
