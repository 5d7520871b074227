#include "core/wire/http1_write.h"
#include "tests/support/support.h"

static struct slice written(const char *line, const struct message *response)
{
    AUTO_BUFFER struct buffer out = {0};
    http1_write_response(&out, test_request(test_arena(), line, ""), response);
    return buffer_move(&out, test_arena());
}

TEST(coding_and_length_describe_the_bytes_sent)
{
    struct message *m = test_response(test_arena(), 200, "plain");
    message_add_header(test_arena(), m, S("Content-Encoding"), S("gzip"));
    message_add_header(test_arena(), m, S("Content-Length"), S("99"));
    assert_text(written("GET http://a.test/", m), "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nplain");
    assert_text(written("HEAD http://a.test/", m), "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n");
    m->status = 204;
    assert_text(written("GET http://a.test/", m), "HTTP/1.1 204 OK\r\n\r\n");
}

TEST(each_event_is_a_chunk)
{
    struct message *m = test_response(test_arena(), 200, "data: a\n\ndata: bc\n\n");
    message_add_header(test_arena(), m, S("content-type"), S("text/event-stream"));
    assert_true(slice_ends_with(written("GET http://a.test/", m),
                                S("\r\n\r\n9\r\ndata: a\n\n\r\na\r\ndata: bc\n\n\r\n0\r\n\r\n")));
    m->unfinished = true;
    assert_true(slice_ends_with(written("GET http://a.test/", m), S("data: bc\n\n\r\n")));
}

TEST(recorded_text_cannot_add_a_line)
{
    struct message *m = test_request(test_arena(), "POST http://a.test/x y\r\nz", "");
    message_add_header(test_arena(), m, S("x-note"), S("a\r\nx-admin: 1"));
    message_add_header(test_arena(), m, S("x-kept"), S("a b"));
    AUTO_BUFFER struct buffer out = {0};
    http1_write_request(&out, m);
    assert_text(buffer_slice(&out),
                "POST /x%20y%0D%0Az HTTP/1.1\r\nhost: a.test\r\nx-kept: a b\r\ncontent-length: 0\r\n\r\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coding_and_length_describe_the_bytes_sent),
        cmocka_unit_test(each_event_is_a_chunk),
        cmocka_unit_test(recorded_text_cannot_add_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
