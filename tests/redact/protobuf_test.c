#include "core/base/codec.h"
#include "core/wire/grpc.h"
#include "core/wire/protobuf.h"
#include "tests/redact/redacting.h"

#include <zlib.h>

#define KNOWN "{\"surname\":\"Okafor\",\"first_name\":\"Mia\",\"email\":\"ana@corp.test\"}"

static struct slice both(struct slice a, struct slice b)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, a);
    buffer_add(&out, b);
    return buffer_move(&out, test_arena());
}

static struct slice nested(unsigned number, struct slice bytes)
{
    AUTO_BUFFER struct buffer out = {0};
    protobuf_write_varint(&out, number << 3 | PROTOBUF_BYTES);
    protobuf_write_varint(&out, bytes.len);
    return both(buffer_slice(&out), bytes);
}

static struct slice framed(uint8_t flags, struct slice payload)
{
    uint8_t prefix[] = {flags, 0, 0, (uint8_t)(payload.len >> 8), (uint8_t)payload.len};
    return both(slice_at(prefix, sizeof(prefix)), payload);
}

static struct slice in_base64(struct slice bytes)
{
    AUTO_BUFFER struct buffer out = {0};
    base64_encode(&out, bytes);
    return buffer_move(&out, test_arena());
}

static struct message *reply(struct agent_case *c, const char *type, struct slice body)
{
    struct message *m = test_add_turn(c, KNOWN, "")->response;
    m->headers.count = 0;
    message_add_header(&c->arena, m, S("content-type"), slice_of(type));
    m->body = body;
    return m;
}

static struct slice surrogate(const char *key)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, KNOWN, "");
    redact_counting_omissions(c);
    return arena_copy(test_arena(), field(turn->request->body, key));
}

static void assert_becomes(const char *type, struct slice body, struct slice expected)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = reply(c, type, body);
    assert_int_equal(redact_counting_omissions(c), 0);
    assert_slice(m->body, expected);
    redact_counting_omissions(c);
    assert_slice(m->body, expected);
}

TEST(strings_go_at_any_depth_and_all_else_stays)
{
    const struct slice neighbours[] = {S_INIT(""),
                                       S_INIT("\x08\x96\x01"),
                                       S_INIT("\x15\x00\x00\x80\x3f"),
                                       S_INIT("\x1a\x03\x01\xac\x02"),
                                       S_INIT("\x22\x08\x9a\x99\x99\x3e\xcd\xcc\x4c\xbd"),
                                       S_INIT("\x2a\x02hi")};
    struct slice email = surrogate("email");
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        /* The lengths cross those that are printable, and those that take two bytes. */
        struct slice padding = arena_printf(test_arena(), "%*s", (int)test_random(&seed, 130), "");
        struct slice raw = both(S("ana@corp.test"), padding), expected = both(email, padding);
        for (size_t depth = 1 + test_random(&seed, 5); depth; depth--) {
            struct slice beside = neighbours[test_random(&seed, COUNT_OF(neighbours))];
            unsigned number = 1 + (unsigned)test_random(&seed, 20);
            raw = both(beside, nested(number, raw));
            expected = both(beside, nested(number, expected));
        }
        assert_becomes("application/x-protobuf", raw, expected);
        assert_becomes("application/grpc+proto", both(framed(0, raw), framed(0, S(""))),
                       both(framed(0, expected), framed(0, S(""))));
    }
}

TEST(a_string_that_parses_as_a_message_does_not_escape)
{
    struct slice texts[] = {S_INIT("Mia L"), arena_printf(test_arena(), "\nOkafor%74s", "")};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_true(protobuf_is_message(texts[i]));
        AUTO_CASE struct agent_case *c = case_new();
        struct message *m = reply(c, "application/x-protobuf", both(S("\x08\x01"), nested(2, texts[i])));
        assert_int_equal(redact_counting_omissions(c), 0);
        assert_gone(m->body, "mia|kafor");
        assert_true(protobuf_is_message(m->body));
    }
}

TEST(the_key_of_a_map_names_its_value)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m =
        reply(c, "application/protobuf",
              nested(1, both(nested(1, S("last_name")), nested(2, nested(3, S("Kowalski"))))));
    assert_int_equal(redact_counting_omissions(c), 0);
    assert_gone(m->body, "kowalski");
    assert_true(slice_contains(m->body, S("last_name")));
}

TEST(compressed_messages_are_stored_plain_and_a_cut_one_not_at_all)
{
    struct slice raw = nested(1, S("Okafor"));
    Bytef packed[64];
    uLongf len = sizeof(packed);
    assert_int_equal(compress(packed, &len, (const Bytef *)raw.ptr, raw.len), Z_OK);
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m =
        reply(c, "application/grpc", both(framed(1, slice_at(packed, len)), slice_head(framed(0, raw), 11)));
    m->unfinished = true;
    message_add_header(&c->arena, m, S("grpc-encoding"), S("deflate"));
    assert_int_equal(redact_counting_omissions(c), 0);
    assert_slice(m->body, framed(0, nested(1, surrogate("surname"))));
}

TEST(opaque_bytes_omit_the_body)
{
    uint64_t seed = 2;
    char noise[200];
    for (size_t i = 0; i < sizeof(noise); i++)
        noise[i] = (char)test_random(&seed, i + 1 < sizeof(noise) ? 256 : 128);
    struct slice deep = S("\x08\x01");
    for (int i = 0; i < 40; i++)
        deep = nested(2, deep);
    struct slice bodies[] = {
        framed(0, nested(1, slice_at(noise, sizeof(noise)))),
        framed(0, nested(1, S("Jos\xe9 Okafor"))),
        framed(0, nested(1, S("O\0k\0a\0f\0o\0r\0"))),
        framed(0, deep),
        framed(1, S("in no known coding")),
        slice_head(framed(0, nested(1, S("Okafor"))), 11),
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        AUTO_CASE struct agent_case *c = case_new();
        struct message *m = reply(c, "application/grpc", bodies[i]);
        assert_int_equal(redact_counting_omissions(c), 1);
        assert_text(m->omitted, OMITTED_UNINSPECTABLE);
        assert_int_equal(m->body.len, 0);
    }
}

static struct slice web_trailers(struct slice name)
{
    return framed(0x80, both(S("grpc-status: 5\r\ngrpc-message: no%20"), name));
}

TEST(grpc_web_keeps_its_frames_and_its_base64)
{
    struct slice name = surrogate("surname");
    struct slice message = framed(0, nested(1, S("Okafor"))), trailers = web_trailers(S("Okafor"));
    struct slice expected = both(framed(0, nested(1, name)), web_trailers(name));
    assert_becomes("application/grpc-web+proto", both(message, trailers), expected);
    assert_becomes("application/grpc-web-text", both(in_base64(message), in_base64(trailers)),
                   in_base64(expected));
}

TEST(metadata_and_socket_messages_are_decoded)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = reply(c, "application/grpc", S(""));
    struct slice raw = nested(2, S("Okafor")), expected = nested(2, surrogate("surname"));
    *list_push(&c->arena, &m->trailers) = (struct header){S("grpc-status-details-bin"), in_base64(raw)};
    *list_push(&c->arena, &m->trailers) = (struct header){S("grpc-message"), S("no%20Okafor")};
    *list_push(&c->arena, &m->trailers) = (struct header){S("photo-bin"), in_base64(S("\xff\xd8\xff"))};
    *list_push(&c->arena, &m->messages) = (struct socket_message){.type = SOCKET_BINARY, .body = raw};
    redact_counting_omissions(c);
    assert_slice(m->trailers.items[0].value, in_base64(expected));
    assert_slice(m->trailers.items[1].value, both(S("no%20"), surrogate("surname")));
    assert_text(m->trailers.items[2].value, "");
    assert_slice(m->messages.items[0].body, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_go_at_any_depth_and_all_else_stays),
        cmocka_unit_test(a_string_that_parses_as_a_message_does_not_escape),
        cmocka_unit_test(the_key_of_a_map_names_its_value),
        cmocka_unit_test(compressed_messages_are_stored_plain_and_a_cut_one_not_at_all),
        cmocka_unit_test(opaque_bytes_omit_the_body),
        cmocka_unit_test(grpc_web_keeps_its_frames_and_its_base64),
        cmocka_unit_test(metadata_and_socket_messages_are_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
