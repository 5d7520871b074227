/* We find each start line ourselves, and read on for as long as the message is plain. llhttp reads the rest.
 */
#include "core/wire/http1.h"

#include "core/wire/coding.h"
#include "core/wire/http1_plain.h"
#include "core/wire/http1_reader.h"

enum { MAX_IDLE_LINE_BYTES = 4096 };

/* `line` ends in a line feed. */
static void take_line(struct http1_reader *r, struct slice line, int64_t now_ns)
{
    struct slice rest = line, text = slice_cut_line(&rest);
    struct start_line found;
    if (r->direction == HTTP1_REQUESTS ? !find_request_line(text, r->aligned, &found)
                                       : !find_status_line(text, &found)) {
        reader_skip(r, line.len);
        return;
    }
    reader_skip(r, found.offset);
    reader_begin_message(r, &found, line.len - found.offset, found.offset ? now_ns : r->line_ns);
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
    reader_skip(r, end - blank);
    return end;
}

/* This and each take function return how many bytes they used. */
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
            reader_skip(r, MAX_HEAD_BYTES / 2);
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

static size_t take_plain_fields(struct http1_reader *r, struct slice bytes)
{
    struct framing framing;
    size_t len = plain_fields_read(&r->arena, slice_head(bytes, MAX_HEAD_BYTES - r->section_bytes),
                                   &r->message->headers, &framing);
    if (!len)
        return 0;
    bool until_close = framing.kind == FRAMING_UNSTATED && r->direction == HTTP1_RESPONSES;
    bool has_body = until_close || framing.length || framing.kind == FRAMING_CHUNKS;
    if (!reader_begin_body(r, framing.length, until_close) || !has_body)
        reader_end_message(r, true, r->now_ns);
    return len;
}

static size_t take_plain_span(struct http1_reader *r, struct slice bytes)
{
    struct message *m = r->message;
    bytes = slice_head(bytes, r->span_left);
    if (bytes.len == r->span_left && !r->body.len && !m->omitted.len && !message_has_coding(m)) {
        m->body = arena_copy(&r->arena, bytes); /* all at once, so it needs no buffer */
        reader_announce_piece(r, bytes);
    } else {
        reader_add_piece(r, bytes, r->span_left);
    }
    r->span_left -= bytes.len;
    if (!r->span_left)
        reader_end_message(r, true, r->now_ns);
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
        reader_add_piece(r, piece, bytes.len);
    else if (len)
        reader_end_message(r, true, r->now_ns);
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
        parser_start(r);
    }
    return parser_take(r, bytes, now_ns);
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
        reader_omit_body(reader, S(OMITTED_GAP));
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
    reader_break_off(reader, now_ns);
    reader->aligned = false;
    return false;
}

void http1_end(struct http1_reader *reader, bool orderly, int64_t now_ns)
{
    if (reader->phase == IN_BODY && reader->until_close && orderly)
        reader_end_message(reader, true, now_ns);
    else
        reader_break_off(reader, now_ns);
}

size_t http1_held_bytes(const struct http1_reader *reader)
{
    return sizeof(*reader) + reader->arena.held_bytes + reader->line.capacity + reader->field.capacity +
           reader->body.capacity;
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
    reader_forget_message(reader);
    buffer_free(&reader->line);
    free(reader);
}
