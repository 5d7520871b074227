#include "core/wire/http1.h"
#include "tests/support/support.h"

/* In a script, "<N>" stands for N lost bytes. */
struct example {
    const char *script, *expected;
};

struct transcript {
    struct buffer text;
    size_t skipped;
    struct message *last;
};

static void flush_skipped(struct transcript *t)
{
    if (t->skipped)
        buffer_printf(&t->text, "skipped %zu; ", t->skipped);
    t->skipped = 0;
}

static enum http1_sequel on_head(void *user, struct message *m)
{
    flush_skipped(user);
    return m->status == 101                  ? HTTP1_SWITCHED
           : message_header(m, "x-head").ptr ? HTTP1_NO_BODY
                                             : HTTP1_AS_FRAMED;
}

static void on_message(void *user, struct message *m, struct arena *arena)
{
    struct transcript *t = user;
    if (m->status)
        buffer_printf(&t->text, "%d", m->status);
    else
        buffer_printf(&t->text, "%.*s %.*s://%.*s%.*s", FMT(m->method), FMT(m->scheme), FMT(m->host),
                      FMT(m->target));
    if (m->body.len)
        buffer_printf(&t->text, " [%.*s]", FMT(slice_head(m->body, 64)));
    EACH (trailer, m->trailers)
        buffer_printf(&t->text, " %.*s=%.*s", FMT(trailer->name), FMT(trailer->value));
    if (m->omitted.len)
        buffer_printf(&t->text, " omitted:%.*s", FMT(m->omitted));
    buffer_printf(&t->text, "%s; ", m->unfinished ? " unfinished" : "");
    arena_absorb(test_arena(), arena);
    t->last = m;
}

static void on_skipped(void *user, size_t len)
{
    ((struct transcript *)user)->skipped += len;
}

static const struct http1_events events = {on_head, on_message, on_skipped};

static struct slice finish(struct http1_reader *reader, struct transcript *t, bool orderly)
{
    http1_end(reader, orderly, 99);
    http1_reader_free(reader);
    flush_skipped(t);
    struct slice text = buffer_move(&t->text, test_arena());
    buffer_free(&t->text);
    return text;
}

static struct slice play(enum http1_direction direction, struct slice script, size_t step)
{
    struct transcript t = {0};
    struct http1_reader *reader = http1_reader_new(direction, &events, &t);
    while (script.len) {
        for (struct slice bytes = slice_cut(&script, '<'); bytes.len; bytes = slice_from(bytes, step))
            http1_feed(reader, slice_head(bytes, step), 1);
        uint64_t lost;
        if (slice_to_u64(slice_cut(&script, '>'), &lost))
            http1_gap(reader, lost, 1);
    }
    return finish(reader, &t, true);
}

static void check(enum http1_direction direction, const struct example *examples, size_t count)
{
    static const size_t steps[] = {SIZE_MAX, 1, 2, 3, 7, 19};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < COUNT_OF(steps); j++)
            assert_text(play(direction, slice_of(examples[i].script), steps[j]), examples[i].expected);
}

#define GET "GET /next HTTP/1.1\r\nHost: a.test\r\n\r\n"
#define GOT "GET http://a.test/next; "
#define POST "POST / HTTP/1.1\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define NEXT "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n"

TEST(requests_are_framed_as_their_heads_say)
{
    static const struct example examples[] = {
        {GET GET, GOT GOT},
        {POST "Content-Length: 2\r\n\r\nhi\r\n" GET, "POST http:/// [hi]; " GOT},
        {POST CHUNKED "2;x=1\r\nhi\r\n1\r\n!\r\n0\r\nSum: 3\r\n\r\n" GET, "POST http:/// [hi!] Sum=3; " GOT},
        {"QUERY /q HTTP/1.1\r\nContent-Length: 1\r\n\r\n?" GET, "QUERY http:///q [?]; " GOT},
        {"FORGET /größe HTTP/1.0\r\n\r\n" GET, "FORGET http:///größe; " GOT},
        {"GET HTTPS://u:p@b.test:8443?x HTTP/1.1\r\nHost: a.test\r\n\r\n", "GET https://b.test:8443/?x; "},
        {"GET /?u=http://b.test/ HTTP/1.1\r\nHost: a.test \r\n\r\n", "GET http://a.test/?u=http://b.test/; "},
        {"CONNECT b.test:443 HTTP/1.1\r\n\r\n" GET, "CONNECT http://b.test:443b.test:443; " GOT},
        {POST "Connection: Upgrade\r\nUpgrade: h2c\r\n\r\n" GET, "POST http:///; " GOT},
        {POST "Connection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 1\r\n\r\nx" GET,
         "POST http:/// [x]; " GOT},
        {POST "Connection: close\r\n\r\n" GET, "POST http:///; " GOT},
        {POST "Content-Length: 5\r\n\r\nhi", "POST http:/// [hi] unfinished; "},
    };
    check(HTTP1_REQUESTS, examples, COUNT_OF(examples));
}

TEST(responses_are_framed_by_status_and_request)
{
    static const struct example examples[] = {
        {"HTTP/1.1 100 \r\n\r\nHTTP/1.1 103\r\n\r\n" NEXT, "100; 103; 202; "},
        {"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n" NEXT, "304; 202; "},
        {"HTTP/1.1 204 No Content\r\n" CHUNKED NEXT, "204; 202; "},
        {OK "X-Head: 1\r\nContent-Length: 9\r\n\r\n" NEXT, "200; 202; "},
        {"HTTP/1.0 200 OK\r\n\r\nuntil the close", "200 [until the close]; "},
        {"HTTP/1.1 101 Switching Protocols\r\n\r\n" NEXT, "101; "},
        {"HTTP/1.1 200 OK\nEmpty:\nContent-Length: 2\n\n\n\n" NEXT, "200 [\n\n]; 202; "},
        {OK CHUNKED "2  \r\nhi\n1 ;a=\"b c\"\n \r\n0\t\r\nSum: 3\n\n" NEXT, "200 [hi ] Sum=3; 202; "},
        {OK CHUNKED "1 2\r\n" NEXT, "200 unfinished; skipped 3; 202; "},
        {OK CHUNKED "2\r\nhi\r\n", "200 [hi] unfinished; "},
        {OK "Content-Encoding: rot13\r\nContent-Length: 2\r\n\r\nuv" NEXT, "200 omitted:undecodable; 202; "},
    };
    check(HTTP1_RESPONSES, examples, COUNT_OF(examples));
}

TEST(a_gap_costs_only_the_message_it_falls_in)
{
    static const struct example requests[] = {
        {POST "Content-Length: 9\r\n\r\nab<5>cd" GET, "POST http:/// omitted:gap; " GOT},
        {POST "Content-Length: 9\r\n\r\nab<7>" GET, "POST http:/// omitted:gap; " GOT},
        {POST "Content-Length: 9\r\n\r\nab<8>" GET, "POST http:/// omitted:gap unfinished; " GOT},
        {POST CHUNKED "5\r\na<4>\r\n0\r\n\r\n" GET, "POST http:/// omitted:gap; " GOT},
        {POST CHUNKED "1\r\na<9>\r\n0\r\n\r\n" GET, "POST http:/// omitted:gap unfinished; skipped 7; " GOT},
        {POST "Con<30>{\"A\":1}" GET, "skipped 27; " GOT},
        {"<30>IN CAPITALS" GET, "skipped 11; " GOT},
    };
    static const struct example responses[] = {
        {OK "\r\nab<1000>" NEXT, "200 omitted:gap; "},
        {"<9>Said HTTP/1.1 500 twice" NEXT, "skipped 23; 202; "},
    };
    check(HTTP1_REQUESTS, requests, COUNT_OF(requests));
    check(HTTP1_RESPONSES, responses, COUNT_OF(responses));
}

TEST(what_is_not_http_is_skipped_up_to_the_next_head)
{
    static const struct example examples[] = {
        {"\x16\x03\x01" GET, "skipped 3; " GOT},
        {"GET / RTSP/1.0\r\n" GET, "skipped 16; " GOT},
        {POST "Content-Length: 1\r\n" CHUNKED GET, "skipped 66; " GOT},
        {POST "Content-Length: x\r\n\r\n" GET, "skipped 38; " GOT},
        {POST "A: b\r\n\rX" GET, "skipped 25; " GOT},
        {POST CHUNKED "1\r\nazz\r\n" GET, "POST http:/// [a] unfinished; skipped 4; " GOT},
    };
    check(HTTP1_REQUESTS, examples, COUNT_OF(examples));
}

static void add_any(struct buffer *out, uint64_t *seed, const char *const *choices, size_t count)
{
    buffer_add(out, slice_of(choices[test_random(seed, count)]));
}

/* What comes byte by byte is never plain, so llhttp reads all of it. */
TEST(plain_messages_are_read_as_llhttp_reads_them)
{
    static const char *const fields[] = {
        "Host: a.test\r\n",
        "Host:b.test\r\n",
        "Host:   c d\r\n",
        "Host:\r\n",
        "Host: \xc3\xa9\r\n",
        "Content-Length: 0\r\n",
        "content-length: 5\r\n",
        "CONTENT-LENGTH:012\r\n",
        "Content-Length: 5 5\r\n",
        "Content-Length-2: 5\r\n",
        "Transfer-Encoding: chunked\r\n",
        "transfer-encoding: chunked\r\n",
        "Transfer-Encoding: gzip\r\n",
        "Connection: close\r\n",
        "Connection: upgrade\r\nUpgrade: x\r\n",
        "X-Head: 1\r\n",
        "Content-Encoding: gzip\r\n",
    };
    static const char *const chunks[] = {"5\r\nhello\r\n",
                                         "0A\r\n0123456789\r\n",
                                         "1;x=y\r\na\r\n",
                                         "2\r\n\r\n\r\n",
                                         "0\r\n\r\n",
                                         "0\r\nSum: 1\r\n\r\n",
                                         "<3>"};
    uint64_t seed = 9;
    for (int round = 0; round < 6000; round++) {
        enum http1_direction direction = round % 2 ? HTTP1_REQUESTS : HTTP1_RESPONSES;
        AUTO_BUFFER struct buffer script = {0};
        buffer_add(&script, direction == HTTP1_REQUESTS ? S(POST) : S(OK));
        for (size_t left = test_random(&seed, 4); left; left--)
            add_any(&script, &seed, fields, COUNT_OF(fields));
        buffer_add(&script, S("\r\n"));
        for (size_t left = test_random(&seed, 5); left; left--)
            add_any(&script, &seed, chunks, COUNT_OF(chunks));
        if (test_random(&seed, 2))
            script.ptr[test_random(&seed, script.len)] = " \t\r\n:\x7f\x01\xe9@`/0"[test_random(&seed, 12)];
        buffer_add(&script, direction == HTTP1_REQUESTS ? S(GET) : S(NEXT));
        struct slice expected = play(direction, buffer_slice(&script), 1);
        assert_slice(play(direction, buffer_slice(&script), SIZE_MAX), expected);
        assert_slice(play(direction, buffer_slice(&script), 2 + test_random(&seed, 60)), expected);
    }
}

TEST(text_is_the_same_for_every_cut)
{
    struct slice sent = S(OK CHUNKED "9\r\ndata: gr\xc3\r\nf\r\n\xb6ße 東 🙂\n\n\r\n0\r\n\r\n");
    for (size_t cut = 0; cut <= sent.len; cut++) {
        struct transcript t = {0};
        struct http1_reader *reader = http1_reader_new(HTTP1_RESPONSES, &events, &t);
        http1_feed(reader, slice_head(sent, cut), 1);
        http1_feed(reader, slice_from(sent, cut), 2);
        assert_text(finish(reader, &t, true), "200 [data: größe 東 🙂\n\n]; ");
        assert_int_equal(t.last->started_ns, cut ? 1 : 2);
        assert_int_equal(t.last->ended_ns, cut == sent.len ? 1 : 2);
    }
}

TEST(fields_keep_their_order_case_and_emptiness)
{
    struct transcript t = {0};
    struct http1_reader *reader = http1_reader_new(HTTP1_REQUESTS, &events, &t);
    http1_feed(reader, S(POST "Empty:\r\nx-A:  1 \r\nx-A: 2\r\n\r\n"), 1);
    finish(reader, &t, true);
    AUTO_BUFFER struct buffer fields = {0};
    EACH (header, t.last->headers)
        buffer_printf(&fields, "%.*s=%.*s,", FMT(header->name), FMT(header->value));
    assert_text(buffer_slice(&fields), "Empty=,x-A=1,x-A=2,");
}

TEST(a_reset_leaves_a_body_without_length_unfinished)
{
    struct transcript t = {0};
    struct http1_reader *reader = http1_reader_new(HTTP1_RESPONSES, &events, &t);
    http1_feed(reader, S(OK "\r\nso far"), 1);
    assert_text(finish(reader, &t, false), "200 [so far] unfinished; ");
}

TEST(bytes_after_a_switch_are_left_to_the_caller)
{
    struct transcript t = {0};
    struct http1_reader *reader = http1_reader_new(HTTP1_RESPONSES, &events, &t);
    struct slice sent = S("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nframe");
    assert_text(slice_from(sent, http1_feed(reader, sent, 1)), "frame");
    assert_text(finish(reader, &t, true), "101; ");
}

static struct slice play_flood(const char *before, size_t mebibytes, const char *after)
{
    enum { MEBIBYTE = 1024 * 1024 };
    AUTO_FREE char *filler = memset(must_alloc(MEBIBYTE), 'A', MEBIBYTE);
    struct transcript t = {0};
    struct http1_reader *reader = http1_reader_new(HTTP1_REQUESTS, &events, &t);
    http1_feed(reader, slice_of(before), 1);
    for (size_t i = 0; i < mebibytes; i++)
        http1_feed(reader, slice_at(filler, MEBIBYTE), 1);
    assert_true(http1_held_bytes(reader) < MEBIBYTE);
    http1_feed(reader, slice_of(after), 1);
    return finish(reader, &t, true);
}

TEST(input_past_a_limit_is_not_held)
{
    assert_text(play_flood("", 2, GET), "skipped 2097152; " GOT);
    assert_text(play_flood(POST "X: ", 2, "\r\n\r\n" GET), "skipped 2097176; " GOT);
    assert_text(play_flood(POST CHUNKED "0\r\nX: ", 1, GET),
                "POST http:/// unfinished; skipped 786435; " GOT);
    assert_text(play_flood(POST "Content-Length: 68157440\r\n\r\n", 65, GET),
                "POST http:/// omitted:too-large; " GOT);
    assert_text(play_flood(POST CHUNKED "4100000\r\n", 65, "\r\n0\r\n\r\n" GET),
                "POST http:/// omitted:too-large; " GOT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_are_framed_as_their_heads_say),
        cmocka_unit_test(responses_are_framed_by_status_and_request),
        cmocka_unit_test(a_gap_costs_only_the_message_it_falls_in),
        cmocka_unit_test(what_is_not_http_is_skipped_up_to_the_next_head),
        cmocka_unit_test(plain_messages_are_read_as_llhttp_reads_them),
        cmocka_unit_test(text_is_the_same_for_every_cut),
        cmocka_unit_test(fields_keep_their_order_case_and_emptiness),
        cmocka_unit_test(a_reset_leaves_a_body_without_length_unfinished),
        cmocka_unit_test(bytes_after_a_switch_are_left_to_the_caller),
        cmocka_unit_test(input_past_a_limit_is_not_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
