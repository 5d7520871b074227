#include "tests/capture/traffic/tap.h"

#define ROUND(letter) "c" GET("/" letter) "|s" REPLY(letter) "|"
#define POST "POST /p HTTP/1.1\r\nContent-Length: 2\r\n\r\n"

static struct tap *check_talk(struct talk *talk, const char *script, const char *expected)
{
    struct tap *tap = tap_new();
    talk_say(talk, script);
    talk_close(talk);
    tap_take(tap, talk);
    assert_text(tap_finish(tap), expected);
    return tap;
}

static struct tap *check(const char *script, const char *expected)
{
    struct talk talk = talk_open(40000, 1);
    return check_talk(&talk, script, expected);
}

static struct tap *check_midway(uint16_t client_port, const char *script, const char *expected)
{
    struct talk talk = talk_open(client_port, 1);
    talk.segments.count = 0;
    return check_talk(&talk, script, expected);
}

TEST(pipelined_requests_are_answered_in_order)
{
    struct tap *tap =
        check("c" GET("/a") "HEAD /b HTTP/1.1\r\n\r\n" GET("/c") "|s" REPLY("a") REPLY("") REPLY("c"),
              "/a 200 [a]; /b 200; /c 200 [c]; ");
    assert_text(tap->last->request->host, "[::1]:8080");
    assert_true(port_set_has(&tap->output.http_ports, 8080));
    assert_false(port_set_has(&tap->output.http_ports, 40000));
    assert_tally(tap, exchanges, 3);
    assert_tally(tap, connections_http, 1);
}

TEST(an_interim_response_answers_nothing)
{
    check("cPOST /p HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n|sHTTP/1.1 100 \r\n\r\n|chi|"
          "sHTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n|" ROUND("a"),
          "/p [hi] 201; /a 200 [a]; ");
}

TEST(an_early_response_waits_for_the_rest_of_its_request)
{
    check("c" POST "h|s" REPLY("p") "|ci|" ROUND("a"), "/p [hi] 200 [p]; /a 200 [a]; ");
}

TEST(what_the_close_cuts_off_is_counted)
{
    assert_tally(check("c" GET("/a"), "/a; "), requests_unanswered, 1);
    assert_tally(check("c" GET("/a") "|s" REPLY(""), "/a 200 unfinished; "), messages_unfinished, 1);
    check(ROUND("a") "sHTTP/1.1 408 Timeout\r\n\r\n", "/a 200 [a]; ");
}

TEST(omitted_bodies_are_counted)
{
    assert_tally(
        check("c" GET("/a") "|sHTTP/1.1 200 OK\r\nContent-Encoding: new\r\n\r\n?", "/a 200 undecodable; "),
        bodies_undecodable, 1);
    assert_tally(check("cPUT /a HTTP/1.1\r\nContent-Length: 67108865\r\n\r\n", "/a too-large unfinished; "),
                 bodies_too_large, 1);
}

TEST(a_lost_request_costs_one_exchange)
{
    struct tap *tap =
        check(ROUND("a") "C" GET("/b") "|s" REPLY("b") "|" ROUND("c"), "/a 200 [a]; loss; /c 200 [c]; ");
    assert_tally(tap, responses_unpaired, 1);
    assert_int_equal(tap->loss_from_ns, 1004 * NS_PER_MS);
    assert_int_equal(tap->loss_until_ns, 1006 * NS_PER_MS);
    tap = check(ROUND("a") "C" POST "|cHI|s" REPLY("p") "|" ROUND("c"), "/a 200 [a]; loss; /c 200 [c]; ");
    assert_tally(tap, http_skipped, 2);
}

TEST(a_lost_response_costs_one_exchange)
{
    assert_tally(check("c" GET("/a") "|S" REPLY("a") "|" ROUND("b"), "loss; /a; /b 200 [b]; "),
                 requests_unpaired, 1);
    check("c" GET("/a") "|S" REPLY("") "|sA|" ROUND("b"), "loss; /a; loss; /b 200 [b]; ");
    check("c" GET("/a") "|sICY 200 OK\r\n\r\n|" ROUND("b"), "loss; /a; /b 200 [b]; ");
}

TEST(a_burst_of_loss_in_both_directions_spares_what_follows)
{
    check("c" GET("/a") "|S" REPLY("a") "|C" GET("/b") "|S" REPLY("b") "|" ROUND("c") ROUND("d"),
          "loss; /a; /c 200 [c]; /d 200 [d]; ");
    check("C" GET("/a") "|S" REPLY("a"), "loss; ");
}

TEST(a_gap_within_a_body_keeps_a_pipeline_in_step)
{
    check("c" POST "|Chi|c" GET("/b") "|s" REPLY("") "|Sp|s" REPLY("b"), "/p gap 200 gap; /b 200 [b]; ");
}

TEST(a_pipeline_that_lost_a_head_is_never_paired_by_guess)
{
    check("c" GET("/a") "|C" GET("/b") "|c" GET("/c") "|s" REPLY("a") REPLY("b") REPLY("c"),
          "loss; /c; /a 200 [a]; loss; ");
    check("c" GET("/a") GET("/b") "|S" REPLY("a") "|s" REPLY("b"), "loss; /a; /b; loss; ");
    check(ROUND("a") "C" GET("/b") "|c" GET("/c") "|s" REPLY("b") REPLY("c"), "/a 200 [a]; loss; /c; loss; ");
    check("C" GET("/b") "|c" GET("/c") "|s" REPLY("b") REPLY("c"), "loss; /c; ");
    check("c" GET("/a") "|C" GET("/b") "|s" REPLY("a") "|c" GET("/c") "|s" REPLY("b") REPLY("c"),
          "loss; /a 200 [a]; loss; /c; loss; ");
}

TEST(the_first_pair_after_a_loss_stands_once_the_server_stays_silent)
{
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    talk_say(&talk, "s" REPLY("a") "|" ROUND("b"));
    tap_take(tap, &talk);
    assert_text(tap_transcript(tap), "loss; ");
    tcp_tick(tap->tcp, talk.now_ns += 2 * NS_PER_SECOND);
    talk_say(&talk, ROUND("c"));
    tap_take(tap, &talk);
    assert_text(tap_transcript(tap), "loss; /b 200 [b]; /c 200 [c]; ");
    tap_finish(tap);
}

/* Whichever segments are lost, a response is given to its own request or to none. */
TEST(random_loss_never_pairs_wrongly)
{
    for (uint64_t round = 1, seed = 1; round <= 4000; round++) {
        struct talk talk = talk_open(40000, 1);
        for (size_t sent = 0; sent < 8;) {
            size_t batch = round % 2 ? 1 : 1 + test_random(&seed, 3);
            for (size_t i = 0; i < 2 * batch; i++) {
                char letter = (char)('a' + sent + i % batch);
                struct slice text = i < batch ? arena_printf(test_arena(), GET("/%c"), letter)
                                              : arena_printf(test_arena(), REPLY("%c"), letter);
                while (text.len) {
                    size_t len = 1 + test_random(&seed, 60);
                    talk_send(&talk, i < batch ? CLIENT : SERVER, SEGMENT_ACK, slice_head(text, len));
                    talk.segments.count -= test_random(&seed, 8) == 0;
                    text = slice_from(text, len);
                }
            }
            sent += batch;
        }
        talk_close(&talk);
        struct tap *tap = tap_new();
        tap_take(tap, &talk);
        for (struct slice rest = tap_finish(tap); rest.len;) {
            struct slice line = slice_trim(slice_cut(&rest, ';'));
            size_t body = slice_find_byte(line, '[');
            if (body != NOT_FOUND)
                assert_int_equal(line.ptr[body + 1], line.ptr[1]);
        }
    }
}

TEST(a_client_that_is_never_answered_is_not_held_for_ever)
{
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    for (int i = 0; i < 5000; i++)
        talk_say(&talk, "c" GET("/a"));
    tap_take(tap, &talk);
    assert_int_equal(tap->open_exchanges, 0);
    assert_tally(tap, requests_unpaired, 5000);
    tap_finish(tap);
}

TEST(the_client_is_told_by_content_when_there_is_no_handshake)
{
    struct tap *tap = check_midway(80, ROUND("a"), "/a 200 [a]; ");
    assert_int_equal(tap->last->server.port, 8080);
    assert_tally(tap, connections_midway, 1);
    check_midway(80, "s" REPLY("a") "|" ROUND("b"), "loss; /b 200 [b]; ");
    check_midway(40000, "sthe end of a body|sOK|" ROUND("b"), "other; loss; /b 200 [b]; ");
}

TEST(a_proxy_preamble_is_passed_over)
{
    check("cPROXY TCP4 10.0.0.1 10.0.0.2 40000 8080\r\n|" ROUND("a"), "other; loss; /a 200 [a]; ");
}

TEST(other_protocols_are_named_and_counted)
{
    struct tap *tap = check("c\x16\x03|c\x01\x01\x01hello|s" REPLY("a"), "tls; ");
    assert_tally(tap, connections_tls, 1);
    assert_tally(tap, unreadable_bytes, 39);
    assert_tally(tap, tls_skipped, 10);
    assert_true(port_set_has(&tap->output.tls_ports, 8080));
    assert_tally(check("cGET key\r\n|s$1\r\nx\r\n", "other; "), connections_other, 1);
    assert_tally(check("cPRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", ""), connections_http2, 1);
}

TEST(an_upgrade_or_tunnel_hands_the_connection_on)
{
#define UPGRADE "cGET /ws HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n|"
#define CONNECT "cCONNECT b.test:443 HTTP/1.1\r\n\r\n|"
    check(UPGRADE "sHTTP/1.1 101 OK\r\n\r\nframe|" ROUND("a"), "/ws 101; other; ");
    check(UPGRADE "s" REPLY("n") "|" ROUND("a"), "/ws 200 [n]; /a 200 [a]; ");
    check(CONNECT "sHTTP/1.1 200 OK\r\n\r\n|c\x16\x03\x01\x01\x01", "tls; ");
    check(CONNECT "sHTTP/1.1 200 OK\r\n\r\n|" ROUND("a"), "/a 200 [a]; ");
    check(CONNECT "sHTTP/1.1 407 No\r\nContent-Length: 1\r\n\r\nn", "b.test:443 407 [n]; ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pipelined_requests_are_answered_in_order),
        cmocka_unit_test(an_interim_response_answers_nothing),
        cmocka_unit_test(an_early_response_waits_for_the_rest_of_its_request),
        cmocka_unit_test(what_the_close_cuts_off_is_counted),
        cmocka_unit_test(omitted_bodies_are_counted),
        cmocka_unit_test(a_lost_request_costs_one_exchange),
        cmocka_unit_test(a_lost_response_costs_one_exchange),
        cmocka_unit_test(a_burst_of_loss_in_both_directions_spares_what_follows),
        cmocka_unit_test(a_gap_within_a_body_keeps_a_pipeline_in_step),
        cmocka_unit_test(a_pipeline_that_lost_a_head_is_never_paired_by_guess),
        cmocka_unit_test(the_first_pair_after_a_loss_stands_once_the_server_stays_silent),
        cmocka_unit_test(random_loss_never_pairs_wrongly),
        cmocka_unit_test(a_client_that_is_never_answered_is_not_held_for_ever),
        cmocka_unit_test(the_client_is_told_by_content_when_there_is_no_handshake),
        cmocka_unit_test(a_proxy_preamble_is_passed_over),
        cmocka_unit_test(other_protocols_are_named_and_counted),
        cmocka_unit_test(an_upgrade_or_tunnel_hands_the_connection_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
