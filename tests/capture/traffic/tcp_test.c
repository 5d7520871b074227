#include "tests/capture/traffic/tap.h"

#define ROUND(letter) "c" GET("/" letter) "|s" REPLY(letter) "|"

static struct slice upload(size_t len)
{
    AUTO_BUFFER struct buffer request = {0};
    buffer_printf(&request, "POST /p HTTP/1.1\r\nContent-Length: %zu\r\n\r\n", len);
    for (size_t i = 0; i < len; i++)
        buffer_add_byte(&request, (char)('a' + i % 23));
    return buffer_move(&request, test_arena());
}

static void send_in_parts(struct talk *talk, enum side from, struct slice bytes, size_t part_len)
{
    for (; bytes.len; bytes = slice_from(bytes, part_len))
        talk_send(talk, from, SEGMENT_ACK, slice_head(bytes, part_len));
}

static struct slice play(struct tap *tap, struct talk *talk)
{
    tap_take(tap, talk);
    return tap_finish(tap);
}

static void swap(struct talk *talk, size_t a, size_t b)
{
    struct segment first = talk->segments.items[a];
    talk->segments.items[a] = talk->segments.items[b];
    talk->segments.items[b] = first;
}

/* Five segments with differing acknowledgements, and a pause before the last. */
static struct talk slow_upload(struct slice request, bool lose_third)
{
    struct talk talk = talk_open(40000, 1);
    for (size_t i = 0; i < 5; i++) {
        talk.now_ns += i == 4 ? 3 * NS_PER_SECOND : 0;
        talk_send(&talk, CLIENT, SEGMENT_ACK, slice_between(request, i * 1300, (i + 1) * 1300));
        talk.segments.count -= lose_third && i == 2;
        talk_say(&talk, "sHTTP/1.1 102 Processing\r\n\r\n");
    }
    talk_say(&talk, "s" REPLY("p"));
    return talk;
}

TEST(a_slow_upload_is_exact_or_marked)
{
    struct slice request = upload(6000);
    struct tap *tap = tap_new();
    struct talk talk = slow_upload(request, false);
    assert_text(play(tap, &talk), "/p 6000 bytes 200 [p]; ");
    assert_slice(tap->last->request->body, slice_from(request, request.len - 6000));

    tap = tap_new();
    talk = slow_upload(request, true);
    assert_text(play(tap, &talk), "/p gap 200 [p]; ");
    assert_tally(tap, tcp_gap, 1300);
    assert_tally(tap, bodies_with_gap, 1);
}

TEST(any_order_repeat_overlap_and_wrap_gives_the_same_exchanges)
{
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        struct talk talk = talk_open(40000, UINT32_MAX - (uint32_t)test_random(&seed, 150));
        struct slice messages[] = {upload(30), S(REPLY("p")), S(GET("/b")),
                                   S("HTTP/1.1 200 OK\r\n\r\nto the end")};
        for (size_t i = 0; i < COUNT_OF(messages); i++) {
            enum side from = i % 2 ? SERVER : CLIENT;
            send_in_parts(&talk, from, messages[i], 1 + test_random(&seed, 40));
            talk.next_seq[from] -= (uint32_t)messages[i].len;
            send_in_parts(&talk, from, messages[i], 1 + test_random(&seed, 40));
        }
        talk_close(&talk);
        swap(&talk, 0, round % 2);
        for (size_t i = 2; i < talk.segments.count; i++)
            swap(&talk, i, i + test_random(&seed, talk.segments.count - i));
        struct tap *tap = tap_new();
        tap_take(tap, &talk);
        assert_text(tap_transcript(tap),
                    "/p [abcdefghijklmnopqrstuvwabcdefg] 200 [p]; /b 200 [to the end]; ");
        assert_tally(tap, tcp_repeated, tally_of(&tap->tally, tcp_bytes) / 2);
        assert_tally(tap, connections, 1);
        tap_finish(tap);
    }
}

TEST(data_may_ride_on_the_syn_or_be_captured_before_it)
{
    struct talk talk = talk_open(40000, 1);
    talk.segments.count = 0;
    talk_send(&talk, CLIENT, SEGMENT_SYN, S(GET("/a")));
    talk_send(&talk, SERVER, SEGMENT_SYN | SEGMENT_ACK, S(""));
    talk_say(&talk, "s" REPLY("a"));
    assert_text(play(tap_new(), &talk), "/a 200 [a]; ");

    talk = talk_open(40000, 1);
    talk_say(&talk, ROUND("a"));
    swap(&talk, 0, 2);
    assert_text(play(tap_new(), &talk), "/a 200 [a]; ");
}

TEST(a_request_seen_only_as_a_late_retransmission_is_not_stuck_behind_its_response)
{
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    talk_say(&talk, ROUND("a"));
    talk.segments.items[2].ack = talk.next_seq[SERVER];
    swap(&talk, 2, 3);
    tap_take(tap, &talk);
    assert_text(tap_transcript(tap), "/a 200 [a]; ");
    tap_finish(tap);
}

TEST(a_port_pair_may_be_used_again)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        bool close_seen = variant & 1, handshake_seen = variant & 2;
        struct tap *tap = tap_new();
        struct talk talk = talk_open(40000, 1);
        talk_say(&talk, ROUND("a"));
        if (close_seen)
            talk_close(&talk);
        tap_take(tap, &talk);
        talk = talk_open(40000, 1U << 30);
        talk.segments.count *= handshake_seen;
        talk_say(&talk, ROUND("b"));
        assert_text(play(tap, &talk),
                    variant ? "/a 200 [a]; /b 200 [b]; " : "/a 200 [a]; loss; /b 200 [b]; ");
        assert_tally(tap, connections, 2);
        assert_tally(tap, tcp_jumps, !variant);
    }
}

TEST(a_late_copy_of_a_connection_is_not_read_again_however_it_is_cut)
{
    static const char *const scripts[] = {ROUND("a"), "cGET /|ca HTTP/1.1\r\n\r\n|s" REPLY("a"), ROUND("b")};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct tap *tap = tap_new();
        struct talk talk = talk_open(40000, 1);
        talk_say(&talk, ROUND("a"));
        talk_close(&talk);
        tap_take(tap, &talk);
        talk = talk_open(40000, 1);
        talk_say(&talk, scripts[i]);
        talk_close(&talk);
        assert_text(play(tap, &talk), i < 2 ? "/a 200 [a]; " : "/a 200 [a]; /b 200 [b]; ");
        assert_tally(tap, connections, i < 2 ? 1 : 2);
    }
}

TEST(a_reset_ends_the_exchange_at_once)
{
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    talk_say(&talk, "c" GET("/a") "|sHTTP/1.1 200 OK\r\n\r\nso far");
    talk_send(&talk, CLIENT, SEGMENT_RST, S(""));
    talk_say(&talk, "slate");
    tap_take(tap, &talk);
    assert_text(tap_transcript(tap), "/a 200 [so far] unfinished; ");
    assert_tally(tap, tcp_after_reset, 4);
    tap_finish(tap);
}

TEST(what_a_short_snapshot_cut_off_is_a_gap)
{
    struct talk talk = talk_open(40000, 1);
    struct segment *cut = talk_send(&talk, CLIENT, SEGMENT_ACK, upload(100));
    cut->payload.len -= cut->missing_len = 90;
    talk_say(&talk, "s" REPLY("p") "|" ROUND("b"));
    assert_text(play(tap_new(), &talk), "/p gap 200 [p]; /b 200 [b]; ");
}

TEST(bytes_from_before_the_point_of_joining_are_counted)
{
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    talk.segments.count = 0;
    talk_say(&talk, "cearly|" ROUND("a"));
    swap(&talk, 0, 1);
    assert_text(play(tap, &talk), "/a 200 [a]; ");
    assert_tally(tap, tcp_before_start, 5);
}

static void check_wait(const char *script, int64_t wait_ns, const char *expected)
{
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    talk_say(&talk, script);
    tap_take(tap, &talk);
    tcp_tick(tap->tcp, talk.now_ns + wait_ns - NS_PER_SECOND / 2);
    assert_text(tap_transcript(tap), "");
    tcp_tick(tap->tcp, talk.now_ns + wait_ns);
    assert_text(tap_transcript(tap), expected);
    assert_tally(tap, connections_idle, wait_ns == TCP_IDLE_NS);
    tap_finish(tap);
}

TEST(each_wait_has_its_end)
{
    check_wait("c" GET("/a") "|s" REPLY("") "|Sa|c", TCP_REORDERING_WAIT_NS, "/a 200 gap; ");
    check_wait("c" GET("/a") "|sHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n|Sa|sb",
               TCP_RETRANSMISSION_WAIT_NS, "/a 200 gap; ");
    check_wait("c" GET("/a"), TCP_IDLE_NS, "/a; ");
}

TEST(a_full_backlog_gives_up_its_hole)
{
    enum { PART = 60000, PARTS = TCP_MAX_BACKLOG_BYTES / PART + 1 };
    struct slice part = slice_at(arena_alloc(test_arena(), PART), PART);
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    talk_say(&talk, "cPUT /a HTTP/1.1\r\nContent-Length: 60000000\r\n\r\n|Clost");
    for (int i = 0; i < PARTS; i++)
        talk_send(&talk, CLIENT, SEGMENT_ACK, part);
    tap_take(tap, &talk);
    assert_tally(tap, tcp_gap, 4);
    tap_finish(tap);
}

TEST(the_longest_silent_connection_makes_room)
{
    struct tap *tap = tap_limited((struct tcp_limits){2, SIZE_MAX});
    const char *scripts[] = {"c" GET("/a"), "c" GET("/b"), "c" GET("/c")};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct talk talk = talk_open((uint16_t)(40000 + i), 1);
        talk_say(&talk, scripts[i]);
        tap_take(tap, &talk);
    }
    assert_text(tap_transcript(tap), "/a; ");
    assert_tally(tap, connections_shed, 1);
    tap_finish(tap);
}

TEST(the_largest_connection_is_shed_for_memory)
{
    struct tap *tap = tap_limited((struct tcp_limits){SIZE_MAX, 100000});
    struct talk small = talk_open(40000, 1), large = talk_open(40001, 1);
    talk_say(&small, "c" GET("/a"));
    tap_take(tap, &small);
    talk_send(&large, CLIENT, SEGMENT_ACK, slice_head(upload(200000), 150000));
    tap_take(tap, &large);
    talk_say(&small, "s" REPLY("a"));
    assert_text(play(tap, &small), "/p 149956 bytes unfinished; /a 200 [a]; ");
    assert_tally(tap, connections_shed, 1);
}

TEST(a_connection_that_never_closes_holds_no_more_as_it_goes)
{
    struct tap *tap = tap_limited((struct tcp_limits){1, 8192});
    struct talk talk = talk_open(40000, 1);
    for (int i = 0; i < 200000; i++) {
        talk_say(&talk, ROUND("a"));
        tap_take(tap, &talk);
        assert_text(tap_transcript(tap), "/a 200 [a]; ");
        tap->transcript.len = 0;
    }
    assert_tally(tap, connections_shed, 0);
    tap_finish(tap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_upload_is_exact_or_marked),
        cmocka_unit_test(any_order_repeat_overlap_and_wrap_gives_the_same_exchanges),
        cmocka_unit_test(data_may_ride_on_the_syn_or_be_captured_before_it),
        cmocka_unit_test(a_request_seen_only_as_a_late_retransmission_is_not_stuck_behind_its_response),
        cmocka_unit_test(a_port_pair_may_be_used_again),
        cmocka_unit_test(a_late_copy_of_a_connection_is_not_read_again_however_it_is_cut),
        cmocka_unit_test(a_reset_ends_the_exchange_at_once),
        cmocka_unit_test(what_a_short_snapshot_cut_off_is_a_gap),
        cmocka_unit_test(bytes_from_before_the_point_of_joining_are_counted),
        cmocka_unit_test(each_wait_has_its_end),
        cmocka_unit_test(a_full_backlog_gives_up_its_hole),
        cmocka_unit_test(the_longest_silent_connection_makes_room),
        cmocka_unit_test(the_largest_connection_is_shed_for_memory),
        cmocka_unit_test(a_connection_that_never_closes_holds_no_more_as_it_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
