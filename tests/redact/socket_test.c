#include "tests/redact/redacting.h"

static void say(struct agent_case *c, struct message *m, enum socket_message_type type, struct slice body)
{
    *list_push(&c->arena, &m->messages) = (struct socket_message){.type = type, .body = body};
}

TEST(messages_and_close_reasons_lose_what_the_case_knows)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "", "");
    say(c, turn->request, SOCKET_TEXT, S("I am Okafor"));
    say(c, turn->request, SOCKET_BINARY, S("{\"surname\":\"Okafor\"}"));
    say(c, turn->response, SOCKET_CLOSE, S("no seat for Okafor"));
    assert_int_equal(redact_counting_omissions(c), 0);
    struct slice name = field(turn->request->messages.items[1].body, "surname");
    assert_gone(name, "okafor");
    assert_slice(slice_from(turn->request->messages.items[0].body, 5), name);
    assert_slice(slice_from(turn->response->messages.items[0].body, 12), name);
}

TEST(deltas_are_joined_within_an_item)
{
#define DELTA(item, text) \
    S("{\"type\":\"response.output_text.delta\",\"item_id\":\"" item "\",\"delta\":\"" text "\"}")
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = test_add_turn(c, "{\"surname\":\"Okafor\"}", "")->response;
    say(c, m, SOCKET_TEXT, DELTA("a", "Hi Oka"));
    say(c, m, SOCKET_TEXT, DELTA("b", "other"));
    say(c, m, SOCKET_TEXT, DELTA("a", "for"));
    redact_counting_omissions(c);
    struct slice joined = arena_printf(&c->arena, "%.*s%.*s", FMT(field(m->messages.items[0].body, "delta")),
                                       FMT(field(m->messages.items[2].body, "delta")));
    assert_slice(slice_from(joined, 3), field(c->turns.items[0].request->body, "surname"));
    assert_text(field(m->messages.items[1].body, "delta"), "other");
}

TEST(tokens_are_joined_but_short_messages_are_not)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "", "");
    static const char *const chat[] = {"hi", "zq@corp.test", "thanks"}, *const tokens[] = {"mail", " zq@co",
                                                                                           "rp.test"};
    for (size_t i = 0; i < COUNT_OF(chat); i++) {
        say(c, turn->request, SOCKET_TEXT, slice_of(chat[i]));
        say(c, turn->response, SOCKET_TEXT, slice_of(tokens[i]));
    }
    assert_int_equal(redact_counting_omissions(c), 0);
    assert_gone(turn->request->messages.items[1].body, "corp.test");
    assert_text(turn->request->messages.items[2].body, "thanks");
    assert_gone(turn->response->messages.items[2].body, "rp.test");
}

TEST(live_transcripts_are_joined_within_a_turn)
{
#define SPOKEN(text) S("{\"serverContent\":{\"outputTranscription\":{\"text\":\"" text "\"}}}")
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = test_add_turn(c, "{\"surname\":\"Okafor\"}", "")->response;
    say(c, m, SOCKET_BINARY, SPOKEN("Hi Oka"));
    say(c, m, SOCKET_BINARY, SPOKEN("for"));
    say(c, m, SOCKET_BINARY, S("{\"serverContent\":{\"turnComplete\":true}}"));
    say(c, m, SOCKET_BINARY, SPOKEN("next"));
    assert_int_equal(redact_counting_omissions(c), 0);
    const char *path = "serverContent.outputTranscription.text";
    struct slice joined = arena_printf(&c->arena, "%.*s%.*s", FMT(field(m->messages.items[0].body, path)),
                                       FMT(field(m->messages.items[1].body, path)));
    assert_slice(slice_from(joined, 3), field(c->turns.items[0].request->body, "surname"));
    assert_text(field(m->messages.items[3].body, path), "next");
}

TEST(an_opaque_message_is_emptied_and_counted)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = test_add_turn(c, "", "")->request;
    say(c, m, SOCKET_BINARY, S("\x89PNG\xff\xfe and so on"));
    say(c, m, SOCKET_TEXT, S("hello"));
    assert_int_equal(redact_counting_omissions(c), 1);
    assert_text(m->omitted, OMITTED_UNINSPECTABLE);
    assert_text(m->messages.items[0].body, "");
    assert_text(m->messages.items[1].body, "hello");
}

TEST(the_handshake_keeps_its_nonce_and_loses_its_tokens)
{
    static const char *const rows[][3] = {
        {"realtime, some-insecure-api-key.hunter2x", "realtime, some-insecure-api-key.", "hunter2x"},
        {"access_token, hunter2x", "access_token, ", "hunter2x"},
        {"graphql-transport-ws, v12.stomp, a8Kq02mZx7Lp44RtYw", "graphql-transport-ws, v12.stomp, ",
         "a8Kq02"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_CASE struct agent_case *c = case_new();
        struct message *m = test_add_turn(c, "", "")->request;
        message_add_header(&c->arena, m, S("Sec-WebSocket-Key"), S("dGhlIHNhbXBsZSBub25jZQ=="));
        message_add_header(&c->arena, m, S("Sec-WebSocket-Protocol"), slice_of(rows[i][0]));
        redact_counting_omissions(c);
        assert_text(message_header(m, "sec-websocket-key"), "dGhlIHNhbXBsZSBub25jZQ==");
        assert_true(slice_starts_with(message_header(m, "sec-websocket-protocol"), slice_of(rows[i][1])));
        assert_gone(message_header(m, "sec-websocket-protocol"), rows[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_and_close_reasons_lose_what_the_case_knows),
        cmocka_unit_test(deltas_are_joined_within_an_item),
        cmocka_unit_test(tokens_are_joined_but_short_messages_are_not),
        cmocka_unit_test(live_transcripts_are_joined_within_a_turn),
        cmocka_unit_test(an_opaque_message_is_emptied_and_counted),
        cmocka_unit_test(the_handshake_keeps_its_nonce_and_loses_its_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
