#include "core/wire/dialect.h"
#include "tests/support/support.h"

/* Written with single quotes for legibility. A body that starts with "data" is an event stream. */
static struct slice reply_of(const char *body)
{
    struct message *m = test_response(test_arena(), 200, body);
    for (char *quote = (char *)m->body.ptr; (quote = strchr(quote, '\''));)
        *quote = '"';
    if (slice_starts_with(m->body, S("data")))
        message_add_header(test_arena(), m, S("content-type"), S("text/event-stream"));
    struct model_reply reply = model_reply_read(test_arena(), m);
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, reply.text);
    EACH (tool, reply.tools)
        buffer_printf(&out, "|%.*s %.*s %.*s", FMT(tool->id), FMT(tool->name), FMT(tool->arguments));
    return buffer_move(&out, test_arena());
}

TEST(whole_replies)
{
    assert_text(reply_of("{'choices':[{'message':{'content':'Hi','tool_calls':[{'function':{'arguments':'{}',"
                         "'name':'f'},'id':'a'},"
                         "{'id':'b','function':{'name':'g','arguments':'[1]'}}]}}]}"),
                "Hi|a f {}|b g [1]");
    assert_text(
        reply_of(
            "{'content':[{'type':'text','text':'Hi'},{'type':'tool_use','id':'a','name':'f','input':{}}]}"),
        "Hi|a f {}");
    assert_text(reply_of("{'output':[{'content':[{'type':'output_text','text':'Hi'}]},{'call_id':'a','name':'"
                         "f','arguments':'{}'}]}"),
                "Hi|a f {}");
    assert_text(reply_of("{'output':{'message':{'content':[{'text':'Hi'},{'toolUse':{'toolUseId':'a','name':'"
                         "f','input':{}}}]}}}"),
                "Hi|a f {}");
    assert_text(reply_of("{'message':{'content':'H'}}\n{'message':{'content':'i'}}\n"), "Hi");
    assert_text(reply_of("not a reply"), "");
}

TEST(streamed_replies)
{
    assert_text(
        reply_of("data: {'index':0,'delta':{'thinking':'hm'}}\n\ndata: {'index':1,'delta':{'text':'H'}}\n\n"
                 "data: {'index':1,'delta':{'text':'i'}}\n\ndata: "
                 "{'index':2,'content_block':{'id':'a','name':'f','input':{}}}\n\n"
                 "data: {'index':2,'delta':{'partial_json':'['}}\n\ndata: "
                 "{'index':2,'delta':{'partial_json':']'}}\n\n"),
        "Hi|a f []");
    assert_text(
        reply_of("data: {'type':'response.output_text.delta','output_index':0,'delta':'Hi'}\n\n"
                 "data: {'output_index':1,'item':{'call_id':'a','name':'f','arguments':''}}\n\n"
                 "data: {'type':'response.function_call_arguments.delta','output_index':1,'delta':'{}'}\n\n"
                 "data: {'output_index':1,'item':{'call_id':'a','name':'f','arguments':'{}'}}\n\n"),
        "Hi|a f {}");
    assert_text(reply_of("[{'candidates':[{'content':{'parts':[{'functionCall':{'name':'f','args':{}}}]}}]},"
                         "{'candidates':[{'content':{'parts':[{'functionCall':{'name':'f','args':{}}}]}}]}]"),
                "| f {}| f {}");
}

TEST(two_tool_calls_under_one_index_stay_apart)
{
#define DELTA(call) "data: {'choices':[{'index':0,'delta':{'tool_calls':[" call "]}}]}\n\n"
    assert_text(
        reply_of(
            DELTA("{'index':0,'id':'a','function':{'name':'f','arguments':'[1'}}")
                DELTA("{'index':0,'function':{'arguments':']'}}") DELTA(
                    "{'index':0,'id':'b','function':{'name':'f','arguments':'[2]'}}") "data: [DONE]\n\n"),
        "|a f [1]|b f [2]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_replies),
        cmocka_unit_test(streamed_replies),
        cmocka_unit_test(two_tool_calls_under_one_index_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
