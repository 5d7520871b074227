#include "tests/capture/cases/scene.h"

static void post(const char *path, const char *header, const char *set, const char *body)
{
    answer_with(begin_turn_with(json("POST http://agent.test/%s", path), header, ""), 200, set, body);
}

static void chat(const char *name, const char *messages, const char *reply)
{
    answer(begin_turn(name, 0, json("{'messages':[{'role':'user','content':'hi'}%s]}", messages)), 200,
           json("{'reply':'%s'}", reply));
}

static const char *after(const char *reply)
{
    return json(",{'role':'assistant','content':'%s'},{'role':'user','content':'go on'}", reply);
}

TEST(cookies_join_turns_unless_a_load_balancer_set_them)
{
    post("a", NULL, "Set-Cookie: acme=0123456789; Path=/", "");
    post("b", "Cookie: theme=dark; connect.sid=s1", NULL, "");
    post("c", "Cookie: theme=dark; acme=0123456789", NULL, "");
    post("d", "Cookie: connect.sid=s1", NULL, "");
    post("e", NULL, "Set-Cookie: SERVERID=backend-one", "");
    post("f", "Cookie: SERVERID=backend-one", NULL, "");
    assert_text(cases_at_finish(), "a() c() | b() d() | e() | f()");
}

TEST(a_path_names_a_conversation_but_a_verb_does_not)
{
    post("threads", NULL, NULL, json("{'id':'t1'}"));
    post("threads/t1/messages", NULL, NULL, "");
    post("threads/t2/runs", NULL, NULL, "");
    post("threads/search", NULL, NULL, "");
    post("threads/search", NULL, NULL, "");
    assert_text(cases_at_finish(), "threads() messages() | runs() !missing-beginning | search() | search()");
}

TEST(a_chosen_name_outranks_the_known_ones)
{
    scene_set_rules((struct capture_rules){.conversation = "ticket"});
    answer(begin_turn("a", 0, json("{'ticket':5,'chat_id':1}")), 200, "");
    post("b", "Ticket: 5", NULL, "");
    post("c", "Cookie: ticket=5", NULL, "");
    answer(begin_turn("d", 0, json("{'ticket':6,'chat_id':1}")), 200, "");
    assert_text(cases_at_finish(), "a() b() c() | d()");
}

TEST(a_growing_history_follows_the_reply_that_it_repeats)
{
    chat("a", "", "Hello there");
    chat("b", "", "Good day");
    chat("a2", after("Hello there"), "Yes");
    chat("b2", after("Good day"), "Yes");
    chat("branch", after("Good day"), "No");
    assert_text(cases_at_finish(), "a() a2() | b() b2() | branch()");
    struct slice id = case_id_at(0);
    scene_set_up(NULL); /* a host that sees only the second turn */
    chat("a2", after("Hello there"), "Yes");
    cases_at_finish();
    assert_true(slice_equal(case_id_at(0), id));
}

TEST(histories_that_cannot_be_told_apart_are_not_joined)
{
    chat("a", "", "Hello");
    chat("b", "", "Hello");
    chat("whose", after("Hello"), "Yes");
    assert_text(cases_at_finish(), "a() | b() | whose()");
    assert_false(slice_equal(case_id_at(0), case_id_at(1)));
}

TEST(polls_join_their_job_take_none_of_its_calls_and_tell_when_it_is_over)
{
    answer_with(begin_turn("a", 0, ""), 202, "Location: http://agent.test/queue/1", "");
    struct exchange *poll = begin_turn_with("GET http://agent.test/queue/1", NULL, "");
    make_write("refund", 0);
    answer(poll, 200, json("{'status':'running'}"));
    poll = begin_turn_with("GET http://agent.test/queue/1", NULL, "");
    answer(poll, 200, json("{'status':'done'}"));
    answer(begin_turn("b", 0, ""), 202, json("{'job_id':2}"));
    make_write("refund", 0);
    answer(begin_turn_with("GET http://agent.test/jobs/2", NULL, ""), 200, "");
    answer(begin_turn_with("GET http://agent.test/orders/2", NULL, ""), 200, "");
    assert_text(cases_at_finish(), "a(refund:only-turn) 1() | b(refund:only-turn) 2() | 2()");
    assert_int_equal(counted(CASES_turn_superseded_poll), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(cookies_join_turns_unless_a_load_balancer_set_them),
        SCENE_TEST(a_path_names_a_conversation_but_a_verb_does_not),
        SCENE_TEST(a_chosen_name_outranks_the_known_ones),
        SCENE_TEST(a_growing_history_follows_the_reply_that_it_repeats),
        SCENE_TEST(histories_that_cannot_be_told_apart_are_not_joined),
        SCENE_TEST(polls_join_their_job_take_none_of_its_calls_and_tell_when_it_is_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
