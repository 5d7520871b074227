/* The message in progress, whichever way it is read. */
#include "core/wire/coding.h"
#include "core/wire/http1_reader.h"

#include <assert.h>

/* A stated length is trusted this far before any of the body has come. */
enum { MAX_RESERVED_BYTES = 1024 * 1024 };

void reader_omit_body(struct http1_reader *r, struct slice why)
{
    if (!r->message->omitted.len)
        r->message->omitted = why;
    buffer_free(&r->body);
}

void reader_skip(struct http1_reader *r, size_t len)
{
    if (!len)
        return;
    r->aligned = false;
    r->events->on_skipped(r->user, len);
}

void reader_begin_message(struct http1_reader *r, const struct start_line *line, size_t len, int64_t at_ns)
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

bool reader_begin_body(struct http1_reader *r, uint64_t stated_len, bool until_close)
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
        reader_omit_body(r, S(OMITTED_TOO_LARGE));
    return true;
}

void reader_announce_piece(struct http1_reader *r, struct slice piece)
{
    cues_add_bytes(&r->cues, piece, 0, r->now_ns);
    if (r->events->on_piece)
        r->events->on_piece(r->user, r->message, piece);
}

void reader_add_piece(struct http1_reader *r, struct slice piece, uint64_t expected_len)
{
    if (r->body.len + piece.len > MAX_BODY_BYTES)
        reader_omit_body(r, S(OMITTED_TOO_LARGE));
    if (r->message->omitted.len)
        return;
    if (!r->body.ptr) /* with room for the NUL that it will get */
        buffer_reserve(&r->body, (expected_len < MAX_RESERVED_BYTES ? expected_len : MAX_RESERVED_BYTES) + 1);
    buffer_add(&r->body, piece);
    reader_announce_piece(r, piece);
}

void reader_forget_message(struct http1_reader *r)
{
    arena_free(&r->arena);
    buffer_free(&r->field);
    buffer_free(&r->body);
    r->message = NULL;
}

void reader_end_message(struct http1_reader *r, bool whole, int64_t now_ns)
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
    reader_forget_message(r);
}

void reader_break_off(struct http1_reader *r, int64_t now_ns)
{
    if (r->phase == SEEKING) {
        reader_skip(r, r->line.len);
        buffer_free(&r->line);
    } else if (r->phase == IN_HEAD) {
        r->phase = SEEKING;
        reader_forget_message(r);
        reader_skip(r, r->section_bytes);
    } else if (r->phase != SWITCHED) {
        reader_end_message(r, false, now_ns);
    }
}
