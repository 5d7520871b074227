/* What a reader reports is the same however its input is split. A byte 0xFF stands for a gap. */
#include "core/wire/http1.h"
#include "core/base/buffer.h"
#include "tests/support/fuzz.h"

enum { GAP_BYTES = 3 };

struct transcript {
    struct buffer text;
    size_t skipped;
    const struct message *open;
};

static enum http1_sequel on_head(void *user, struct message *m)
{
    struct transcript *t = user;
    assert(!t->open && (m->status >= 100 || (m->method.len && m->target.len)));
    t->open = m;
    return m->status == 101 ? HTTP1_SWITCHED : m->status == 299 ? HTTP1_NO_BODY : HTTP1_AS_FRAMED;
}

static void add_fields(struct buffer *out, header_list fields)
{
    EACH (field, fields) {
        assert(!slice_contains(field->value, S("\r")) && !slice_contains(field->value, S("\n")));
        buffer_printf(out, "%.*s: %.*s\n", FMT(field->name), FMT(field->value));
    }
}

static void on_message(void *user, struct message *m, struct arena *arena UNUSED)
{
    struct transcript *t = user;
    assert(t->open == m && !(m->omitted.len && m->body.len));
    t->open = NULL;
    buffer_printf(&t->text, "%zu %d %.*s %.*s %.*s %.*s %d\n", t->skipped, m->status, FMT(m->method),
                  FMT(m->host), FMT(m->target), FMT(m->omitted), m->unfinished);
    add_fields(&t->text, m->headers);
    buffer_add(&t->text, m->body);
    add_fields(&t->text, m->trailers);
}

static void on_skipped(void *user, size_t len)
{
    struct transcript *t = user;
    assert(!t->open && len);
    t->skipped += len;
}

static struct buffer transcribe(enum http1_direction direction, struct slice input, size_t step)
{
    static const struct http1_events events = {on_head, on_message, on_skipped};
    struct transcript t = {0};
    struct http1_reader *reader = http1_reader_new(direction, &events, &t);
    size_t used = 0;
    while (input.len) {
        for (struct slice bytes = slice_cut(&input, '\xff'); bytes.len; bytes = slice_from(bytes, step))
            used += http1_feed(reader, slice_head(bytes, step), 1);
        if (input.len)
            http1_gap(reader, GAP_BYTES, 1);
    }
    http1_end(reader, true, 1);
    http1_reader_free(reader);
    assert(!t.open && t.skipped <= used);
    buffer_printf(&t.text, "%zu of %zu skipped", t.skipped, used);
    return t.text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (enum http1_direction direction = HTTP1_REQUESTS; direction <= HTTP1_RESPONSES; direction++) {
        AUTO_BUFFER struct buffer whole = transcribe(direction, slice_at(data, size), SIZE_MAX);
        AUTO_BUFFER struct buffer split = transcribe(direction, slice_at(data, size), 1);
        assert(slice_equal(buffer_slice(&whole), buffer_slice(&split)));
    }
    return 0;
}
