/* However a file is split, it gives the same events and the same error. Time never runs backwards. */
#pragma once

#include "capture/import/import.h"
#include "core/base/buffer.h"
#include "tests/support/fuzz.h"

struct transcript {
    struct buffer text;
    int64_t now_ns;
    size_t open;
};

static void on_time(void *user, int64_t now_ns)
{
    struct transcript *t = user;
    assert(now_ns >= t->now_ns);
    t->now_ns = now_ns;
}

static void on_begin(void *user, struct exchange *exchange)
{
    struct transcript *t = user;
    assert(exchange->request && !exchange->response && exchange->request->started_ns <= t->now_ns);
    t->open++;
    buffer_add(&t->text, exchange->request->target);
}

static void on_end(void *user, struct exchange *exchange)
{
    struct transcript *t = user;
    assert(t->open > 0);
    t->open--;
    assert(!exchange->request->omitted.len || !exchange->request->body.len);
    buffer_add(&t->text, exchange->request->body);
    if (exchange->response)
        buffer_add(&t->text, exchange->response->body);
    exchange_free(exchange);
}

static void on_loss(void *user, struct endpoint client UNUSED, struct endpoint server UNUSED, int64_t from_ns,
                    int64_t until_ns)
{
    struct transcript *t = user;
    assert(from_ns <= until_ns);
    buffer_add_byte(&t->text, '!');
}

static struct slice transcribe(struct arena *arena, enum import_format format, struct slice file, size_t step)
{
    static const struct exchange_events events = {.on_begin = on_begin, .on_end = on_end, .on_loss = on_loss};
    struct transcript t = {0};
    size_t window_bytes = file.len % 2 ? 1 : IMPORT_WINDOW_BYTES;
    struct import *import = import_new(&(struct import_options){8080, window_bytes, &events, on_time, &t});
    import_begin_file(import, format);
    struct error err;
    bool whole = true;
    for (; whole && file.len; file = slice_from(file, step))
        whole = import_feed(import, slice_head(file, step), &err);
    if (!whole || !import_end_file(import, &err)) {
        assert(err.hint[0]);
        buffer_add(&t.text, slice_of(err.cause));
    }
    import_finish(import, false);
    import_free(import);
    assert(t.open == 0);
    struct slice text = buffer_move(&t.text, arena);
    buffer_free(&t.text);
    return text;
}

static inline void check_import(enum import_format format, struct slice file)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice whole = transcribe(&arena, format, file, file.len);
    struct slice in_pieces = transcribe(&arena, format, file, 1 + file.len % 7);
    assert(slice_equal(whole, in_pieces));
}
