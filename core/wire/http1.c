/*
 * We find each start line ourselves, and read on for as long as the message is plain; llhttp reads all other
 * fields and framing. It is reset each time, so its errors never stick and its opinions on upgrades and
 * keep-alive never apply.
 */
#include "core/wire/http1.h"

#include "core/wire/coding.h"
#include "core/wire/cues.h"
#include "core/wire/http1_plain.h"
#include "core/wire/start_line.h"

#include <assert.h>
#include <llhttp.h>

/* A stated length is trusted this far before any of the body has come. */
enum { MAX_RESERVED_BYTES = 1024 * 1024, MAX_IDLE_LINE_BYTES = 4096 };

enum phase { SEEKING, IN_HEAD, IN_BODY, IN_TRAILERS, COMPLETE, SWITCHED };

struct http1_reader {
    llhttp_t parser;
    llhttp_settings_t hooks;
    enum http1_direction direction;
    const struct http1_events *events;
    void *user;
    enum phase phase;

    struct buffer line; /* the start of a line that may be a start line */
    int64_t line_ns;
    bool aligned; /* nothing was lost or skipped since the last message */

    struct arena arena;
    struct message *message;
    enum http1_sequel sequel;
    size_t section_bytes; /* read so far of the head, or of the trailers */
    struct buffer field, body;
    struct slice field_name;
    struct cue_track cues;
    int64_t now_ns;
    uint64_t span_left; /* of the current chunk, or of a body with a stated length */
    bool until_close;
    bool plain;     /* llhttp is not at work: see http1_plain.h */
    char last_byte; /* of a line of fields or of chunk framing */
};

static void omit_body(struct http1_reader *r, struct slice why)
{
    if (!r->message->omitted.len)
        r->message->omitted = why;
    buffer_free(&r->body);
}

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

/* False if no body follows, whatever the fields say. */
static bool begin_body(struct http1_reader *r, uint64_t stated_len, bool until_close)
{
    struct message *m = r->message;
    if (r->direction == HTTP1_REQUESTS)
        request_resolve_target(&r->arena, m);
    r->phase = IN_BODY;
    r->cues = cues_begin(&r->arena, m);
    r->sequel = r->events->on_head(r->user, m);
    if (r->sequel != HTTP1_AS_FRAMED || m->status / 100 == 1 || m->status == 204 || m->status == 304)
        return false;
    r->until_close = until_close;
    r->span_left = stated_len;
    if (r->span_left > MAX_BODY_BYTES)
        omit_body(r, S(OMITTED_TOO_LARGE));
    return true;
}

static int on_headers_complete(llhttp_t *parser)
{
    enum { READ_BODY, SKIP_BODY };
    uint64_t stated_len = parser->flags & F_CONTENT_LENGTH ? parser->content_length : 0;
    return begin_body(parser->data, stated_len, llhttp_message_needs_eof(parser)) ? READ_BODY : SKIP_BODY;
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

static void announce_piece(struct http1_reader *r, struct slice piece)
{
    cues_add_bytes(&r->cues, piece, 0, r->now_ns);
    if (r->events->on_piece)
        r->events->on_piece(r->user, r->message, piece);
}

static void add_piece(struct http1_reader *r, struct slice piece, uint64_t expected_len)
{
    if (r->body.len + piece.len > MAX_BODY_BYTES)
        omit_body(r, S(OMITTED_TOO_LARGE));
    if (r->message->omitted.len)
        return;
    if (!r->body.ptr) /* with room for the NUL that it will get */
        buffer_reserve(&r->body, (expected_len < MAX_RESERVED_BYTES ? expected_len : MAX_RESERVED_BYTES) + 1);
    buffer_add(&r->body, piece);
    announce_piece(r, piece);
}

static int on_body(llhttp_t *parser, const char *at, size_t len)
{
    struct http1_reader *r = parser->data;
    add_piece(r, slice_at(at, len), r->span_left);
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

static void skip(struct http1_reader *r, size_t len)
{
    if (!len)
        return;
    r->aligned = false;
    r->events->on_skipped(r->user, len);
}

static void begin_message(struct http1_reader *r, const struct start_line *line, size_t len, int64_t at_ns)
{
    r->message = arena_new(&r->arena, struct message);
    *r->message = (struct message){.status = line->status, .started_ns = at_ns};
    if (r->direction == HTTP1_REQUESTS) {
        r->message->method = arena_copy(&r->arena, line->method);
        r->message->target = arena_copy(&r->arena, line->target);
    }
    r->phase = IN_HEAD;
    r->section_bytes = len;
    r->sequel = HTTP1_AS_FRAMED;
    r->span_left = 0;
    r->until_close = false;
    r->plain = true;
}

static void show_parser(struct http1_reader *r, struct slice text)
{
    llhttp_errno_t status = llhttp_execute(&r->parser, text.ptr, text.len);
    assert(status == HPE_OK);
}

/*
 * Brings llhttp to where we are: before the fields, or between two chunks. It gets a neutral line in place
 * of the real one, under which the fields alone decide framing.
 */
static void start_parser(struct http1_reader *r)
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

static void forget_message(struct http1_reader *r)
{
    arena_free(&r->arena);
    buffer_free(&r->field);
    buffer_free(&r->body);
    r->message = NULL;
}

static void end_message(struct http1_reader *r, bool whole, int64_t now_ns)
{
    struct message *m = r->message;
    assert(m);
    m->unfinished = !whole;
    m->ended_ns = now_ns;
    if (!m->omitted.len && !m->body.len)
        message_decode_body(&r->arena, m, &r->body);
    cues_end(&r->cues);
    r->phase = r->sequel == HTTP1_SWITCHED ? SWITCHED : SEEKING;
    r->aligned = whole;
    r->events->on_message(r->user, m, &r->arena);
    forget_message(r);
}

/* Gives up whatever is in progress. */
static void break_off(struct http1_reader *r, int64_t now_ns)
{
    if (r->phase == SEEKING) {
        skip(r, r->line.len);
        buffer_free(&r->line);
    } else if (r->phase == IN_HEAD) {
        r->phase = SEEKING;
        forget_message(r);
        skip(r, r->section_bytes);
    } else if (r->phase != SWITCHED) {
        end_message(r, false, now_ns);
    }
}

/* `line` ends in a line feed. */
static void take_line(struct http1_reader *r, struct slice line, int64_t now_ns)
{
    struct slice rest = line, text = slice_cut_line(&rest);
    struct start_line found;
    if (r->direction == HTTP1_REQUESTS ? !find_request_line(text, r->aligned, &found)
                                       : !find_status_line(text, &found)) {
        skip(r, line.len);
        return;
    }
    skip(r, found.offset);
    begin_message(r, &found, line.len - found.offset, found.offset ? now_ns : r->line_ns);
}

/* Every start line begins with a capital. Blank lines between messages are allowed (RFC 9112, 2.2). */
static size_t pass_to_capital(struct http1_reader *r, struct slice bytes)
{
    size_t blank = 0;
    while (r->aligned && blank < bytes.len && (bytes.ptr[blank] == '\r' || bytes.ptr[blank] == '\n'))
        blank++;
    size_t end = blank;
    while (end < bytes.len && !is_upper(bytes.ptr[end]))
        end++;
    skip(r, end - blank);
    return end;
}

/* This, parse() and parse_line() return how many bytes they used. */
static size_t seek(struct http1_reader *r, struct slice bytes, int64_t now_ns)
{
    if (!r->line.len) {
        if (!is_upper(bytes.ptr[0]))
            return pass_to_capital(r, bytes);
        r->line_ns = now_ns;
    }
    bytes = slice_head(bytes, MAX_HEAD_BYTES - r->line.len);
    size_t line_feed = slice_find_byte(bytes, '\n');
    if (line_feed == NOT_FOUND) {
        buffer_add(&r->line, bytes);
        if (r->line.len == MAX_HEAD_BYTES) { /* too long, though a start line may have begun near its end */
            buffer_drop_front(&r->line, MAX_HEAD_BYTES / 2);
            skip(r, MAX_HEAD_BYTES / 2);
        }
        return bytes.len;
    }
    bytes = slice_head(bytes, line_feed + 1);
    if (r->line.len)
        buffer_add(&r->line, bytes);
    take_line(r, r->line.len ? buffer_slice(&r->line) : bytes, now_ns);
    r->line.len = 0;
    if (r->line.capacity > MAX_IDLE_LINE_BYTES)
        buffer_free(&r->line);
    return bytes.len;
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
        end_message(r, true, now_ns);
    } else if (status != HPE_OK) {
        break_off(r, now_ns);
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
            break_off(r, now_ns);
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

static size_t take_plain_fields(struct http1_reader *r, struct slice bytes)
{
    struct framing framing;
    size_t len = plain_fields_read(&r->arena, slice_head(bytes, MAX_HEAD_BYTES - r->section_bytes),
                                   &r->message->headers, &framing);
    if (!len)
        return 0;
    bool until_close = framing.kind == FRAMING_UNSTATED && r->direction == HTTP1_RESPONSES;
    bool has_body = until_close || framing.length || framing.kind == FRAMING_CHUNKS;
    if (!begin_body(r, framing.length, until_close) || !has_body)
        end_message(r, true, r->now_ns);
    return len;
}

static size_t take_plain_span(struct http1_reader *r, struct slice bytes)
{
    struct message *m = r->message;
    bytes = slice_head(bytes, r->span_left);
    if (bytes.len == r->span_left && !r->body.len && !m->omitted.len && !message_has_coding(m)) {
        m->body = arena_copy(&r->arena, bytes); /* all at once, so it needs no buffer */
        announce_piece(r, bytes);
    } else {
        add_piece(r, bytes, r->span_left);
    }
    r->span_left -= bytes.len;
    if (!r->span_left)
        end_message(r, true, r->now_ns);
    return bytes.len;
}

/* 0 if what comes next is not plain. */
static size_t take_plain(struct http1_reader *r, struct slice bytes)
{
    if (r->phase == IN_HEAD)
        return take_plain_fields(r, bytes);
    if (r->span_left)
        return take_plain_span(r, bytes);
    struct slice piece = bytes;
    size_t len = r->until_close ? bytes.len : plain_chunk_read(bytes, &piece);
    if (len && piece.len)
        add_piece(r, piece, bytes.len);
    else if (len)
        end_message(r, true, r->now_ns);
    return len;
}

static size_t take(struct http1_reader *r, struct slice bytes, int64_t now_ns)
{
    if (r->phase == SEEKING)
        return seek(r, bytes, now_ns);
    if (r->plain) {
        r->now_ns = now_ns;
        size_t used = take_plain(r, bytes);
        if (used)
            return used;
        start_parser(r);
    }
    if (r->phase == IN_BODY && r->until_close)
        return parse(r, bytes, now_ns);
    if (r->phase == IN_BODY && r->span_left)
        return parse(r, slice_head(bytes, r->span_left), now_ns);
    if (r->phase == IN_BODY)
        return parse_line(r, head_of_framing(bytes), now_ns);
    if (r->section_bytes < MAX_HEAD_BYTES)
        return parse_line(r, slice_head(bytes, MAX_HEAD_BYTES - r->section_bytes), now_ns);
    break_off(r, now_ns);
    return 0;
}

size_t http1_feed(struct http1_reader *reader, struct slice bytes, int64_t now_ns)
{
    size_t used = 0;
    while (used < bytes.len && reader->phase != SWITCHED)
        used += take(reader, slice_from(bytes, used), now_ns);
    return used;
}

bool http1_gap(struct http1_reader *reader, uint64_t lost, int64_t now_ns)
{
    if (!lost)
        return true;
    if (reader->phase == IN_BODY) {
        omit_body(reader, S(OMITTED_GAP));
        if (reader->until_close)
            return true;
        if (lost <= reader->span_left) {
            /* A stand-in is read for the last lost byte, which may end the chunk or the message. */
            reader->span_left -= lost - 1;
            reader->parser.content_length = reader->span_left;
            take(reader, S("?"), now_ns);
            return true;
        }
    }
    break_off(reader, now_ns);
    reader->aligned = false;
    return false;
}

void http1_end(struct http1_reader *reader, bool orderly, int64_t now_ns)
{
    if (reader->phase == IN_BODY && reader->until_close && orderly)
        end_message(reader, true, now_ns);
    else
        break_off(reader, now_ns);
}

size_t http1_held_bytes(const struct http1_reader *reader)
{
    return reader->arena.held_bytes + reader->line.capacity + reader->field.capacity + reader->body.capacity;
}

struct http1_reader *http1_reader_new(enum http1_direction direction, const struct http1_events *events,
                                      void *user)
{
    struct http1_reader *reader = must_alloc(sizeof(*reader));
    *reader = (struct http1_reader){.direction = direction, .events = events, .user = user, .aligned = true};
    return reader;
}

void http1_reader_free(struct http1_reader *reader)
{
    if (!reader)
        return;
    forget_message(reader);
    buffer_free(&reader->line);
    free(reader);
}
