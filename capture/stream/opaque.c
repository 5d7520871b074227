/* A protocol that we know we cannot read. */
#include "capture/stream/protocols.h"

struct opaque {
    struct stream stream;
    struct stream_context context;
    enum unreadable_kind kind;
};

static void feed(struct stream *stream, enum side from UNUSED, struct slice bytes, int64_t now_ns)
{
    const struct opaque *o = (struct opaque *)stream;
    report_unreadable(&o->context, o->kind, bytes.len, now_ns);
}

static void gap(struct stream *stream, enum side from, uint64_t lost UNUSED, int64_t now_ns)
{
    feed(stream, from, S(""), now_ns);
}

static void end(struct stream *stream UNUSED, enum side from UNUSED, bool orderly UNUSED,
                int64_t now_ns UNUSED)
{
}

static void wake(struct stream *stream UNUSED, int64_t now_ns UNUSED)
{
}

static size_t held_bytes(const struct stream *stream UNUSED)
{
    return 0;
}

static void release(struct stream *stream)
{
    free(stream);
}

struct stream *stream_opaque(const struct stream_context *context, enum unreadable_kind kind)
{
    static const struct stream_ops ops = {feed, gap, end, wake, held_bytes, release};
    tally_of(context->output->tally, connections_other)++;
    struct opaque *o = must_alloc(sizeof(*o));
    *o = (struct opaque){{&ops}, *context, kind};
    return &o->stream;
}
