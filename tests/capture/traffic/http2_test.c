#include "capture/stream/http2_fields.h"
#include "tests/capture/traffic/tap.h"

#include <nghttp2/nghttp2.h>

enum { END = NGHTTP2_FLAG_END_STREAM, END_HEADERS = NGHTTP2_FLAG_END_HEADERS, PADDED = NGHTTP2_FLAG_PADDED };

#define POST(path) ":method=POST,:scheme=https,:authority=shop.test,:path=" path
#define OK ":status=200,server=one that is indexed"
#define GRPC ",content-type=application/grpc"

/* Two peers that compress their fields as real ones do. */
struct peers {
    struct talk talk;
    struct tap *tap;
    nghttp2_hd_deflater *deflaters[2];
    uint64_t split_seed; /* if not 0, frames are cut at random */
};

static void send_bytes(struct peers *p, enum side from, struct slice bytes)
{
    while (bytes.len) {
        size_t len = p->split_seed ? 1 + test_random(&p->split_seed, 12) : 30000;
        talk_send(&p->talk, from, SEGMENT_ACK, slice_head(bytes, len));
        bytes = slice_from(bytes, len);
    }
}

static struct slice frame(uint8_t type, uint8_t flags, uint32_t id, struct slice payload)
{
    uint8_t header[] = {
        (uint8_t)(payload.len >> 16), (uint8_t)(payload.len >> 8), (uint8_t)payload.len, type,       flags,
        (uint8_t)(id >> 24),          (uint8_t)(id >> 16),         (uint8_t)(id >> 8),   (uint8_t)id};
    char *bytes = arena_bytes(test_arena(), sizeof(header) + payload.len);
    memcpy(bytes, header, sizeof(header));
    memcpy(bytes + sizeof(header), payload.ptr, payload.len);
    return slice_at(bytes, sizeof(header) + payload.len);
}

static struct slice join(struct slice a, struct slice b)
{
    AUTO_BUFFER struct buffer joined = {0};
    buffer_add(&joined, a);
    buffer_add(&joined, b);
    return buffer_move(&joined, test_arena());
}

/* `fields` is "name=value,name=value". */
static struct slice block(struct peers *p, enum side from, const char *fields)
{
    nghttp2_nv list[16];
    size_t count = 0;
    for (struct slice rest = slice_of(fields); rest.len; count++) {
        struct slice value = slice_cut(&rest, ','), name = slice_cut(&value, '=');
        list[count] = (nghttp2_nv){(uint8_t *)(uintptr_t)name.ptr, (uint8_t *)(uintptr_t)value.ptr, name.len,
                                   value.len, 0};
    }
    size_t room = nghttp2_hd_deflate_bound(p->deflaters[from], list, count);
    char *bytes = arena_bytes(test_arena(), room);
    ssize_t len = nghttp2_hd_deflate_hd(p->deflaters[from], (uint8_t *)bytes, room, list, count);
    assert_true(len >= 0);
    return slice_at(bytes, (size_t)len);
}

static void headers(struct peers *p, enum side from, uint32_t id, uint8_t flags, const char *fields)
{
    send_bytes(p, from, frame(NGHTTP2_HEADERS, flags | END_HEADERS, id, block(p, from, fields)));
}

static void data(struct peers *p, enum side from, uint32_t id, uint8_t flags, struct slice bytes)
{
    send_bytes(p, from, frame(NGHTTP2_DATA, flags, id, bytes));
}

static void round_trip(struct peers *p, uint32_t id)
{
    headers(p, CLIENT, id, END, POST("/r"));
    headers(p, SERVER, id, 0, OK);
    data(p, SERVER, id, END, S("r"));
}

/* The bytes from `start` to `end` never reach the capture. */
static void send_with_gap(struct peers *p, enum side from, struct slice bytes, size_t start, size_t end)
{
    send_bytes(p, from, slice_head(bytes, start));
    p->talk.next_seq[from] += (uint32_t)slice_between(bytes, start, end).len;
    send_bytes(p, from, slice_from(bytes, end));
}

static struct peers peers_after(const char *script)
{
    struct peers p = {.talk = talk_open(40000, 1), .tap = tap_new()};
    for (enum side side = CLIENT; side <= SERVER; side++)
        assert_int_equal(nghttp2_hd_deflate_new(&p.deflaters[side], 2 * MAX_HPACK_TABLE_BYTES), 0);
    talk_say(&p.talk, script);
    send_bytes(&p, SERVER, frame(NGHTTP2_SETTINGS, 0, 0, S("")));
    send_bytes(&p, CLIENT, S(NGHTTP2_CLIENT_MAGIC));
    return p;
}

static void finish(struct peers *p, const char *expected)
{
    nghttp2_hd_deflate_del(p->deflaters[CLIENT]);
    nghttp2_hd_deflate_del(p->deflaters[SERVER]);
    tap_take(p->tap, &p->talk);
    struct slice transcript = tap_finish(p->tap);
    if (expected)
        assert_text(transcript, expected);
}

TEST(every_kind_of_frame_reads_the_same_however_it_is_cut)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct peers p = peers_after("");
        p.split_seed = seed;
        struct slice head = block(&p, CLIENT, POST("/a?x=1") ",cookie=a=1,empty=,cookie=b=2");
        send_bytes(&p, CLIENT,
                   frame(NGHTTP2_HEADERS, PADDED | NGHTTP2_FLAG_PRIORITY, 1,
                         join(join(S("\2\0\0\0\0\7"), slice_head(head, 9)), S("\0\0"))));
        send_bytes(&p, CLIENT, frame(NGHTTP2_CONTINUATION, 0, 1, slice_from(head, 9)));
        send_bytes(&p, CLIENT, frame(NGHTTP2_CONTINUATION, END_HEADERS, 1, S("")));
        headers(&p, SERVER, 1, 0, ":status=100");
        data(&p, CLIENT, 1, PADDED, S("\3he\0\0\0"));
        send_bytes(&p, SERVER,
                   frame(NGHTTP2_PUSH_PROMISE, END_HEADERS, 1,
                         join(S("\0\0\0\2"), block(&p, SERVER, POST("/pushed") ",sum=7"))));
        headers(&p, SERVER, 2, 0, OK);
        data(&p, SERVER, 2, END, S("push"));
        round_trip(&p, 3);
        send_bytes(&p, CLIENT, frame(0xee, 0xff, 1, S("an extension")));
        data(&p, CLIENT, 1, END, S("llo"));
        headers(&p, SERVER, 1, 0, OK);
        data(&p, SERVER, 1, 0, S("größe 東 🙂"));
        headers(&p, SERVER, 1, END, "sum=7");
        finish(&p, "/r 200 [r]; /a?x=1 [hello] 200 [größe 東 🙂]; ");

        const struct message *request = p.tap->last->request, *response = p.tap->last->response;
        assert_true(request->http2);
        assert_text(request->method, "POST");
        assert_text(request->scheme, "https");
        assert_text(request->host, "shop.test");
        assert_int_equal(request->headers.count, 2);
        assert_text(message_header(request, "cookie"), "a=1; b=2");
        assert_int_equal(response->trailers.count, 1);
        assert_text(response->trailers.items[0].value, "7");
        assert_tally(p.tap, http2_pushes, 1);
        assert_tally(p.tap, http2_stray_bytes, 4);
    }
}

TEST(an_upgraded_request_is_answered_on_the_first_stream)
{
    struct peers p = peers_after("cPOST /u HTTP/1.1\r\nUpgrade: h2c\r\nContent-Length: 1\r\n\r\nu|"
                                 "sHTTP/1.1 101 OK\r\nUpgrade: h2c\r\n\r\n");
    headers(&p, SERVER, 1, END, ":status=204");
    round_trip(&p, 3);
    finish(&p, "/u [u] 204; /r 200 [r]; ");
}

TEST(a_response_of_trailers_only_keeps_them_as_headers)
{
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, END, POST("/g") GRPC);
    headers(&p, SERVER, 1, END, OK GRPC ",grpc-status=5");
    finish(&p, "/g 200; ");
    assert_text(message_header(p.tap->last->response, "grpc-status"), "5");
}

TEST(resets_and_goaway_end_only_their_own_streams)
{
    struct peers p = peers_after("");
    for (uint32_t id = 1; id <= 7; id += 2)
        headers(&p, CLIENT, id, END, POST("/s"));
    headers(&p, SERVER, 1, 0, OK);
    headers(&p, SERVER, 3, 0, OK ",content-length=1");
    for (uint32_t id = 1; id <= 3; id += 2) {
        data(&p, SERVER, id, 0, S("x"));
        send_bytes(&p, CLIENT, frame(NGHTTP2_RST_STREAM, 0, id, S("\0\0\0\10")));
    }
    p.talk.now_ns += 2 * NS_PER_SECOND;
    headers(&p, SERVER, 1, END, "late=still decoded");
    send_bytes(&p, CLIENT, frame(NGHTTP2_GOAWAY, 0, 0, S("\0\0\0\0\0\0\0\0")));
    send_bytes(&p, SERVER, frame(NGHTTP2_GOAWAY, 0, 0, S("\0\0\0\5\0\0\0\0bye")));
    headers(&p, SERVER, 5, END, ":status=201,late=still decoded");
    finish(&p, "/s 200 [x] unfinished; /s 200 [x]; /s refused; /s 201; ");
    assert_tally(p.tap, http2_resets, 3);
    assert_tally(p.tap, requests_unanswered, 1);
}

TEST(only_refused_stream_promises_that_nothing_was_done)
{
    struct peers p = peers_after("");
    p.split_seed = 1;
    headers(&p, CLIENT, 1, END, POST("/a"));
    send_bytes(&p, SERVER, frame(NGHTTP2_RST_STREAM, 0, 1, S("\0\0\0\7")));
    headers(&p, CLIENT, 3, END, POST("/b"));
    send_bytes(&p, SERVER, frame(NGHTTP2_RST_STREAM, 0, 3, S("\0\0\0\2")));
    finish(&p, "/a refused; /b; ");
}

TEST(a_response_that_crossed_the_clients_reset_is_kept)
{
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, END, POST("/s"));
    send_bytes(&p, CLIENT, frame(NGHTTP2_RST_STREAM, 0, 1, S("\0\0\0\10")));
    headers(&p, SERVER, 1, END, OK);
    finish(&p, "/s 200; ");
}

TEST(the_header_table_may_shrink_and_grow_up_to_the_limit)
{
    static const size_t sizes[] = {0, 65536, MAX_HPACK_TABLE_BYTES, MAX_HPACK_TABLE_BYTES + 1};
    struct peers p = peers_after("");
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_int_equal(nghttp2_hd_deflate_change_table_size(p.deflaters[CLIENT], sizes[i]), 0);
        round_trip(&p, 2 * i + 1);
    }
    finish(&p, "/r 200 [r]; /r 200 [r]; /r 200 [r]; loss; ");
    assert_tally(p.tap, http2_heads_lost, 1);
}

TEST(a_gap_within_data_costs_that_body_alone)
{
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, 0, POST("/a"));
    send_with_gap(&p, CLIENT, frame(NGHTTP2_DATA, END, 1, S("0123456789")), 12, 19);
    headers(&p, SERVER, 1, END, OK);
    round_trip(&p, 3);
    finish(&p, "/a gap 200; /r 200 [r]; ");
    assert_tally(p.tap, bodies_with_gap, 1);
}

TEST(a_gap_within_a_head_spoils_later_heads_but_not_open_bodies)
{
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, 0, POST("/a"));
    send_with_gap(&p, CLIENT, frame(NGHTTP2_HEADERS, END | END_HEADERS, 3, block(&p, CLIENT, POST("/b"))), 11,
                  12);
    data(&p, CLIENT, 1, END, S("a"));
    headers(&p, SERVER, 1, END, OK);
    round_trip(&p, 5);
    finish(&p, "loss; /a [a] 200; loss; ");
    assert_tally(p.tap, http2_heads_lost, 2);
    assert_tally(p.tap, responses_unpaired, 1);
}

TEST(a_gap_over_a_frame_header_ends_that_direction)
{
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, END, POST("/a"));
    headers(&p, SERVER, 1, 0, OK);
    send_with_gap(&p, SERVER, frame(NGHTTP2_DATA, 0, 1, S("lost")), 0, SIZE_MAX);
    round_trip(&p, 3);
    finish(&p, "loss; /a 200 gap unfinished; /r; loss; ");
    assert_tally(p.tap, requests_unpaired, 1);
    assert_tally(p.tap, http2_unread, 9 + 2 + 9 + 1);
}

TEST(a_connection_joined_midway_is_a_loss_unless_it_only_pings)
{
    for (int busy = 0; busy <= 1; busy++) {
        struct peers p = peers_after("");
        p.talk.segments.count = 0;
        send_bytes(&p, CLIENT, frame(NGHTTP2_PING, 0, 0, S("12345678")));
        if (busy)
            round_trip(&p, 7);
        finish(&p, busy ? "loss; " : "");
        assert_tally(p.tap, http2_midway, 1);
    }
}

TEST(a_malformed_or_huge_head_costs_its_own_exchange)
{
    static char value[60000];
    memset(value, 'v', sizeof(value) - 1);
    const char *heads[] = {
        POST("/a") ",x=1\r\nadmin: 1", POST("/a b"), POST("/a") ",:path=/b", ":method=GET",
        arena_printf(test_arena(), POST("/a") ",a=%s,b=%s,c=%s,d=%s,e=%s", value, value, value, value, value)
            .ptr};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        struct peers p = peers_after("");
        headers(&p, CLIENT, 1, END, heads[i]);
        round_trip(&p, 3);
        finish(&p, "loss; /r 200 [r]; ");
        assert_tally(p.tap, http2_heads_malformed, 1);
    }
}

TEST(a_tunnel_and_an_unknown_coding_are_withheld)
{
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, 0, ":method=CONNECT,:authority=b.test:443");
    data(&p, CLIENT, 1, END, S("raw"));
    headers(&p, SERVER, 1, END, OK);
    headers(&p, CLIENT, 3, END, POST("/z"));
    headers(&p, SERVER, 3, 0, OK ",content-encoding=unheard-of");
    data(&p, SERVER, 3, END, S("raw"));
    finish(&p, "b.test:443 uninspectable 200 uninspectable; /z 200 undecodable; ");
    assert_tally(p.tap, http2_tunnels, 1);
}

TEST(grpc_messages_are_cued_by_the_other_side)
{
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, 0, POST("/chat") GRPC);
    headers(&p, SERVER, 1, 0, OK GRPC);
    data(&p, CLIENT, 1, 0, S("\0\0\0\0\1a\0\0\0\0\0\0\0"));
    p.talk.now_ns += 100 * NS_PER_MS;
    data(&p, SERVER, 1, 0, S("\0\0\0\0\1x"));
    data(&p, CLIENT, 1, END, S("\0\0\1c"));
    data(&p, SERVER, 1, 0, S("\0\0\0\0\1y"));
    headers(&p, SERVER, 1, END, "grpc-status=0");
    finish(&p, NULL);
    const struct message *request = p.tap->last->request, *response = p.tap->last->response;
    assert_slice(response->body, S("\0\0\0\0\1x\0\0\0\0\1y"));
    assert_int_equal(request->cues.count, 3);
    assert_int_equal(request->cues.items[2].after, 1);
    assert_int_equal(response->cues.count, 2);
    assert_memory_equal(response->cues.items, ((struct cue[]){{102 * NS_PER_MS, 2}, {0, 3}}),
                        2 * sizeof(struct cue));
}

TEST(a_stream_past_the_size_limit_is_flagged)
{
    static const char megabyte[1024 * 1024];
    struct peers p = peers_after("");
    headers(&p, CLIENT, 1, END, POST("/e"));
    headers(&p, SERVER, 1, 0, OK ",content-type=text/event-stream");
    data(&p, SERVER, 1, 0, S("data: 1\n\n"));
    struct slice more = frame(NGHTTP2_DATA, 0, 1, slice_at(megabyte, sizeof(megabyte)));
    for (size_t sent = 0; sent < MAX_BODY_BYTES; sent += sizeof(megabyte))
        send_bytes(&p, SERVER, more);
    finish(&p, "/e 200 too-large unfinished; ");
    assert_tally(p.tap, bodies_too_large, 1);
}

TEST(the_oldest_of_too_many_open_streams_is_shed)
{
    struct peers p = peers_after("");
    for (uint32_t i = 0; i < 4098; i++)
        headers(&p, CLIENT, 2 * i + 1, END, POST("/s"));
    tap_take(p.tap, &p.talk);
    assert_int_equal(p.tap->open_exchanges, 4096);
    finish(&p, NULL);
    assert_tally(p.tap, http2_streams_shed, 2);
}

TEST(an_idle_connection_keeps_its_header_tables)
{
    struct peers p = peers_after("");
    round_trip(&p, 1);
    p.talk.now_ns += 4 * TCP_IDLE_NS;
    round_trip(&p, 3);
    finish(&p, "/r 200 [r]; /r 200 [r]; ");
}

TEST(a_connection_that_never_closes_holds_no_more_as_it_goes)
{
    enum { EXCHANGES = 200000 };
    struct peers p = peers_after("");
    tcp_free(p.tap->tcp);
    p.tap->tcp = tcp_new(&p.tap->output, (struct tcp_limits){.connections = 1, .held_bytes = 64 * 1024});
    for (uint32_t i = 0; i < EXCHANGES; i++) {
        round_trip(&p, 2 * i + 1);
        tap_take(p.tap, &p.talk);
    }
    assert_tally(p.tap, exchanges, EXCHANGES);
    assert_tally(p.tap, connections_shed, 0);
    finish(&p, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_frame_reads_the_same_however_it_is_cut),
        cmocka_unit_test(an_upgraded_request_is_answered_on_the_first_stream),
        cmocka_unit_test(a_response_of_trailers_only_keeps_them_as_headers),
        cmocka_unit_test(resets_and_goaway_end_only_their_own_streams),
        cmocka_unit_test(only_refused_stream_promises_that_nothing_was_done),
        cmocka_unit_test(a_response_that_crossed_the_clients_reset_is_kept),
        cmocka_unit_test(the_header_table_may_shrink_and_grow_up_to_the_limit),
        cmocka_unit_test(a_gap_within_data_costs_that_body_alone),
        cmocka_unit_test(a_gap_within_a_head_spoils_later_heads_but_not_open_bodies),
        cmocka_unit_test(a_gap_over_a_frame_header_ends_that_direction),
        cmocka_unit_test(a_connection_joined_midway_is_a_loss_unless_it_only_pings),
        cmocka_unit_test(a_malformed_or_huge_head_costs_its_own_exchange),
        cmocka_unit_test(a_tunnel_and_an_unknown_coding_are_withheld),
        cmocka_unit_test(grpc_messages_are_cued_by_the_other_side),
        cmocka_unit_test(a_stream_past_the_size_limit_is_flagged),
        cmocka_unit_test(the_oldest_of_too_many_open_streams_is_shed),
        cmocka_unit_test(an_idle_connection_keeps_its_header_tables),
        cmocka_unit_test(a_connection_that_never_closes_holds_no_more_as_it_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
