#include "tests/support/support.h"

#include "core/case/case_json.h"

static struct agent_case *decode(struct slice text, struct error *err)
{
    /* Freed before the case is used, so the sanitizer sees anything that it borrowed. */
    AUTO_ARENA struct arena scratch = {0};
    const struct json *record = json_parse(&scratch, arena_copy(&scratch, text), err);
    assert_non_null(record);
    return case_from_json(record, err);
}

static struct slice encode(const struct agent_case *c)
{
    AUTO_BUFFER struct buffer out = {0};
    case_write_json(&out, c, S(""));
    return buffer_move(&out, test_arena());
}

TEST(format_1_comes_back_byte_for_byte)
{
    struct slice lines = test_file("core/store/format-1.jsonl");
    slice_cut_line(&lines);
    for (int i = 0; i < 3; i++) {
        struct slice line = slice_cut_line(&lines);
        struct error err;
        AUTO_CASE struct agent_case *c = decode(line, &err);
        assert_slice(encode(c), line);
    }
}

TEST(tools_webhooks_records_and_the_ledger_come_back)
{
#define EXCHANGE \
    "\"request\":{\"method\":\"POST\",\"scheme\":\"http\",\"host\":\"a.test\",\"target\":\"/" \
    "\",\"headers\":[],\"body\":\"\"},\"response\":null"
#define VALUE "\"value\":{\"amount\":\"1.50\",\"currency\":\"GBP\"}"
    struct slice line =
        S("{\"type\":\"case\",\"id\":\"c\",\"turns\":[{" EXCHANGE ",\"calls\":[{\"kind\":\"write\"," EXCHANGE
          ",\"fault\":null,\"answered_by\":\"state\",\"tool\":\"refund\",\"risk\":\"reversible\"," VALUE
          "}],\"webhooks\":[{" EXCHANGE "}]}],"
          "\"records\":[{\"host\":\"a.test\",\"collection\":\"/"
          "orders\",\"id\":\"7\",\"before\":\"{}\",\"after\":\"[]\"}],"
          "\"ledger\":[{\"call\":1,\"from\":\"shop\",\"to\":\"customer\"," VALUE ",\"pending\":true}]}");
    struct error err;
    AUTO_CASE struct agent_case *c = decode(line, &err);
    assert_slice(encode(c), line);
}

TEST(any_bytes_survive_in_any_field)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct slice bytes = test_random_text(&seed, round % 2 ? S("a\"\\\n\0{:\xc3\xa9") : S(""), 12);
        AUTO_CASE struct agent_case *c = case_new();
        struct message *m = test_add_turn(c, "", "")->request;
        c->id = m->target = m->body = bytes;
        message_add_header(&c->arena, m, S("plain"), S("one"));
        message_add_header(&c->arena, m, bytes, bytes);
        c->verdict = &(struct verdict){.agent_output = bytes};
        struct slice line = encode(c);
        assert_int_equal(slice_find_byte(line, '\n'), NOT_FOUND);

        struct error err;
        AUTO_CASE struct agent_case *back = decode(line, &err);
        m = back->turns.items[0].request;
        assert_int_equal(m->headers.count, 2);
        assert_text(m->headers.items[0].value, "one");
        struct slice fields[] = {back->id,
                                 m->target,
                                 m->body,
                                 m->headers.items[1].name,
                                 m->headers.items[1].value,
                                 back->verdict->agent_output};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            assert_slice(fields[i], bytes);
    }
}

TEST(socket_messages_cues_and_http2_come_back)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *sent = test_add_turn(c, "", "")->request;
    const struct socket_message messages[] = {{SOCKET_TEXT, 0, S_INIT("hi")},
                                              {SOCKET_BINARY, 0, S_INIT("\xff\0")},
                                              {SOCKET_CLOSE, 1001, S_INIT("bye")}};
    const struct cue cues[] = {{0, 1}, {0, 1}, {250000000, 2}};
    sent->http2 = true;
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        *list_push(&c->arena, &sent->messages) = messages[i];
        *list_push(&c->arena, &sent->cues) = cues[i];
    }
    struct slice line = encode(c);
    assert_true(slice_contains(line, S("\"cues\":[[0,0,1],[2,250,2]]")));

    struct error err;
    AUTO_CASE struct agent_case *back = decode(line, &err);
    const struct message *m = back->turns.items[0].request;
    assert_true(m->http2);
    assert_int_equal(m->messages.count, COUNT_OF(messages));
    assert_int_equal(m->cues.count, COUNT_OF(cues));
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        assert_int_equal(m->messages.items[i].type, messages[i].type);
        assert_int_equal(m->messages.items[i].code, messages[i].code);
        assert_slice(m->messages.items[i].body, messages[i].body);
        assert_int_equal(m->cues.items[i].delay_ns, cues[i].delay_ns);
        assert_int_equal(m->cues.items[i].after, cues[i].after);
    }
}

TEST(what_is_absent_or_unknown_is_read_with_caution)
{
    struct error err;
    AUTO_CASE struct agent_case *c =
        decode(S("{\"id\":\"a\",\"later\":[1],\"turns\":[{\"request\":null,\"calls\":["
                 "{\"request\":{\"method\":\"GET\",\"target\":\"/\"}},"
                 "{\"kind\":\"new\",\"placed\":\"new\",\"answered_by\":\"new\",\"request\":{\"method\":"
                 "\"GET\",\"target\":\"/\"}},"
                 "{\"kind\":\"READ\",\"request\":{\"method\":\"GET\",\"target\":\"/\"}}]}]}"),
               &err);
    const struct call *calls = c->turns.items[0].calls.items;
    assert_int_equal(calls[0].kind, CALL_WRITE);
    assert_null(calls[0].response);
    assert_int_equal(calls[1].kind, CALL_WRITE);
    assert_int_equal(calls[1].placed, PLACED_BY_TIME);
    assert_int_equal(calls[1].answered_by, ANSWERED_BY_STAND_IN);
    assert_int_equal(calls[2].kind, CALL_READ);
}

#define WITH_TURN(turn) "{\"id\":\"a\",\"turns\":[{\"request\":null}," turn "]}"
#define WITH_RESPONSE(fields) WITH_TURN("{\"request\":null,\"response\":{\"status\":200," fields "}}")

TEST(a_field_that_cannot_be_read_is_named)
{
    static const char *const rows[][2] = {
        {"{\"turns\":[]}", ".id is missing, and must be a string"},
        {"{\"id\":\"a\",\"turns\":{}}", ".turns must be an array"},
        {"{\"id\":\"a\",\"turns\":[],\"verdict\":{\"outcome\":\"fine\"}}", ".verdict.outcome must be same,"},
        {WITH_TURN("7"), ".turns[1] must be an object"},
        {WITH_TURN("{\"requets\":{}}"), ".turns[1].request is missing"},
        {WITH_TURN("{\"request\":null,\"calls\":[{\"request\":null}]}"),
         ".turns[1].calls[0].request must be"},
        {WITH_TURN("{\"request\":null,\"response\":{\"status\":\"200\"}}"),
         ".turns[1].response.status must be"},
        {WITH_RESPONSE("\"body\":{}"), ".turns[1].response.body must be a string"},
        {WITH_RESPONSE("\"body_base64\":\"*\""), ".turns[1].response.body_base64 must be base64"},
        {WITH_RESPONSE("\"headers\":[[\"a\"]]"),
         ".turns[1].response.headers[0] must be a [name, value] pair"},
        {WITH_RESPONSE("\"ended\":\"noon\""), ".turns[1].response.ended must be a time"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        assert_null(decode(slice_of(rows[i][0]), &err));
        assert_text(slice_head(slice_of(err.cause), strlen(rows[i][1])), rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_comes_back_byte_for_byte),
        cmocka_unit_test(tools_webhooks_records_and_the_ledger_come_back),
        cmocka_unit_test(any_bytes_survive_in_any_field),
        cmocka_unit_test(socket_messages_cues_and_http2_come_back),
        cmocka_unit_test(what_is_absent_or_unknown_is_read_with_caution),
        cmocka_unit_test(a_field_that_cannot_be_read_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
