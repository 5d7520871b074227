#include "core/wire/websocket.h"
#include "tests/support/support.h"

#include <zlib.h>

static void on_message(void *user, const struct socket_message *m)
{
    buffer_printf(user, "%c%u:%.*s ", "tbc"[m->type], m -> code, FMT(m->body));
}

static void on_ping(void *user, struct slice payload)
{
    buffer_printf(user, "ping:%.*s ", FMT(payload));
}

static const struct websocket_events events = {on_message, on_ping};

static void check(bool deflate, struct slice bytes, const char *expected)
{
    for (size_t step = 1; step <= 16; step++) {
        AUTO_BUFFER struct buffer said = {0};
        struct websocket_reader *reader = websocket_reader_new(deflate, &events, &said);
        bool readable = true;
        for (struct slice rest = bytes; rest.len; rest = slice_from(rest, step))
            readable = websocket_feed(reader, slice_head(rest, step));
        websocket_reader_free(reader);
        buffer_add(&said, readable ? S("") : S("broken"));
        assert_text(buffer_slice(&said), expected);
    }
}

/* The frames of RFC 6455, 5.7. */
TEST(masks_fragments_and_control_frames_between_them)
{
    check(false, S("\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"), "t0:Hello ");
    check(false, S("\x01\x03Hel\x89\x01p\x8a\0\0\0\x80\x02lo\x82\0"), "ping:p t0:Hello b0: ");
    check(false, S("\x88\x04\x03\xe8ok\x81\x01x"), "c1000:ok ");
    check(false, S("\x88\0"), "c0: ");
}

/* The frames of RFC 7692, 7.2.3. */
TEST(compressed_messages_with_and_without_a_shared_window)
{
#define HELLO "\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00"
#define HELLO_AGAIN "\xc1\x05\xf2\x00\x11\x00\x00"
    check(true, S(HELLO "\x81\x01x" HELLO_AGAIN HELLO), "t0:Hello t0:x t0:Hello t0:Hello ");
    check(true, S("\x41\x03\xf2\x48\xcd\x80\x04\xc9\xc9\x07\x00\xc1\x01\x00"), "t0:Hello t0: ");
    check(true, S("\xc1\x08\xf3\x48\xcd\xc9\xc9\x07\x00\x00" HELLO_AGAIN), "t0:Hello t0:Hello ");
    check(true, S(HELLO_AGAIN), "broken");
    check(false, S(HELLO), "broken");
}

TEST(frames_that_break_the_rules_stop_the_reader)
{
    const struct slice frames[] = {S("\x80\0"), S("\x01\0\x81\0"), S("\x83\0"),        S("\x8b\0"),
                                   S("\x09\0"), S("\xa1\0"),       S("\x89\x7e\0\x7e")};
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        check(true, frames[i], "broken");
}

TEST(what_is_written_is_read_back_at_every_width_of_length)
{
    static const size_t lengths[] = {0, 125, 126, 65535, 65536};
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
        AUTO_BUFFER struct buffer frame = {0};
        struct slice body = arena_printf(test_arena(), "%*s", (int)lengths[i / 2], "");
        websocket_write(&frame, &(struct socket_message){SOCKET_BINARY, 0, body}, i % 2);
        assert_int_equal((uint8_t)frame.ptr[1] >> 7, i % 2);
        check(false, buffer_slice(&frame), arena_printf(test_arena(), "b0:%.*s ", FMT(body)).ptr);
    }
}

TEST(a_message_may_not_inflate_past_the_limit)
{
    enum { ZLIB_HEADER_BYTES = 2 };
    static Bytef coded[512 * 1024];
    uLongf len = sizeof(coded);
    AUTO_FREE Bytef *zeros = must_alloc(MAX_BODY_BYTES + 1);
    assert_int_equal(compress2(coded, &len, zeros, MAX_BODY_BYTES + 1, Z_BEST_SPEED), Z_OK);
    AUTO_BUFFER struct buffer frame = {0};
    struct slice payload = slice_from(slice_at(coded, len), ZLIB_HEADER_BYTES);
    websocket_write(&frame, &(struct socket_message){SOCKET_BINARY, 0, payload}, false);
    frame.ptr[0] |= 0x40;
    struct websocket_reader *reader = websocket_reader_new(true, &events, NULL);
    assert_false(websocket_feed(reader, buffer_slice(&frame)));
    assert_true(websocket_too_large(reader));
    websocket_reader_free(reader);
}

TEST(the_accept_value_of_the_standard)
{
    AUTO_BUFFER struct buffer out = {0};
    websocket_accept(&out, S("dGhlIHNhbXBsZSBub25jZQ=="));
    assert_text(buffer_slice(&out), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_fragments_and_control_frames_between_them),
        cmocka_unit_test(compressed_messages_with_and_without_a_shared_window),
        cmocka_unit_test(frames_that_break_the_rules_stop_the_reader),
        cmocka_unit_test(what_is_written_is_read_back_at_every_width_of_length),
        cmocka_unit_test(a_message_may_not_inflate_past_the_limit),
        cmocka_unit_test(the_accept_value_of_the_standard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
