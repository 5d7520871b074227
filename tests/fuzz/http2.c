/*
 * Every exchange that begins ends, and all are the same however the bytes are split. The input is a series of
 * pieces: a byte of flags (1 from the server, 2 lost, 4 after a pause), a length, and the
 * bytes.
 */
#include "capture/stream/protocols.h"
#include "core/base/buffer.h"
#include "core/base/clock.h"
#include "core/base/reader.h"
#include "tests/support/fuzz.h"

struct transcript {
    struct buffer text;
    size_t open;
};

static void on_begin(void *user, struct exchange *exchange)
{
    struct transcript *t = user;
    assert(exchange->request->method.len && exchange->request->target.len && exchange->request->host.len);
    t->open++;
}

static void add_fields(struct buffer *out, header_list fields)
{
    EACH (field, fields) {
        assert(field->name.ptr[0] != ':' && !slice_contains(field->value, S("\n")));
        buffer_printf(out, "%.*s: %.*s\n", FMT(field->name), FMT(field->value));
    }
}

static void describe(struct buffer *out, const struct message *m)
{
    assert(!(m->omitted.len && m->body.len) && m->cues.count <= m->body.len);
    buffer_printf(out, "%d %.*s %.*s %d\n", m->status, FMT(m->target), FMT(m->omitted), m->unfinished);
    add_fields(out, m->headers);
    buffer_add(out, m->body);
    add_fields(out, m->trailers);
    EACH (cue, m->cues)
        buffer_printf(out, "%lld %zu\n", (long long)cue->delay_ns, cue->after);
}

static void on_end(void *user, struct exchange *exchange)
{
    struct transcript *t = user;
    t->open--;
    describe(&t->text, exchange->request);
    if (exchange->response)
        describe(&t->text, exchange->response);
    exchange_free(exchange);
}

static void on_loss(void *user UNUSED, struct endpoint client UNUSED, struct endpoint server UNUSED,
                    int64_t from_ns, int64_t until_ns)
{
    assert(from_ns <= until_ns);
}

static struct buffer transcribe(struct slice input, size_t step)
{
    static const struct exchange_events events = {.on_begin = on_begin, .on_end = on_end, .on_loss = on_loss};
    struct transcript t = {0};
    struct tally tally;
    tally_init(&tally);
    struct stream_output output = {.events = &events, .user = &t, .tally = &tally};
    int64_t now_ns = 0, wake_ns = 0;
    struct stream *stream =
        stream_http2(&(struct stream_context){.output = &output, .wake_ns = &wake_ns}, NULL);
    for (struct reader r = reader_of(input); r.rest.len; now_ns += 3 * NS_PER_MS) {
        uint8_t kind = read_u8(&r);
        enum side from = kind & 1 ? SERVER : CLIENT;
        struct slice bytes = read_bytes(&r, read_u8(&r));
        if (kind & 4)
            stream->ops->wake(stream, now_ns += NS_PER_SECOND);
        if (kind & 2)
            stream->ops->gap(stream, from, bytes.len, now_ns);
        else
            for (; bytes.len; bytes = slice_from(bytes, step))
                stream->ops->feed(stream, from, slice_head(bytes, step), now_ns);
    }
    stream->ops->end(stream, CLIENT, true, now_ns);
    stream->ops->end(stream, SERVER, true, now_ns);
    assert(!t.open);
    stream->ops->release(stream);
    return t.text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer whole = transcribe(slice_at(data, size), SIZE_MAX);
    AUTO_BUFFER struct buffer split = transcribe(slice_at(data, size), 1);
    assert(slice_equal(buffer_slice(&whole), buffer_slice(&split)));
    return 0;
}
