/* A request for a page gets one well-framed answer that echoes nothing, wherever its bytes were split. */
#include "core/net/pages.h"
#include "tests/support/fuzz.h"

#define PAGE "a page\n"

static int write_page(struct slice path, struct buffer *body)
{
    buffer_add(body, S(PAGE));
    return slice_equal(path, S("/metrics")) ? 200 : 404;
}

/* Leaves `response` empty while the request is unfinished. */
static void ask(struct slice input, size_t step, struct buffer *response)
{
    AUTO_BUFFER struct buffer request = {0};
    for (size_t at = 0; at < input.len && !response->len; at += step) {
        if (pages_gather(&request, slice_head(slice_from(input, at), step)))
            pages_answer(buffer_slice(&request), write_page, response);
        assert(request.len <= PAGES_MAX_REQUEST_BYTES + 1);
    }
}

static void check_answer(struct slice input, struct slice response)
{
    size_t head_end = slice_find(response, S("\r\n\r\n"));
    assert(head_end != NOT_FOUND && slice_starts_with(response, S("HTTP/1.1 ")));
    struct slice status = slice_head(slice_from(response, strlen("HTTP/1.1 ")), 3);
    bool is_get = slice_starts_with(input, S("GET ")), is_served = slice_is_one_of(status, "200 404");
    assert(is_served ? is_get || slice_starts_with(input, S("HEAD "))
                     : slice_is_one_of(status, "400 405 431"));
    assert(slice_contains(response, is_served ? S("content-length: 7\r\n") : S("content-length: 0\r\n")));
    assert(slice_equal(slice_from(response, head_end + 4), is_served && is_get ? S(PAGE) : S("")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = slice_at(data, size);
    AUTO_BUFFER struct buffer whole = {0}, split = {0};
    ask(input, size, &whole);
    ask(input, 1 + size / 64, &split);
    assert(slice_equal(buffer_slice(&whole), buffer_slice(&split)));
    assert(whole.len || size <= PAGES_MAX_REQUEST_BYTES);
    if (whole.len)
        check_answer(input, buffer_slice(&whole));
    return 0;
}
