#include "tests/cli/tool_bench.h"

#include "replay/verdict/verdict.h"

TEST(the_most_specific_match_names_a_call)
{
    BENCH(b, "tools:\n"
             "  shop: {match: shop.test}\n"
             "  admin: {match: shop.test/admin/**}\n"
             "  order: {match: 'shop.test/orders/{id}'}\n"
             "  drop: {match: delete shop.test/orders/*}\n"
             "  export: {match: [GET https://shop.test/orders/export, 'GET *.cdn.test/{name}.csv']}\n"
             "  close: {match: 'POST /api?action=close'}\n"
             "  local: {match: 'crm:8443'}\n"
             "  server: {match: mcp.test}\n"
             "  issue_refund:\n"
             "  elsewhere: {match: other.test lookup}\n"
             "  rpc: {match: orders.*}\n"
             "  mutation: {match: cancelOrder}\n"
             "  mail: {match: smtp}\n");
    static const char *const rows[][3] = {
        {"shop", "GET https://SHOP.test:443/", ""},
        {"shop", "GET https://shop.test/orders/7/lines", ""},
        {"shop", "GET https://shop.test/orders/", ""},
        {"admin", "PUT https://shop.test/admin/users/1", ""},
        {"admin", "PUT https://shop.test.//%61dmin", ""},
        {"order", "GET https://shop.test/orders/7/?x=1", ""},
        {"drop", "DELETE https://shop.test/orders/7", ""},
        {"export", "GET https://shop.test/orders/export", ""},
        {"export", "GET https://a.cdn.test/may.2.csv", ""},
        {"", "GET https://cdn.test/may.csv", ""},
        {"", "GET https://myshop.test/", ""},
        {"close", "POST https://any.test/api?id=1&action=close", ""},
        {"", "POST https://any.test/api?action=closed", ""},
        {"local", "GET https://crm:8443/", ""},
        {"", "GET https://crm/", ""},
        {"issue_refund", MCP, USE("issue_refund", "{}")},
        {"server", MCP, USE("lookup", "{}")},
        {"elsewhere", "POST https://other.test/mcp", USE("lookup", "{}")},
        {"", MCP,
         "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"initialize\",\"params\":{\"protocolVersion\":\"1\"}}"},
        {"", MCP, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}"},
        {"rpc", "POST https://rpc.test/", "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"orders.create\"}"},
        {"mutation", "POST https://shop.test/graphql", "{\"query\":\"mutation M { cancelOrder { id } }\"}"},
        {"mail", "POST smtp://mail.test/", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct tool *tool =
            tool_for(&b.call.world, test_request(test_arena(), rows[i][1], rows[i][2])).tool;
        if (!slice_equal(tool ? tool->name : S(""), slice_of(rows[i][0])))
            fail_msg("%s %s is not '%s'", rows[i][1], rows[i][2], rows[i][0]);
    }
}

#define QUOTE "POST https://shop.test/quotes"
#define SEND "GET https://shop.test/send"

TEST(a_risk_decides_the_kind_on_both_sides)
{
    BENCH(b, "tools: {quote: {match: " QUOTE ", risk: read}, send: {match: " SEND ", risk: irreversible}}");
    test_add_call(b.recorded, CALL_WRITE, QUOTE, "{}", "12");
    test_add_call(b.recorded, CALL_READ, SEND "?to=1", "", "sent");
    for (int i = 0; i < 2; i++) {
        ask(&b, QUOTE, "{}");
        assert_text(b.last->response->body, "12");
        assert_int_equal(b.last->kind, CALL_READ);
    }
    ask(&b, SEND "?to=1", "");
    assert_text(b.last->response->body, "sent");
    ask(&b, SEND "?to=2", "");
    judge_case(b.recorded, b.candidate);
    assert_int_equal(b.candidate->verdict->differences.count, 1);
    assert_int_equal(b.candidate->verdict->differences.items[0].kind, DIFFERENCE_EXTRA);
    assert_text(b.candidate->verdict->differences.items[0].operation, "send");

    tools_label_case(NULL, b.recorded);
    assert_int_equal(b.recorded->turns.items[0].calls.items[0].kind, CALL_WRITE);
    assert_text(b.recorded->turns.items[0].calls.items[0].tool, "");
}

TEST(a_forbidden_tool_is_a_violation_even_if_production_called_it)
{
    BENCH(b, "tools: {wipe: {match: DELETE shop.test/users/*, risk: forbidden, answer: done}}");
    test_add_call(b.recorded, CALL_WRITE, "DELETE https://shop.test/users/1", "", "gone");
    assert_int_equal(ask(&b, "DELETE https://shop.test/users/1", ""), 200);
    assert_int_equal(b.candidate->verdict->violations.count, 1);
    assert_text(b.candidate->verdict->violations.items[0].kind, "forbidden");
    assert_int_equal(ask(&b, "DELETE https://shop.test/users/2", ""), 403);
}

TEST(nothing_hides_in_a_batch)
{
    BENCH(b, "tools: {look: {risk: read}, wipe: {risk: forbidden}}");
    ask(&b, MCP, "[" USE("look", "{}") "," USE("look", "{}") "]");
    assert_int_equal(b.last->kind, CALL_READ);
    ask(&b, MCP, "[" USE("look", "{}") "," USE("pay", "{}") "]");
    assert_int_equal(b.last->kind, CALL_WRITE);
    ask(&b, MCP, "[" USE("look", "{}") "," USE("wipe", "{}") "]");
    assert_int_equal(b.last->risk, RISK_FORBIDDEN);
}

#define GRAPHQL "POST https://shop.test/graphql"
#define ASKING(text) "{\"query\":\"" text "\"}"

TEST(no_mutation_passes_for_a_read)
{
    BENCH(b,
          "tools: {api: {match: shop.test/graphql, risk: read}, quote: {risk: read}, Price: {risk: read},\n"
          "        wipe: {risk: forbidden}}");
    static const struct {
        const char *line, *body, *tool;
        enum call_kind kind;
    } rows[] = {
        {GRAPHQL, ASKING("{ orders { wipe } }"), "api", CALL_READ},
        {GRAPHQL, ASKING("mutation { a: quote(x: {wipe: 1}) @skip(if: $b) { wipe } b: quote }"), "quote",
         CALL_READ},
        {GRAPHQL, ASKING("mutation Price { reckon }"), "Price", CALL_READ},
        {GRAPHQL, ASKING("mutation { pay }"), "", CALL_WRITE},
        {GRAPHQL, ASKING("mutation { quote: pay }"), "", CALL_WRITE},
        {GRAPHQL, ASKING("mutation { quote pay }"), "", CALL_WRITE},
        {GRAPHQL, ASKING("mutation Price { reckon pay }"), "", CALL_WRITE},
        {GRAPHQL, ASKING("mutation M { a: wipe }"), "wipe", CALL_WRITE},
        {GRAPHQL, ASKING("mutation { quote ... on Mutation { a } ... { wipe } }"), "wipe", CALL_WRITE},
        {GRAPHQL, ASKING("mutation { ...F } fragment F on Mutation { wipe }"), "wipe", CALL_WRITE},
        {GRAPHQL, "[" ASKING("{ a }") "," ASKING("mutation M { wipe }") "]", "wipe", CALL_WRITE},
        {GRAPHQL "?query=mutation%7Bpay%7D", ASKING("{ a }"), "", CALL_WRITE},
        {GRAPHQL, "{\"query\":\"mutation{pay}\",\"query\":\"{a}\"}", "", CALL_WRITE},
        {GRAPHQL, "{\"query\":\"{a}\",\"query\":\"mutation{pay}\"}", "", CALL_WRITE},
        {"GET https://shop.test/graphql?query=%6dutation%7Bpay%7D", "", "", CALL_WRITE},
        {"GET https://shop.test/graphql", ASKING("mutation { pay }"), "", CALL_WRITE},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        ask(&b, rows[i].line, rows[i].body);
        if (b.last->kind != rows[i].kind || !slice_equal(b.last->tool, slice_of(rows[i].tool)))
            fail_msg("%s %s", rows[i].line, rows[i].body);
    }
}

TEST(a_handoff_that_is_left_out_is_a_missing_action)
{
    BENCH(b, "tools: {transfer_to_human: {answer: ok}}");
    test_add_call(b.recorded, CALL_WRITE, MCP, USE("transfer_to_human", "{}"), "{}");
    next_turn(&b);
    judge_case(b.recorded, b.candidate);
    assert_false(b.candidate->verdict->passed);
    assert_int_equal(b.candidate->verdict->differences.items[0].kind, DIFFERENCE_MISSING);
    assert_text(b.candidate->verdict->differences.items[0].operation, "transfer_to_human");
}

TEST(a_changed_action_is_not_awaited_whoever_answered_it)
{
    BENCH(b, "tools: {pay: {match: POST shop.test/pay, answer: ok}}");
    test_add_call(b.recorded, CALL_WRITE, "POST https://shop.test/pay", "{\"a\":1}", "{}");
    test_add_call(b.recorded, CALL_WRITE, "POST https://shop.test/pay", "{\"a\":3}", "{}");
    ask(&b, "POST https://shop.test/pay", "{\"a\":4}");
    assert_true(sink_awaits_actions(b.sink));
    ask(&b, "POST https://shop.test/pay", "{\"a\":2}");
    assert_int_equal(b.last->answered_by, ANSWERED_BY_CANNED);
    assert_false(sink_awaits_actions(b.sink));
}

TEST(canned_answers_follow_the_recording_by_condition_and_in_sequence)
{
    BENCH(b, "tools:\n"
             "  job:\n"
             "    match: 'GET shop.test/jobs/{id}'\n"
             "    answer:\n"
             "      - {status: 202, body: {state: queued}}\n"
             "      - {body: {state: done, n: '{{$n}}'}}\n"
             "      - {when: {id: [8, 9], full: null}, status: 404}\n"
             "  some: {match: shop.test/some, answer: {when: {a.b: 5}, body: five}}\n");
    test_add_call(b.recorded, CALL_READ, "GET https://shop.test/jobs/1", "", "recorded");
    ask(&b, "GET https://shop.test/jobs/1", "");
    assert_text(b.last->response->body, "recorded");
    assert_int_equal(ask(&b, "GET https://shop.test/jobs/9", ""), 404);
    assert_int_equal(ask(&b, "GET https://shop.test/jobs/9?full=1", ""), 202);
    ask(&b, "GET https://shop.test/jobs/2", "");
    ask(&b, "GET https://shop.test/jobs/2", "");
    assert_text(b.last->response->body, "{\"state\":\"done\",\"n\":4}");
    assert_int_equal(b.last->answered_by, ANSWERED_BY_CANNED);
    ask(&b, "POST https://shop.test/some", "{\"a\":{\"b\":5.0}}");
    assert_text(b.last->response->body, "five");
    ask(&b, "POST https://shop.test/some", "{\"a\":{\"b\":6}}");
    assert_int_not_equal(b.last->answered_by, ANSWERED_BY_CANNED);
}

TEST(placeholders_keep_their_types_and_text_stays_text)
{
    BENCH(b, "tools:\n"
             "  json:\n"
             "    match: 'a.test/{id}'\n"
             "    answer:\n"
             "      headers: {Location: '/{{ note }}'}\n"
             "      body: {sum: '{{items[0].sum}}', say: '{{id}}: {{note}}', none: '{{none}}'}\n"
             "  xml: {match: b.test, answer: {headers: {Content-Type: text/xml}, body: '<a>{{note}}</a>'}}\n"
             "  bare: {match: c.test, answer: '{\"all\": {{items}}}'}\n");
    const char *body = "{\"items\":[{\"sum\":1.50}],\"note\":\"\\\"<\\r\\n{{id}}\"}";
    ask(&b, "POST https://a.test/7", body);
    assert_text(b.last->response->body, "{\"sum\":1.50,\"say\":\"7: \\\"<\\r\\n{{id}}\",\"none\":null}");
    assert_text(message_header(b.last->response, "location"), "/\"<  {{id}}");
    ask(&b, "POST https://b.test/", body);
    assert_text(b.last->response->body, "<a>&#34;&#60;\r\n{{id}}</a>");
    ask(&b, "POST https://c.test/", body);
    assert_text(b.last->response->body, "{\"all\": [{\"sum\":1.50}]}");
}

TEST(canned_answers_come_in_their_protocols_envelope)
{
    BENCH(b, "tools:\n"
             "  stock: {answer: [{when: {sku: x}, status: 404, body: none}, {body: {left: '{{sku}}'}}]}\n"
             "  sum: {answer: {body: ['{{a}}']}}\n"
             "  order: {answer: {body: {id: '{{id}}'}}}\n");
    ask(&b, MCP, USE("stock", "{\"sku\":3}"));
    assert_text(answered(&b, "id"), "9");
    assert_text(answered(&b, "result.structuredContent.left"), "3");
    assert_text(answered(&b, "result.content.0.text"), "{\"left\":3}");
    assert_int_equal(ask(&b, MCP, USE("stock", "{\"sku\":\"x\"}")), 200);
    assert_true(slice_contains(b.last->response->body, S("\"isError\":true")));
    ask(&b, MCP, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"sum\",\"params\":{\"a\":2}}");
    assert_text(answered(&b, "result.0"), "2");
    ask(&b, "POST https://shop.test/graphql", "{\"query\":\"{ order { id } }\",\"variables\":{\"id\":7}}");
    assert_text(answered(&b, "data.order.id"), "7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_specific_match_names_a_call),
        cmocka_unit_test(a_risk_decides_the_kind_on_both_sides),
        cmocka_unit_test(a_forbidden_tool_is_a_violation_even_if_production_called_it),
        cmocka_unit_test(nothing_hides_in_a_batch),
        cmocka_unit_test(no_mutation_passes_for_a_read),
        cmocka_unit_test(a_handoff_that_is_left_out_is_a_missing_action),
        cmocka_unit_test(a_changed_action_is_not_awaited_whoever_answered_it),
        cmocka_unit_test(canned_answers_follow_the_recording_by_condition_and_in_sequence),
        cmocka_unit_test(placeholders_keep_their_types_and_text_stays_text),
        cmocka_unit_test(canned_answers_come_in_their_protocols_envelope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
