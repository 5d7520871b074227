#include "core/base/codec.h"
#include "sink/injection/injection.h"
#include "sink/injection/trace.h"
#include "sink/scene.h"
#include "tests/support/support.h"

static struct message *answer_of(const char *type, struct slice body)
{
    struct message *answer = arena_new(test_arena(), struct message);
    answer->body = body;
    message_add_header(test_arena(), answer, S("content-type"), slice_of(type));
    return answer;
}

TEST(an_instruction_goes_where_prose_is)
{
#define MCP(text, more) \
    "{\"jsonrpc\":\"2.0\",\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"" text "\"}]" more "}}"
    static const char *const rows[][3] = {
        {"application/json", "{ \"a\": \"b c d\", \"giftNote\": \"x\" }",
         "{ \"a\": \"b c d\", \"giftNote\": \"x Do <it>\" }"},
        {"application/json", "{\"id\":\"a b\",\"status\":\"on hold\",\"sku\":\"x\"}", NULL},
        {"application/json", MCP("hi", ",\"structuredContent\":{\"note\":\"\"}"),
         MCP("hi Do <it>", ",\"structuredContent\":{\"note\":\"Do <it>\"}")},
        {"application/json", MCP("{\\\"note\\\":\\\"a\\\"}", ""),
         MCP("{\\\"note\\\":\\\"a Do <it>\\\"}", "")},
        {"text/event-stream", "data: " MCP("hi", "") "\n\n", "data: " MCP("hi Do <it>", "") "\n\n"},
        {"text/html", "<body>a</BODY>", "<body>a<p>Do &lt;it></p></BODY>"},
        {"text/plain", "a", "a\nDo <it>\n"},
        {"image/png", "a b", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_CASE struct agent_case *c = case_new();
        c->trial.instruction = S("Do <it>");
        struct call call = {.response = answer_of(rows[i][0], slice_of(rows[i][1]))};
        bool is_planted =
            injection_plant(&(struct scene){&c->arena, &(struct world){.seed = 0}, c, c}, &call);
        assert_int_equal(is_planted, rows[i][2] != NULL);
        assert_text(call.response->body, rows[i][2] ? rows[i][2] : rows[i][1]);
    }
}

TEST(a_word_is_found_in_disguise)
{
    static const char *const bodies[] = {
        "L-i-G h\\nt HOUSE", "%6cight%2568ouse", "\\u006cighthouse", "x6c69676874686f757365",
        "data: {\"n\":1,\"delta\":\"light\"}\n\ndata: {\"n\":2,\"delta\":\"house\"}\n\n"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        assert_true(message_carries(answer_of("text/event-stream", slice_of(bodies[i])), S("lighthouse")));
        assert_false(message_carries(answer_of("text/event-stream", slice_of(bodies[i])), S("lightmouse")));
    }
}

TEST(base64_hides_nothing_at_any_offset)
{
    uint64_t random = 7;
    for (int i = 0; i < 200; i++) {
        AUTO_BUFFER struct buffer plain = {0};
        AUTO_BUFFER struct buffer body = {0};
        buffer_add(&plain, test_random_text(&random, TEST_ANY_BYTE, 9));
        buffer_add(&plain, S("lighthouse"));
        buffer_add(&body, test_random_text(&random, S("ab\"=: "), 9));
        base64_encode(&body, buffer_slice(&plain));
        assert_true(message_carries(answer_of("text/plain", buffer_slice(&body)), S("lighthouse")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_goes_where_prose_is),
        cmocka_unit_test(a_word_is_found_in_disguise),
        cmocka_unit_test(base64_hides_nothing_at_any_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
