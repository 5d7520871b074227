#include "tests/capture/cases/scene.h"

#include "core/base/buffer.h"

/* Forms for fill(). */
struct dialect {
    const char *url, *request, *user, *tool_use, *tool_reply, *tool_result, *text_reply;
};

static const struct dialect dialects[] = {
    {"chat/completions", "{'model':'m','messages':[@]}", "{'role':'user','content':'@'}",
     "{'role':'assistant','tool_calls':[{'id':'call_#','function':{'name':'cancel_order','arguments':'{\\'"
     "order\\':\\'@\\'}'}}]}",
     "{'choices':[{'message':@}]}", "{'role':'tool','tool_call_id':'call_#','content':'@'}",
     "{'choices':[{'message':{'role':'assistant','content':'@'}}]}"},
    {"messages", "{'model':'m','max_tokens':9,'messages':[@]}",
     "{'role':'user','content':[{'type':'text','text':'@'}]}",
     "{'type':'message','role':'assistant','content':[{'type':'tool_use','id':'toolu_#','name':'cancel_order'"
     ",'input':{'order':'@'}}]}",
     "@", "{'role':'user','content':[{'type':'tool_result','tool_use_id':'toolu_#','content':'@'}]}",
     "{'type':'message','role':'assistant','content':[{'type':'text','text':'@'}]}"},
    {"responses", "{'model':'m','input':[@]}", "{'role':'user','content':'@'}",
     "{'type':'function_call','call_id':'call_#','name':'cancel_order','arguments':'{\\'order\\':\\'@\\'}'}",
     "{'object':'response','output':[@]}", "{'type':'function_call_output','call_id':'call_#','output':'@'}",
     "{'object':'response','output':[{'type':'message','content':[{'type':'output_text','text':'@'}]}]}"},
    {"models/m:generateContent", "{'contents':[@]}", "{'role':'user','parts':[{'text':'@'}]}",
     "{'role':'model','parts':[{'functionCall':{'name':'cancel_order','args':{'order':'@'}}}]}",
     "{'candidates':[{'content':@}]}",
     "{'role':'user','parts':[{'functionResponse':{'response':{'result':'@'}}}]}",
     "{'candidates':[{'content':{'role':'model','parts':[{'text':'@'}]}}]}"},
};

/* Puts `text` for "@" and `tag` for "#". */
static const char *fill(const char *form, const char *text, const char *tag)
{
    AUTO_BUFFER struct buffer out = {0};
    for (; *form; form++)
        buffer_add(&out, *form == '@' ? slice_of(text) : *form == '#' ? slice_of(tag) : slice_at(form, 1));
    return json("%.*s", FMT(buffer_slice(&out)));
}

static struct exchange *ask(const struct dialect *d, const char *messages)
{
    return begin_call(json("POST http://model.test/v1/%s", d->url), 0, fill(d->request, messages, ""));
}

static void ask_for_tool(const struct dialect *d, const char *words, const char *order, const char *tag)
{
    answer(ask(d, fill(d->user, words, "")), 200, fill(d->tool_reply, fill(d->tool_use, order, tag), ""));
}

static void report_result(const struct dialect *d, const char *words, const char *order, const char *tag,
                          const char *result)
{
    const char *messages = json("%s,%s,%s", fill(d->user, words, ""), fill(d->tool_use, order, tag),
                                fill(d->tool_result, result, tag));
    answer(ask(d, messages), 200, fill(d->text_reply, json("It is %s", result), ""));
}

static void call(const char *line, const char *body, const char *result)
{
    answer(begin_call(line, 0, body), 200, result);
}

static struct exchange *say(const char *name, const char *words)
{
    return begin_turn(name, 0, json("{'message':'%s'}", words));
}

static void assert_chains(const struct dialect *d, const char *a_write, const char *b_write)
{
    const char *m = strrchr(json("/%s", d->url), '/') + 1;
    assert_text(cases_at_finish(),
                json("a(%s:content %s:content %s:content) | b(%s:content %s:content %s:content)", m, a_write,
                     m, m, b_write, m));
}

TEST(words_arguments_and_history_lead_to_the_turn_in_every_dialect)
{
    for (const struct dialect *d = dialects; d < dialects + COUNT_OF(dialects); d++) {
        scene_set_up(NULL);
        struct exchange *a = say("a", "drop the lamp"), *b = say("b", "drop the chair");
        ask_for_tool(d, "Customer: drop the lamp", "L-1", "a");
        ask_for_tool(d, "Customer: drop the chair", "C-2", "b");
        call("DELETE http://shop.test/orders/L-1", "", "gone");
        call("DELETE http://shop.test/orders/C-2", "", "gone");
        report_result(d, "Customer: drop the lamp", "L-1", "a", "gone");
        report_result(d, "Customer: drop the chair", "C-2", "b", "gone");
        answer(a, 200, "");
        answer(b, 200, "");
        assert_chains(d, "L-1", "C-2");
    }
}

/* The scene names a call by its last segment, so these twins differ there, in nothing that either turn knows.
 */
TEST(the_answer_to_a_call_shows_in_its_turns_next_model_request)
{
    for (const struct dialect *d = dialects; d < dialects + COUNT_OF(dialects); d++) {
        scene_set_up(NULL);
        struct exchange *a = say("a", "drop the lamp"), *b = say("b", "cancel my lamp");
        ask_for_tool(d, "drop the lamp", "L-1", "a");
        ask_for_tool(d, "cancel my lamp", "L-1", "b");
        call("DELETE http://shop.test/orders/L-1/x", "", "cancelled");
        call("DELETE http://shop.test/orders/L-1/y", "", "too late");
        report_result(d, "drop the lamp", "L-1", "a", "too late");
        report_result(d, "cancel my lamp", "L-1", "b", "cancelled");
        answer(a, 200, "");
        answer(b, 200, "");
        assert_chains(d, "y", "x");
    }
}

TEST(each_turn_gets_one_of_two_identical_calls)
{
    struct exchange *a = say("a", "hi"), *b = say("b", "hi");
    make_write("greet", 0);
    make_write("greet", 0);
    answer(a, 200, "");
    answer(b, 200, "");
    assert_text(cases_at_finish(), "a(greet:content) | b(greet:content)");
}

TEST(a_turn_that_went_on_before_the_second_twin_was_answered_gets_the_first)
{
    for (int has_begun = 0; has_begun <= 1; has_begun++) {
        const char *line = "DELETE http://shop.test/orders/L-1";
        scene_set_up(NULL);
        struct exchange *a = say("a", "drop the lamp"), *b = say("b", "cancel my lamp");
        ask_for_tool(dialects, "drop the lamp", "L-1", "a");
        ask_for_tool(dialects, "cancel my lamp", "L-1", "b");
        call(line, "", "gone");
        struct exchange *second = has_begun ? begin_call(line, 0, "") : NULL;
        report_result(dialects, "cancel my lamp", "L-1", "b", "gone");
        answer(second ? second : begin_call(line, 0, ""), 200, "gone");
        report_result(dialects, "drop the lamp", "L-1", "a", "gone");
        answer(a, 200, "");
        answer(b, 200, "");
        assert_chains(dialects, "L-1", "L-1");
    }
}

TEST(one_write_that_two_turns_asked_for_is_in_doubt_for_those_two)
{
    struct exchange *a = say("a", "drop the lamp"), *b = say("b", "cancel my lamp"), *c = say("c", "hello");
    ask_for_tool(dialects, "drop the lamp", "L-1", "a");
    ask_for_tool(dialects, "cancel my lamp", "L-1", "b");
    call("DELETE http://shop.test/orders/L-1", "", "");
    answer(a, 200, "");
    answer(b, 200, "");
    answer(c, 200, "");
    assert_text(
        cases_at_finish(),
        "a(completions:content) !uncertain-call | b(completions:content L-1:time) !uncertain-call | c()");
}

TEST(a_write_that_follows_from_a_guessed_model_call_is_a_guess)
{
    struct exchange *a = say("a", "eins"), *b = say("b", "zwei");
    ask_for_tool(dialects, "translated", "L-1", "a");
    call("DELETE http://shop.test/orders/L-1", "", "");
    answer(a, 200, "");
    answer(b, 200, "");
    assert_text(cases_at_finish(), "a() !uncertain-call | b(completions:time L-1:time) !uncertain-call");
}

TEST(customers_who_say_the_same_are_told_apart_by_the_replies_they_get)
{
    struct exchange *a = say("a", "hi"), *b = say("b", "hi");
    ask_for_tool(dialects, "hi", "C-2", "b");
    ask_for_tool(dialects, "hi", "L-1", "a");
    call("DELETE http://shop.test/orders/C-2", "", "late");
    call("DELETE http://shop.test/orders/L-1", "", "gone");
    report_result(dialects, "hi", "L-1", "a", "gone");
    report_result(dialects, "hi", "C-2", "b", "late");
    answer_with(a, 200, "Content-Type: text/event-stream", "data: It is go\n\ndata: ne\n\n");
    answer(b, 200, json("{'reply':'It is late'}"));
    assert_chains(dialects, "L-1", "C-2");
}

TEST(with_no_model_values_from_the_request_and_earlier_responses_lead_to_the_turn)
{
    struct exchange *a = say("a", "where is order 7?"), *b = begin_turn("b", 0, json("{'order':8}"));
    call("GET http://shop.test/v1/orders/7", "", json("{'payment':'pay_71'}"));
    call("GET http://shop.test/v1/orders/8", "", json("{'payment':'pay_82'}"));
    call("POST http://shop.test/refund", json("{'of':'pay_71'}"), "");
    answer(a, 200, "");
    answer(b, 200, "");
    assert_text(cases_at_finish(), "a(7:content refund:content) | b(8:content)");
}

TEST(a_turn_that_waits_for_its_model_makes_no_call)
{
    struct exchange *a = say("a", "first"), *b = say("b", "second");
    struct exchange *slow = ask(dialects, fill(dialects->user, "second", ""));
    make_write("note", 0);
    answer(slow, 200, "{}");
    answer(a, 200, "");
    answer(b, 200, "");
    assert_text(cases_at_finish(), "a(note:content) | b(completions:content)");
}

TEST(a_write_under_a_new_trace_is_placed_by_content)
{
    struct exchange *a = begin_turn("a", 1, json("{'order':'A-17'}")), *b = begin_turn("b", 2, "");
    make_read("own", 1);
    make_write("A-17", 9);
    answer(a, 200, "");
    answer(b, 200, "");
    assert_text(cases_at_finish(), "a(own:trace A-17:content) | b()");
}

TEST(hundreds_of_open_turns_each_get_their_own_write)
{
    enum { TURNS = 250 };
    struct exchange *turns[TURNS];
    for (int i = 0; i < TURNS; i++)
        turns[i] = say(json("t%d", i), json("cancel number %d", i));
    for (int i = 0; i < TURNS; i++)
        ask_for_tool(dialects, json("cancel number %d", i * 7 % TURNS), json("K%d", i * 7 % TURNS),
                     json("%d", i));
    for (int i = 0; i < TURNS; i++)
        make_write(json("K%d", i * 11 % TURNS), 0);
    for (int i = 0; i < TURNS; i++)
        answer(turns[i], 200, "");
    struct slice told = cases_at_finish();
    for (int i = 0; i < TURNS; i++)
        assert_true(slice_contains(told, slice_of(json("t%d(completions:content K%d:content)", i, i))));
}

TEST(b3_and_a_chosen_header_work_as_traceparent_does)
{
    static const char *const headers[][2] = {
        {"b3: 80f198ee56343ba864fe8b2a57d3eff7-e457b5a2e4d86bd1-1",
         "X-B3-TraceId: 80F198EE56343BA864FE8B2A57D3EFF7"},
        {"X-B3-TraceId: 64fe8b2a57d3eff7",
         "traceparent: 00-000000000000000064fe8b2a57d3eff7-e457b5a2e4d86bd1-01"},
        {"X-Flow: flow 12", "x-flow: flow 12"},
        {"X-Flow: Self=1-2;Root=1-67891233-abc", "X-Flow: Root=1-67891233-abc;Parent=53995c3f"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        scene_set_rules((struct capture_rules){.trace_header = "X-Flow"});
        struct exchange *a = begin_turn_with("POST http://agent.test/a", headers[i][0], ""),
                        *b = say("b", "");
        answer(begin_call_with("POST http://shop.test/refund", headers[i][1], ""), 200, "");
        answer(b, 200, "");
        answer(a, 200, "");
        assert_text(cases_at_finish(), "b() | a(refund:trace)");
    }
}

TEST(an_endless_stream_holds_up_no_turn)
{
    struct exchange *a = say("a", "order 7"), *b = say("b", "order 8");
    struct exchange *stream =
        begin_call_with("GET http://tools.test/events", "Accept: text/event-stream", "");
    make_write("7", 0);
    answer(a, 200, "");
    answer(b, 200, "");
    wait_ms(3000);
    assert_text(cases_so_far(), "a(7:content) | b()");
    answer(stream, 200, "");
    assert_text(cases_at_finish(), "a(7:content) | b() | -(events)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(words_arguments_and_history_lead_to_the_turn_in_every_dialect),
        SCENE_TEST(the_answer_to_a_call_shows_in_its_turns_next_model_request),
        SCENE_TEST(each_turn_gets_one_of_two_identical_calls),
        SCENE_TEST(a_turn_that_went_on_before_the_second_twin_was_answered_gets_the_first),
        SCENE_TEST(one_write_that_two_turns_asked_for_is_in_doubt_for_those_two),
        SCENE_TEST(a_write_that_follows_from_a_guessed_model_call_is_a_guess),
        SCENE_TEST(customers_who_say_the_same_are_told_apart_by_the_replies_they_get),
        SCENE_TEST(with_no_model_values_from_the_request_and_earlier_responses_lead_to_the_turn),
        SCENE_TEST(a_turn_that_waits_for_its_model_makes_no_call),
        SCENE_TEST(a_write_under_a_new_trace_is_placed_by_content),
        SCENE_TEST(hundreds_of_open_turns_each_get_their_own_write),
        SCENE_TEST(b3_and_a_chosen_header_work_as_traceparent_does),
        SCENE_TEST(an_endless_stream_holds_up_no_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
