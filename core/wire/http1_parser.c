/*
 * Reads fields and framing with llhttp. It is reset each time, so its errors never stick and its opinions on
 * upgrades and keep-alive never apply.
 */
#include "core/wire/http1_reader.h"

#include <assert.h>

static int on_field_bytes(llhttp_t *parser, const char *at, size_t len)
{
    struct http1_reader *r = parser->data;
    buffer_add(&r->field, slice_at(at, len));
    return HPE_OK;
}

static struct slice take_field(struct http1_reader *r)
{
    struct slice text = arena_copy(&r->arena, slice_trim(buffer_slice(&r->field)));
    r->field.len = 0;
    return text;
}

static int on_name_complete(llhttp_t *parser)
{
    struct http1_reader *r = parser->data;
    r->field_name = take_field(r);
    return HPE_OK;
}

static int on_value_complete(llhttp_t *parser)
{
    struct http1_reader *r = parser->data;
    header_list *fields = r->phase == IN_HEAD ? &r->message->headers : &r->message->trailers;
    struct header field = {r->field_name, take_field(r)};
    *list_push(&r->arena, fields) = field;
    return HPE_OK;
}

static int on_headers_complete(llhttp_t *parser)
{
    enum { READ_BODY, SKIP_BODY };
    uint64_t stated_len = parser->flags & F_CONTENT_LENGTH ? parser->content_length : 0;
    return reader_begin_body(parser->data, stated_len, llhttp_message_needs_eof(parser)) ? READ_BODY
                                                                                         : SKIP_BODY;
}

static int on_chunk_header(llhttp_t *parser)
{
    struct http1_reader *r = parser->data;
    r->span_left = parser->content_length;
    if (!r->span_left)
        r->phase = IN_TRAILERS;
    return HPE_OK;
}

static int on_chunk_complete(llhttp_t *parser)
{
    struct http1_reader *r = parser->data;
    r->plain = r->phase == IN_BODY;
    return HPE_OK;
}

static int on_body(llhttp_t *parser, const char *at, size_t len)
{
    struct http1_reader *r = parser->data;
    reader_add_piece(r, slice_at(at, len), r->span_left);
    if (!r->until_close)
        r->span_left -= len;
    return HPE_OK;
}

static int on_message_complete(llhttp_t *parser)
{
    struct http1_reader *r = parser->data;
    r->phase = COMPLETE;
    return HPE_PAUSED;
}

static const llhttp_settings_t settings = {
    .on_header_field = on_field_bytes,
    .on_header_field_complete = on_name_complete,
    .on_header_value = on_field_bytes,
    .on_header_value_complete = on_value_complete,
    .on_headers_complete = on_headers_complete,
    .on_chunk_header = on_chunk_header,
    .on_chunk_complete = on_chunk_complete,
    .on_body = on_body,
    .on_message_complete = on_message_complete,
};

static void show_parser(struct http1_reader *r, struct slice text)
{
    llhttp_errno_t status = llhttp_execute(&r->parser, text.ptr, text.len);
    assert(status == HPE_OK);
}

void parser_start(struct http1_reader *r)
{
    bool request = r->direction == HTTP1_REQUESTS;
    llhttp_init(&r->parser, request ? HTTP_REQUEST : HTTP_RESPONSE, &r->hooks);
    r->parser.data = r;
    r->hooks = (llhttp_settings_t){0};
    show_parser(r, request ? S("POST / HTTP/1.1\r\n") : S("HTTP/1.1 200 OK\r\n"));
    if (r->phase == IN_BODY)
        show_parser(r, S("Transfer-Encoding: chunked\r\n\r\n"));
    r->hooks = settings;
    r->last_byte = '\n';
    r->plain = false;
}

static size_t parse(struct http1_reader *r, struct slice bytes, int64_t now_ns)
{
    enum phase before = r->phase;
    r->now_ns = now_ns;
    llhttp_errno_t status = llhttp_execute(&r->parser, bytes.ptr, bytes.len);
    size_t used = status == HPE_OK ? bytes.len : (size_t)(llhttp_get_error_pos(&r->parser) - bytes.ptr);
    r->section_bytes += used;
    if (r->phase == IN_TRAILERS && before == IN_BODY)
        r->section_bytes = 0;
    if (r->phase == COMPLETE) {
        reader_end_message(r, true, now_ns);
    } else if (status != HPE_OK) {
        reader_break_off(r, now_ns);
    }
    return used;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/*
 * Gives llhttp at most one line, mending two faults that clients and servers accept and it does not: a bare
 * line feed (RFC 9112, 2.2), and blanks after a chunk's size. Neither can change where a message ends.
 */
static size_t parse_line(struct http1_reader *r, struct slice bytes, int64_t now_ns)
{
    bool in_framing = r->phase == IN_BODY;
    char first = bytes.ptr[0], last = r->last_byte;
    if (in_framing && is_blank(first)) {
        r->last_byte = first;
        return 1;
    }
    bool bare_line_feed = first == '\n' && last != '\r';
    bool blank_matters = in_framing && is_blank(last) && !is_space(first) && first != ';';
    if (bare_line_feed || blank_matters) {
        r->last_byte = bare_line_feed ? '\r' : '\0';
        if (llhttp_execute(&r->parser, bare_line_feed ? "\r" : " ", 1) != HPE_OK)
            reader_break_off(r, now_ns);
        return 0;
    }
    size_t len = slice_find_byte(bytes, '\n');
    len = len == NOT_FOUND ? bytes.len : len == 0 || bytes.ptr[len - 1] == '\r' ? len + 1 : len;
    r->last_byte = bytes.ptr[len - 1];
    return parse(r, slice_head(bytes, len), now_ns);
}

/* A chunk's framing up to its first blank or line feed. */
static struct slice head_of_framing(struct slice bytes)
{
    size_t len = 1;
    while (len < bytes.len && bytes.ptr[len - 1] != '\n' && !is_blank(bytes.ptr[len - 1]) &&
           !is_blank(bytes.ptr[len]))
        len++;
    return slice_head(bytes, len);
}

size_t parser_take(struct http1_reader *r, struct slice bytes, int64_t now_ns)
{
    if (r->phase == IN_BODY && r->until_close)
        return parse(r, bytes, now_ns);
    if (r->phase == IN_BODY && r->span_left)
        return parse(r, slice_head(bytes, r->span_left), now_ns);
    if (r->phase == IN_BODY)
        return parse_line(r, head_of_framing(bytes), now_ns);
    if (r->section_bytes < MAX_HEAD_BYTES)
        return parse_line(r, slice_head(bytes, MAX_HEAD_BYTES - r->section_bytes), now_ns);
    reader_break_off(r, now_ns);
    return 0;
}
