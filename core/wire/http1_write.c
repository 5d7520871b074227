#include "core/wire/http1_write.h"

#include "core/wire/sse.h"
#include "core/wire/websocket.h"

#define CHUNKED "transfer-encoding: chunked\r\n\r\n"
#define UPGRADE "connection: Upgrade\r\nupgrade: websocket\r\n"

static bool is_visible(char c)
{
    return (uint8_t)c > ' ' && c != 0x7F;
}

bool header_is_sendable(const struct header *header)
{
    for (size_t i = 0; i < header->name.len; i++)
        if (!is_visible(header->name.ptr[i]) || header->name.ptr[i] == ':')
            return false;
    for (size_t i = 0; i < header->value.len; i++)
        if (!is_visible(header->value.ptr[i]) && header->value.ptr[i] != ' ' && header->value.ptr[i] != '\t')
            return false;
    return header->name.len && !header_is_transport(header->name) &&
           !slice_is_one_of(header->name, "sec-websocket-accept sec-websocket-extensions sec-websocket-key");
}

/* A fixture can be edited by hand, so nothing from one may add a line or a field to the head. */
static void write_word(struct buffer *out, struct slice word)
{
    for (size_t i = 0; i < word.len; i++) {
        if (is_visible(word.ptr[i]))
            buffer_add_byte(out, word.ptr[i]);
        else
            buffer_printf(out, "%%%02X", (uint8_t)word.ptr[i]);
    }
}

static void write_headers(struct buffer *out, header_list headers)
{
    EACH (header, headers) {
        if (!header_is_sendable(header))
            continue;
        buffer_add(out, header->name);
        buffer_add(out, S(": "));
        buffer_add(out, header->value);
        buffer_add(out, S("\r\n"));
    }
}

static void write_sized_body(struct buffer *out, struct slice body)
{
    buffer_add(out, S("content-length: "));
    buffer_add_number(out, (int64_t)body.len);
    buffer_add(out, S("\r\n\r\n"));
    buffer_add(out, body);
}

void http1_write_chunk(struct buffer *out, struct slice bytes)
{
    if (bytes.len == 0)
        return;
    for (int shift = (63 - __builtin_clzll(bytes.len)) / 4 * 4; shift >= 0; shift -= 4)
        buffer_add_byte(out, "0123456789abcdef"[bytes.len >> shift & 15]);
    buffer_add(out, S("\r\n"));
    buffer_add(out, bytes);
    buffer_add(out, S("\r\n"));
}

void http1_write_last_chunk(struct buffer *out, const struct message *m)
{
    buffer_add(out, S("0\r\n"));
    write_headers(out, m->trailers);
    buffer_add(out, S("\r\n"));
}

static void write_chunked_body(struct buffer *out, const struct message *m)
{
    buffer_add(out, S(CHUNKED));
    http1_write_chunk(out, m->body);
    http1_write_last_chunk(out, m);
}

void http1_write_request(struct buffer *out, const struct message *request)
{
    write_word(out, request->method);
    buffer_add_byte(out, ' ');
    write_word(out, request->target.len ? request->target : S("/"));
    buffer_add(out, S(" HTTP/1.1\r\nhost: "));
    write_word(out, request->host.len ? request->host : S("localhost"));
    buffer_add(out, S("\r\n"));
    write_headers(out, request->headers);
    if (message_is_websocket(request) && !message_header(request, "sec-websocket-version").ptr)
        buffer_add(out, S("sec-websocket-version: 13\r\n"));
    /* The key only guards against caches, and there is none on the way. */
    if (message_is_websocket(request))
        buffer_add(out, S(UPGRADE "sec-websocket-key: dW5kZXJzdHVkeSBkcml2ZQ==\r\n\r\n"));
    else if (request->trailers.count)
        write_chunked_body(out, request);
    else if (request->body.len || !slice_is_one_of(request->method, "GET HEAD OPTIONS DELETE"))
        write_sized_body(out, request->body);
    else
        buffer_add(out, S("\r\n"));
}

static const char *reason_phrase(int status)
{
    /* Clients put the phrase in the errors that an agent's model reads. */
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {{201, "Created"},
                   {202, "Accepted"},
                   {204, "No Content"},
                   {304, "Not Modified"},
                   {400, "Bad Request"},
                   {401, "Unauthorized"},
                   {402, "Payment Required"},
                   {403, "Forbidden"},
                   {404, "Not Found"},
                   {405, "Method Not Allowed"},
                   {409, "Conflict"},
                   {412, "Precondition Failed"},
                   {415, "Unsupported Media Type"},
                   {422, "Unprocessable Content"},
                   {429, "Too Many Requests"},
                   {500, "Internal Server Error"},
                   {502, "Bad Gateway"},
                   {503, "Service Unavailable"},
                   {504, "Gateway Timeout"}};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    static const char *const classes[] = {"Informational", "OK", "Redirection", "Client Error",
                                          "Server Error"};
    return status >= 100 && status < 600 ? classes[status / 100 - 1] : "Unknown";
}

static void write_status_and_headers(struct buffer *out, const struct message *response)
{
    buffer_add(out, S("HTTP/1.1 "));
    buffer_add_number(out, response->status);
    buffer_add_byte(out, ' ');
    buffer_add(out, slice_of(reason_phrase(response->status)));
    buffer_add(out, S("\r\n"));
    write_headers(out, response->headers);
}

static bool forbids_body(int status)
{
    return status < 200 || status == 204 || status == 304;
}

bool http1_write_stream_head(struct buffer *out, const struct message *request,
                             const struct message *response)
{
    if (forbids_body(response->status) || slice_equal(request->method, S("HEAD")) ||
        (!message_is_event_stream(response) && !response->unfinished))
        return false;
    write_status_and_headers(out, response);
    buffer_add(out, S(CHUNKED));
    return true;
}

void http1_write_socket_response(struct buffer *out, const struct message *request,
                                 const struct message *response)
{
    write_status_and_headers(out, response);
    buffer_add(out, S(UPGRADE "sec-websocket-accept: "));
    websocket_accept(out, message_header(request, "sec-websocket-key"));
    buffer_add(out, S("\r\n\r\n"));
}

void http1_write_response(struct buffer *out, const struct message *request, const struct message *response)
{
    write_status_and_headers(out, response);
    if (forbids_body(response->status)) {
        buffer_add(out, S("\r\n"));
    } else if (slice_equal(request->method, S("HEAD"))) {
        uint64_t length;
        if (slice_to_u64(message_header(response, "content-length"), &length))
            buffer_printf(out, "content-length: %llu\r\n", (unsigned long long)length);
        buffer_add(out, S("\r\n"));
    } else if (response->trailers.count) {
        write_chunked_body(out, response);
    } else {
        write_sized_body(out, response->body);
    }
}
