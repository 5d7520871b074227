#include "core/case/classify.h"
#include "core/case/operation.h"
#include "sink/sink.h"
#include "tests/support/support.h"

#define MCP "POST http://tools.test/mcp"
#define GRAPHQL "POST http://shop.test/graphql"
#define ASK(id, method, params) \
    "{\"jsonrpc\":\"2.0\",\"id\":" id ",\"method\":\"" method "\",\"params\":" params "}"
#define TELL(method) "{\"jsonrpc\":\"2.0\",\"method\":\"" method "\"}"
#define CALL(id, tool, arguments) ASK(id, "tools/call", "{\"name\":\"" tool "\",\"arguments\":" arguments "}")
#define RESULT(id, result) "{\"jsonrpc\":\"2.0\",\"id\":" id ",\"result\":" result "}"
#define TOOLS(hint) "{\"tools\":[{\"name\":\"look\",\"annotations\":{\"readOnlyHint\":" hint "}}]}"
#define QUERY(document) "{\"query\":\"" document "\"}"

struct bench {
    struct agent_case *recorded, *candidate;
    struct catalog catalog;
    alias_list aliases;
    struct sink *sink;
};

static void bench_free(struct bench *b)
{
    catalog_free(&b->catalog);
    case_free(b->candidate);
    case_free(b->recorded);
}

#define BENCH(name) \
    AUTO(bench_free) struct bench name = {.recorded = case_new(), .candidate = case_new()}; \
    test_add_turn(name.recorded, "{}", "{}")

static struct message *request(const char *line, const char *body)
{
    return test_request(test_arena(), line, body);
}

static const struct call *ask(struct bench *b, const char *line, const char *body)
{
    if (!b->sink) {
        b->sink =
            sink_new(&(struct sink_options){b->recorded, b->candidate, &b->aliases, .catalog = &b->catalog});
        sink_begin_turn(b->sink, &b->recorded->turns.items[0]);
    }
    return sink_answer(b->sink, request(line, body));
}

static bool match(const char *line, const char *before, const char *after)
{
    BENCH(b);
    struct comparison sides = {test_arena(), b.recorded, b.candidate, &b.aliases};
    return requests_match(&sides, request(line, before), request(line, after), COMPARE_WITH_HEADERS);
}

TEST(ids_are_echoed_in_a_batch_that_was_answered_out_of_order)
{
    BENCH(b);
    test_add_call(b.recorded, CALL_WRITE, MCP,
                  "[" ASK("1", "a", "[]") "," TELL("n") "," ASK("2", "b", "[]") "]",
                  "[" RESULT("2", "\"b\"") "," RESULT("1", "{\"id\":1}") "]");
    const struct call *call =
        ask(&b, MCP, "[" ASK("2", "a", "[]") "," TELL("n") "," ASK("\"x\"", "b", "[]") "]");
    assert_int_equal(call->answered_by, ANSWERED_BY_RECORDING);
    assert_text(call->response->body, "[" RESULT("\"x\"", "\"b\"") "," RESULT("2", "{\"id\":1}") "]");
}

#define WATCHED(id) ASK(id, "tools/call", "{\"name\":\"pay\",\"_meta\":{\"progressToken\":" id "}}")
#define EVENTS(id) \
    "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\",\"params\":{\"progressToken\":" id \
    "}}\n\n" \
    "data: " ASK("1", "ping", "{}") "\n\n" \
                                    "id: 1\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":" id \
                                    ",\"result\":{}}\r\n\r\n"

TEST(ids_and_progress_tokens_are_echoed_in_events)
{
    BENCH(b);
    struct message *response =
        test_add_call(b.recorded, CALL_WRITE, MCP, WATCHED("1"), EVENTS("1"))->response;
    response->headers.count = 0;
    message_add_header(&b.recorded->arena, response, S("content-type"), S("text/event-stream"));
    assert_text(ask(&b, MCP, WATCHED("77"))->response->body, EVENTS("77"));
}

TEST(only_ids_and_layout_are_no_difference)
{
    assert_true(match(MCP, CALL("1", "pay", "{\"id\":1}"), CALL("2", "pay", "{\"id\":1}")));
    assert_false(match(MCP, CALL("1", "pay", "{\"id\":1}"), CALL("1", "pay", "{\"id\":2}")));
    assert_false(match(MCP, CALL("1", "pay", "{}"), CALL("1", "refund", "{}")));
    assert_false(match(MCP, ASK("1", "pay", "[4]"), ASK("1", "pay", "[5]")));
    assert_false(match(MCP, ASK("1", "tools/call", "{\"name\":\"a\",\"_meta\":{\"user\":1}}"),
                       ASK("1", "tools/call", "{\"name\":\"a\",\"_meta\":{\"user\":2}}")));
    assert_true(match(GRAPHQL, QUERY("mutation{pay(a:1 b:2){id}}"),
                      QUERY("# why\\nmutation {\\n pay(a: 1, b: 2) { id } }")));
    assert_false(
        match(GRAPHQL, QUERY("mutation{pay(a:\\\"x, #y\\\")}"), QUERY("mutation{pay(a:\\\"x, #z\\\")}")));
    assert_false(match(GRAPHQL, QUERY("mutation{pay(a:[1 2])}"), QUERY("mutation{pay(a:[12])}")));
}

TEST(operations_on_one_url_are_told_apart)
{
    struct message *pay = request(GRAPHQL, QUERY("mutation { done: pay(a: 1) }"));
    assert_text(operation_of(test_arena(), pay).name, "pay");
    assert_true(requests_share_operation(pay, request(GRAPHQL, QUERY("mutation { pay(a: 2) }"))));
    assert_false(requests_share_operation(pay, request(GRAPHQL, QUERY("mutation { close(a: 1) }"))));
    assert_false(
        requests_share_operation(request(MCP, CALL("1", "a", "{}")), request(MCP, CALL("1", "b", "{}"))));
    const char *two = "{\"query\":\"mutation A { a } mutation B { b }\",\"operationName\":\"B\"}";
    assert_text(operation_of(test_arena(), request(GRAPHQL, two)).name, "B");
}

TEST(only_what_surely_reads_is_a_read)
{
    static const struct {
        enum call_kind kind;
        const char *line, *body;
    } rows[] = {
        {CALL_READ, GRAPHQL, QUERY("query Q($f: F = {a: 1}) { mutation(kind: \\\"mutation\\\") { ...F } }")},
        {CALL_WRITE, GRAPHQL, QUERY("query A { a } mutation B { b }")},
        {CALL_WRITE, GRAPHQL, QUERY("{ a ")},
        {CALL_WRITE, "POST http://shop.test/saved", QUERY("{ a }")},
        {CALL_WRITE, "GET http://shop.test/graphql?query=mutation%7Bpay%7D", ""},
        {CALL_READ, "GET http://shop.test/genes?query=mutation", ""},
        {CALL_READ, MCP, ASK("1", "resources/read", "{}")},
        {CALL_READ, MCP, TELL("notifications/initialized")},
        {CALL_WRITE, MCP, TELL("notifications/send")},
        {CALL_WRITE, MCP, ASK("1", "initialize", "{\"account\":7}")},
        {CALL_WRITE, MCP, "[" ASK("1", "ping", "{}") "," CALL("2", "pay", "{}") "]"},
        {CALL_MODEL, "POST http://m.test/model/amazon.titan-text-v1/invoke", "{\"inputText\":\"\"}"},
        {CALL_WRITE, "POST http://m.test/model/7/invoke", "{}"},
        {CALL_MODEL, "POST http://m.test/v1beta/models/m:batchEmbedContents", "{\"requests\":[]}"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (classify_call(request(rows[i].line, rows[i].body)) != rows[i].kind)
            fail_msg("%s %s is no %s", rows[i].line, rows[i].body, call_kind_names[rows[i].kind]);
}

static void learn(struct bench *b, const char *answer)
{
    catalog_learn(&b->catalog, request(MCP, ASK("1", "tools/list", "{}")),
                  test_response(test_arena(), 200, answer));
}

TEST(a_hint_holds_for_its_own_server_until_it_is_withdrawn)
{
    BENCH(b);
    assert_int_equal(ask(&b, MCP, CALL("1", "look", "{}"))->kind, CALL_WRITE);
    learn(&b, RESULT("1", TOOLS("true")));
    assert_text(ask(&b, MCP, ASK("9", "tools/list", "{}"))->response->body, RESULT("9", TOOLS("true")));
    assert_int_equal(ask(&b, MCP, CALL("1", "look", "{}"))->kind, CALL_READ);
    assert_int_equal(ask(&b, "POST http://other.test/mcp", CALL("1", "look", "{}"))->kind, CALL_WRITE);
    learn(&b, RESULT("1", TOOLS("false")));
    assert_int_equal(ask(&b, MCP, CALL("1", "look", "{}"))->kind, CALL_WRITE);
}

TEST(a_tool_keeps_the_kind_that_it_was_recorded_as)
{
    BENCH(b);
    test_add_call(b.recorded, CALL_WRITE, MCP, CALL("1", "look", "{}"), RESULT("1", "{}"));
    learn(&b, RESULT("1", TOOLS("true")));
    assert_int_equal(ask(&b, MCP, CALL("1", "look", "{}"))->kind, CALL_WRITE);
}

TEST(what_was_never_recorded_gets_an_answer_in_its_protocol)
{
    BENCH(b);
    const struct call *told = ask(&b, MCP, TELL("pay"));
    assert_int_equal(told->kind, CALL_WRITE);
    assert_int_equal(told->response->status, 202);
    assert_text(told->response->body, "");
    assert_text(ask(&b, MCP, "[" TELL("n") "," ASK("4", "tools/list", "{}") "]")->response->body,
                "[" RESULT("4", "{\"tools\":[]}") "]");
    assert_text(ask(&b, MCP, CALL("5", "pay", "{}"))->response->body,
                RESULT("5", "{\"content\":[{\"type\":\"text\",\"text\":\"{}\"}],\"structuredContent\":{}}"));
    struct slice opened = ask(&b, MCP, ASK("0", "initialize", "{\"protocolVersion\":\"v\"}"))->response->body;
    assert_text(json_path(json_parse(test_arena(), opened, NULL), "result.protocolVersion")->raw, "\"v\"");
    assert_text(ask(&b, GRAPHQL, QUERY("{ mine: order { id } }"))->response->body,
                "{\"data\":{\"mine\":null}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_echoed_in_a_batch_that_was_answered_out_of_order),
        cmocka_unit_test(ids_and_progress_tokens_are_echoed_in_events),
        cmocka_unit_test(only_ids_and_layout_are_no_difference),
        cmocka_unit_test(operations_on_one_url_are_told_apart),
        cmocka_unit_test(only_what_surely_reads_is_a_read),
        cmocka_unit_test(a_hint_holds_for_its_own_server_until_it_is_withdrawn),
        cmocka_unit_test(a_tool_keeps_the_kind_that_it_was_recorded_as),
        cmocka_unit_test(what_was_never_recorded_gets_an_answer_in_its_protocol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
