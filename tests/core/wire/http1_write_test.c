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
    assert_text(written("GET http://a.test/", m), "HTTP/1.1 204 No Content\r\n\r\n");
}

TEST(only_a_stream_is_written_in_parts)
{
    struct message *m = test_response(test_arena(), 200, "data: a\n\n");
    const struct message *request = test_request(test_arena(), "GET http://a.test/", "");
    AUTO_BUFFER struct buffer out = {0};
    assert_false(http1_write_stream_head(&out, request, m));
    message_add_header(test_arena(), m, S("content-type"), S("text/event-stream"));
    assert_true(http1_write_stream_head(&out, request, m));
    http1_write_chunk(&out, m->body);
    http1_write_last_chunk(&out, m);
    assert_true(slice_ends_with(buffer_slice(&out), S("chunked\r\n\r\n9\r\ndata: a\n\n\r\n0\r\n\r\n")));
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
        cmocka_unit_test(only_a_stream_is_written_in_parts),
        cmocka_unit_test(recorded_text_cannot_add_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
