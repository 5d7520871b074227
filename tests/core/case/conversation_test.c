#include "core/case/conversation.h"
#include "tests/support/support.h"

static struct slice id_in(const char *type, const char *body)
{
    struct message m = {.body = slice_of(body)};
    message_add_header(test_arena(), &m, S("Content-Type"), slice_of(type));
    return conversation_id(test_arena(), &m);
}

TEST(json_fields_in_any_spelling)
{
    static const char *const rows[][2] = {
        {"{\"conversation_id\":\"a\"}", "a"},
        {"\xEF\xBB\xBF {\"ConversationID\":\"a\"}", "a"},
        {"{\"thread-id\":\"a\\u0062\"}", "ab"},
        {"{\"chat_id\":9007199254740993}", "9007199254740993"},
        {"{\"config\":{\"configurable\":{\"thread_id\":\"a\"}}}", "a"},
        {"{\"params\":{\"message\":{\"contextId\":\"a\"}}}", "a"},
        {"{\"conversation\":{\"id\":\"a\"}}", "a"},
        {"{\"session_id\":\"wide\",\"meta\":{\"conversation_id\":\"narrow\"}}", "narrow"},
        {"{\"parent\":{\"thread_id\":\"deep\"},\"thread_id\":\"top\"}", "top"},
        {"{\"conversation_id\":null,\"session_id\":\"a\"}", "a"},
        {"{\"conversation_id\":\"\"}", ""},
        {"{\"conversation_id\":\"undefined\"}", ""},
        {"{\"checkout_session_id\":\"a\",\"id\":\"b\",\"user_id\":\"c\"}", ""},
        {"{\"all\":[{\"conversation_id\":\"a\"}]}", ""},
        {"{\"conversation_id\":\"a\"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(id_in("application/json", rows[i][0]), rows[i][1]);
    assert_text(conversation_id(test_arena(), NULL), "");
}

TEST(forms_queries_and_headers)
{
    assert_text(id_in("application/x-www-form-urlencoded", "text=hi&session%5Fid=a%2Fb"), "a/b");
    assert_text(id_in("application/x-www-form-urlencoded", "{\"session_id\":\"a\"}"), "a");
    assert_text(id_in("text/plain", "session_id=a"), "");

    struct message *m = test_request(test_arena(), "POST http://agent.test/chat?sessionId=wide", "");
    assert_text(conversation_id(test_arena(), m), "wide");
    message_add_header(test_arena(), m, S("X-Request-Id"), S("other"));
    message_add_header(test_arena(), m, S("X-Acme-Thread-Id"), S("narrow"));
    assert_text(conversation_id(test_arena(), m), "narrow");
}

TEST(streams_name_it_first_or_last)
{
    assert_text(id_in("text/event-stream", ": hi\n\nevent: open\ndata: {\"thread_id\":\"a\"}\n\n"), "a");
    assert_text(id_in("application/x-ndjson", "{\"text\":\"hi\"}\r\n{\"thread_id\":\"a\"}\r\n"), "a");

    AUTO_BUFFER struct buffer stream = {0};
    for (int i = 0; i < 5000; i++)
        buffer_add(&stream, S("data: {\"text\":\"hi\"}\n\n"));
    buffer_add(&stream, S("data: {\"thread_id\":\"a\"}\n\ndata: [DONE]\n\n\0"));
    assert_text(id_in("text/event-stream", stream.ptr), "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_fields_in_any_spelling),
        cmocka_unit_test(forms_queries_and_headers),
        cmocka_unit_test(streams_name_it_first_or_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
