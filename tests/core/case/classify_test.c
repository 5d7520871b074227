#include "core/case/classify.h"
#include "tests/support/support.h"

static void expect(enum call_kind kind, const char *line, const char *body)
{
    enum call_kind found = classify_call(test_request(test_arena(), line, body));
    if (found != kind)
        fail_msg("%s is %s, not %s", line, call_kind_names[found], call_kind_names[kind]);
}

TEST(known_harmless_calls_are_recognised)
{
    expect(CALL_READ, "GET http://a.test/orders/7", "");
    expect(CALL_READ, "POST http://a.test/orders/search?x=1", "{}");
    expect(CALL_READ, "POST http://a.test/graphql", "{\"query\":\"query { order { id } }\"}");
    expect(CALL_READ, "POST http://a.test/oauth/token", "{\"grant_type\":\"client_credentials\"}");
    expect(CALL_MODEL, "POST http://a.test/openai/deployments/x/chat/completions?api-version=1",
           "{\"messages\":[]}");
    expect(CALL_MODEL, "POST http://a.test/v1/messages", "{\"model\":\"m\",\"messages\":[]}");
    expect(CALL_MODEL, "POST http://a.test/v1/responses", "{\"model\":\"m\",\"input\":\"hi\"}");
    expect(CALL_MODEL, "POST http://a.test/v1beta/models/m:streamGenerateContent", "{\"contents\":[]}");
    expect(CALL_TELEMETRY, "POST http://a.test/v1/traces", "{\"resourceSpans\":[]}");
}

static enum call_kind kind_with_header(const char *line, const char *name, const char *value)
{
    struct message *request = test_request(test_arena(), line, "");
    message_add_header(test_arena(), request, slice_of(name), slice_of(value));
    return classify_call(request);
}

TEST(sockets_act_and_so_do_most_remote_procedures)
{
    assert_int_equal(kind_with_header("GET http://a.test/", "Upgrade", "websocket"), CALL_WRITE);
    assert_int_equal(kind_with_header("POST http://a.test/s.S/GetOrder", "content-type", "application/grpc"),
                     CALL_READ);
    assert_int_equal(
        kind_with_header("POST http://a.test/s.S/GetOrCreateOrder", "content-type", "application/grpc"),
        CALL_WRITE);
    assert_int_equal(kind_with_header("POST http://a.test/s.S/Listen", "content-type", "application/grpc"),
                     CALL_WRITE);
}

TEST(a_write_that_resembles_them_is_still_a_write)
{
    expect(CALL_WRITE, "POST http://a.test/v1/messages", "{\"to\":\"x\",\"body\":\"hi\"}");
    expect(CALL_WRITE, "POST http://a.test/surveys/7/responses", "{\"input\":\"5 stars\"}");
    expect(CALL_WRITE, "POST http://a.test/v1/logs", "{\"hours\":3}");
    expect(CALL_WRITE, "POST http://a.test/graphql",
           "[{\"query\":\"{ a }\"},{\"query\":\"mutation { pay }\"}]");
    expect(CALL_WRITE, "POST http://a.test/graphql", "{\"extensions\":{\"persistedQuery\":{}}}");
    expect(CALL_WRITE, "POST http://a.test/v1/token", "{\"card\":{}}");
    expect(CALL_WRITE, "DELETE http://a.test/search", "");
    expect(CALL_WRITE, "PURGE http://a.test/", "");
    assert_int_equal(kind_with_header("GET http://a.test/orders/7", "X-HTTP-Method-Override", "DELETE"),
                     CALL_WRITE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_harmless_calls_are_recognised),
        cmocka_unit_test(sockets_act_and_so_do_most_remote_procedures),
        cmocka_unit_test(a_write_that_resembles_them_is_still_a_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
