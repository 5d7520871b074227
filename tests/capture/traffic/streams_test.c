/* Exchanges that stay open: event streams and WebSockets. */
#include "core/wire/websocket.h"
#include "tests/capture/traffic/tap.h"

#define EVENTS(fields) "c" GET("/e") "|sHTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n" fields "\r\n"
#define SOCKET \
    "cGET /ws HTTP/1.1\r\nUpgrade: websocket\r\n\r\n|sHTTP/1.1 101 OK\r\nUpgrade: WebSocket\r\n\r\n"

static struct talk talk_after(const char *script)
{
    struct talk talk = talk_open(40000, 1);
    talk_say(&talk, script);
    return talk;
}

static struct tap *check(struct talk *talk, const char *expected)
{
    struct tap *tap = tap_new();
    tap_take(tap, talk);
    assert_text(tap_finish(tap), expected);
    return tap;
}

static void say(struct talk *talk, enum side from, struct socket_message message)
{
    AUTO_BUFFER struct buffer frame = {0};
    websocket_write(&frame, &message, from == CLIENT);
    talk_send(talk, from, SEGMENT_ACK, buffer_move(&frame, test_arena()));
}

TEST(an_event_stream_outlasts_a_long_silence_and_is_kept_at_the_end)
{
    struct talk talk = talk_after(EVENTS("") "data: 1\n\n");
    talk.now_ns += 8 * TCP_IDLE_NS;
    talk_say(&talk, "sdata: 2\n\n");
    const struct message *response =
        check(&talk, "/e 200 [data: 1\n\ndata: 2\n\n] unfinished; ")->last->response;
    assert_int_equal(response->cues.count, 2);
    assert_int_equal(response->cues.items[1].delay_ns, 8 * TCP_IDLE_NS + NS_PER_MS);
}

TEST(a_stream_that_is_silent_for_a_day_is_ended_with_what_it_had)
{
    struct talk talk = talk_after(EVENTS("") "data: 1\n\n");
    struct tap *tap = tap_new();
    tap_take(tap, &talk);
    tcp_tick(tap->tcp, talk.now_ns + TCP_LASTING_IDLE_NS);
    assert_text(tap_transcript(tap), "/e 200 [data: 1\n\n] unfinished; ");
    assert_tally(tap, connections_idle, 1);
    tap_finish(tap);
}

TEST(a_socket_keeps_the_messages_of_each_side_with_their_cues)
{
    struct talk talk = talk_after(SOCKET "\x81\x02hi");
    talk.now_ns += 2 * TCP_IDLE_NS;
    say(&talk, CLIENT, (struct socket_message){SOCKET_BINARY, 0, S("ask")});
    say(&talk, CLIENT, (struct socket_message){SOCKET_CLOSE, 1000, S("done")});
    say(&talk, SERVER, (struct socket_message){SOCKET_CLOSE, 1000, S("")});
    struct tap *tap = check(&talk, "/ws 101; ");
    const struct message *request = tap->last->request, *response = tap->last->response;
    assert_int_equal(request->messages.count, 2);
    assert_text(request->messages.items[0].body, "ask");
    assert_int_equal(request->messages.items[1].code, 1000);
    assert_int_equal(request->cues.items[0].after, 1);
    assert_text(response->messages.items[0].body, "hi");
    assert_int_equal(response->cues.items[1].after, 2);
    assert_int_equal(response->ended_ns, talk.now_ns);
    assert_tally(tap, websockets, 1);
}

TEST(a_socket_that_is_open_or_cut_off_is_unfinished)
{
    struct talk talk = talk_after(SOCKET "\x81\x02hi");
    assert_int_equal(check(&talk, "/ws 101 unfinished; ")->last->response->messages.count, 1);
    talk = talk_after(SOCKET "\x81\x02hi");
    talk_close(&talk);
    check(&talk, "/ws 101; ");
    talk = talk_after(SOCKET "|c\x81\x02h");
    talk_close(&talk);
    check(&talk, "/ws unfinished 101; ");
}

TEST(a_side_with_a_gap_or_a_bad_frame_is_omitted)
{
    static const char *const examples[][2] = {
        {SOCKET "\x81\x01x|S\x81\x01y|s\x81\x01z", "/ws 101 gap; "},
        {SOCKET "\x81\x01x|s\xc1\x01y", "/ws 101 undecodable; "},
        {SOCKET "\x81\x01x|s\x81\x7f\1\1\1\1\1\1\1\1", "/ws 101 too-large; "},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct talk talk = talk_after(examples[i][0]);
        talk_say(&talk, "c\x81\x01q");
        talk_close(&talk);
        struct tap *tap = check(&talk, examples[i][1]);
        assert_int_equal(tap->last->response->messages.count, 0);
        assert_int_equal(tap->last->request->messages.count, 1);
    }
}

TEST(messages_count_together_towards_the_size_limit)
{
    static const char megabyte[1024 * 1024];
    struct talk talk = talk_after(SOCKET);
    for (size_t sent = 0; sent <= MAX_BODY_BYTES; sent += sizeof(megabyte)) {
        talk_send(&talk, SERVER, SEGMENT_ACK, S("\x82\x7f\0\0\0\0\0\x10\0\0"));
        talk_send(&talk, SERVER, SEGMENT_ACK, slice_at(megabyte, sizeof(megabyte)));
    }
    assert_tally(check(&talk, "/ws 101 too-large unfinished; "), bodies_too_large, 1);
}

TEST(the_messages_of_a_socket_that_was_joined_midway_are_losses)
{
    struct talk talk = talk_after("s\x81\x02hi|c\x81\x8fmaskshort");
    check(&talk, "other; ");

    talk = talk_after("s\x81\x02hi");
    say(&talk, CLIENT, (struct socket_message){SOCKET_TEXT, 0, S("pay 40")});
    talk_say(&talk, "s\x81\x02ok|c\x89\x80ping");
    assert_tally(check(&talk, "other; loss; other; "), websockets_midway, 1);
}

TEST(http1_outlasts_a_long_silence_only_inside_tls)
{
    for (int secure = 0; secure <= 1; secure++) {
        struct tap *tap = tap_new();
        bool lasting = false;
        int64_t wake_ns = 0;
        struct stream *stream = stream_sniff(&(struct stream_context){
            .output = &tap->output, .wake_ns = &wake_ns, .lasting = &lasting, .secure = secure});
        stream->ops->feed(stream, CLIENT, S(GET("/a")), 1);
        stream->ops->feed(stream, SERVER, S(REPLY("a")), 2);
        assert_int_equal(lasting, secure);
        stream->ops->release(stream);
        assert_text(tap_finish(tap), "/a 200 [a]; ");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_stream_outlasts_a_long_silence_and_is_kept_at_the_end),
        cmocka_unit_test(a_stream_that_is_silent_for_a_day_is_ended_with_what_it_had),
        cmocka_unit_test(a_socket_keeps_the_messages_of_each_side_with_their_cues),
        cmocka_unit_test(a_socket_that_is_open_or_cut_off_is_unfinished),
        cmocka_unit_test(a_side_with_a_gap_or_a_bad_frame_is_omitted),
        cmocka_unit_test(messages_count_together_towards_the_size_limit),
        cmocka_unit_test(the_messages_of_a_socket_that_was_joined_midway_are_losses),
        cmocka_unit_test(http1_outlasts_a_long_silence_only_inside_tls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
