/*
 * Tells a connection's protocol, and which side is the client, by content and never by port. Until it can,
 * it looks again at the start of each packet: a connection may be joined in the middle of a body, or open
 * with a proxy's preamble.
 */
#include "capture/stream/http2_frames.h"
#include "capture/stream/protocols.h"
#include "capture/tls/tls.h"
#include "core/base/buffer.h"
#include "core/base/reader.h"
#include "core/wire/start_line.h"

enum finding {
    TOO_SOON,
    NOTHING,
    HTTP1_REQUEST,
    HTTP1_RESPONSE,
    HTTP2_PREFACE,
    HTTP2_SETTINGS,
    HTTP2_MIDWAY,
    SMTP_GREETING,
    SMTP_COMMAND,
    TLS_RECORD
};

struct sniffer {
    struct stream stream;
    struct stream_context context;
    struct stream *chosen;
    bool swapped; /* `chosen` calls the sides by each other's name */

    struct buffer opening; /* bytes that are too few to judge */
    enum side opening_side;
    int64_t opening_ns;

    bool saw_gap, saw_unknown;
    bool missed[2]; /* some of that side's bytes */
    uint64_t unknown_bytes;
    const char *guess; /* at their protocol */
    bool is_socket;    /* a WebSocket whose opening was missed */
    enum side socket_client;
    bool ended[2];
    int64_t last_ns;
};

/* RFC 8446, 5.1: a content type, a version and a bounded length. */
static enum finding find_tls(struct slice bytes)
{
    enum { FIRST_TYPE = 20, LAST_TYPE = 23, MAJOR = 3, LAST_MINOR = 4, MAX_RECORD_BYTES = 16384 + 2048 };
    struct reader r = reader_of(bytes);
    uint8_t type = read_u8(&r), major = read_u8(&r), minor = read_u8(&r);
    uint16_t len = read_be16(&r);
    if (type < FIRST_TYPE || type > LAST_TYPE)
        return NOTHING;
    if (r.failed)
        return TOO_SOON;
    return major == MAJOR && minor <= LAST_MINOR && len <= MAX_RECORD_BYTES ? TLS_RECORD : NOTHING;
}

/* A server may send its settings before the client's preface. */
static enum finding find_http2(struct slice bytes)
{
    if (bytes.len < FRAME_HEADER_BYTES)
        return TOO_SOON;
    if (frames_open_server(bytes))
        return HTTP2_SETTINGS;
    return frames_look(bytes) == FRAMES_NONE ? NOTHING : HTTP2_MIDWAY;
}

/* FTP greets with 220 too. A mail server that does not say what it is, is known by its client's answer. */
static bool is_smtp_greeting(struct slice bytes)
{
    return (slice_starts_with(bytes, S("220 ")) || slice_starts_with(bytes, S("220-"))) &&
           slice_contains(slice_cut_line(&bytes), S("SMTP"));
}

/* The first `searched` bytes are known to hold no line feed. */
static enum finding find_protocol(struct slice bytes, size_t searched)
{
    if (bytes.ptr[0] == 0) /* as in the length of any frame under 64 KiB */
        return find_http2(bytes);
    if (smtp_client_opens(bytes))
        return SMTP_COMMAND;
    if (smtp_client_may_open(bytes))
        return TOO_SOON;
    if (is_smtp_greeting(bytes))
        return SMTP_GREETING;
    if (!could_be_start_line(bytes))
        return find_tls(bytes);
    if (slice_find_byte(slice_from(bytes, searched), '\n') == NOT_FOUND)
        return bytes.len < MAX_HEAD_BYTES ? TOO_SOON : NOTHING;
    struct slice line = slice_cut_line(&bytes);
    struct start_line found;
    if (find_status_line(line, &found) && found.offset == 0)
        return HTTP1_RESPONSE;
    if (find_request_line(line, true, &found) && found.offset == 0)
        return HTTP1_REQUEST;
    return slice_equal(line, S("PRI * HTTP/2.0")) ? HTTP2_PREFACE : NOTHING;
}

static enum side inner_side(const struct sniffer *s, enum side side)
{
    return s->swapped ? other_side(side) : side;
}

static struct stream *begin_http2(const struct sniffer *s, const struct stream_context *context,
                                  enum finding finding, enum side from, int64_t now_ns)
{
    if (s->saw_unknown)
        report_loss(context, context->opened_ns, s->last_ns);
    if (finding != HTTP2_PREFACE && (finding == HTTP2_MIDWAY || from == CLIENT || s->missed[SERVER]))
        return stream_http2_midway(context);
    struct stream *stream = stream_http2(context, NULL);
    if (s->missed[inner_side(s, SERVER)])
        stream->ops->gap(stream, SERVER, 1, now_ns);
    return stream;
}

static void list_as_unread(const struct sniffer *s)
{
    unread_add(&s->context.output->unread, s->context.ends[CLIENT], s->context.ends[SERVER], s->guess,
               s->unknown_bytes);
}

static void choose(struct sniffer *s, enum finding finding, enum side from, int64_t now_ns)
{
    s->swapped = from == CLIENT
                     ? finding == HTTP1_RESPONSE || finding == SMTP_GREETING
                     : finding == HTTP1_REQUEST || finding == HTTP2_PREFACE || finding == SMTP_COMMAND;
    if (finding == TLS_RECORD && s->guess) /* databases turn to TLS after a greeting */
        list_as_unread(s);
    struct stream_context context = s->context;
    context.ends[CLIENT] = s->context.ends[inner_side(s, CLIENT)];
    context.ends[SERVER] = s->context.ends[inner_side(s, SERVER)];
    if (finding == TLS_RECORD) {
        s->chosen = stream_tls(&context);
    } else if (finding == SMTP_GREETING || finding == SMTP_COMMAND) {
        if (s->missed[inner_side(s, CLIENT)])
            report_loss(&context, context.opened_ns, s->last_ns);
        s->chosen = stream_smtp(&context);
    } else if (finding == HTTP2_PREFACE || finding == HTTP2_SETTINGS || finding == HTTP2_MIDWAY) {
        s->chosen = begin_http2(s, &context, finding, from, now_ns);
    } else {
        if (s->saw_unknown)
            report_loss(&context, context.opened_ns, s->last_ns);
        s->chosen = stream_http1(&context, s->saw_gap || s->saw_unknown);
    }
    for (enum side side = CLIENT; side <= SERVER; side++)
        if (s->ended[side])
            s->chosen->ops->end(s->chosen, inner_side(s, side), false, now_ns);
}

/* Whether a packet is whole, masked WebSocket messages and nothing else (RFC 6455, 5.2). */
static bool is_socket_message(struct slice packet)
{
    enum { FIN = 0x80, DEFLATED = 0x40, TEXT = 1, BINARY = 2, MASKED = 0x80, LEN16 = 126, MASK_BYTES = 4 };
    struct reader r = reader_of(packet);
    while (r.rest.len && !r.failed) {
        unsigned kind = read_u8(&r) & ~(unsigned)DEFLATED, second = read_u8(&r);
        if ((kind != (FIN | TEXT) && kind != (FIN | BINARY)) || second < MASKED || second - MASKED > LEN16)
            return false;
        size_t len = second - MASKED == LEN16 ? read_be16(&r) : second - MASKED;
        read_bytes(&r, MASK_BYTES + len);
    }
    return !r.failed;
}

/* Only a client masks its frames. Whatever it sends may be an action, or a turn. */
static void watch_for_socket(struct sniffer *s, enum side from, struct slice bytes, int64_t now_ns)
{
    if (!s->is_socket && is_socket_message(bytes)) {
        s->is_socket = true;
        s->socket_client = from;
        s->guess = "WebSocket";
        tally_of(s->context.output->tally, websockets_midway)++;
    }
    enum { CONTROL_FRAME = 0x08 };
    if (!s->is_socket || from != s->socket_client || bytes.ptr[0] & CONTROL_FRAME)
        return;
    struct stream_context context = s->context;
    context.ends[CLIENT] = s->context.ends[from];
    context.ends[SERVER] = s->context.ends[other_side(from)];
    report_loss(&context, now_ns, now_ns);
}

static void pass_unknown(struct sniffer *s, enum side from, struct slice bytes, int64_t now_ns)
{
    if (!s->saw_unknown)
        s->guess = protocol_by_opening(bytes);
    watch_for_socket(s, from, bytes, now_ns);
    s->unknown_bytes += bytes.len;
    s->saw_unknown = s->missed[from] = true;
    s->last_ns = now_ns;
    report_unreadable(&s->context, UNREADABLE_OTHER, bytes.len, now_ns);
}

static void give_up_opening(struct sniffer *s)
{
    if (s->opening.len)
        pass_unknown(s, s->opening_side, buffer_slice(&s->opening), s->opening_ns);
    buffer_free(&s->opening);
}

static void sniff(struct sniffer *s, enum side from, struct slice bytes, int64_t now_ns)
{
    size_t earlier = s->opening.len;
    if (earlier)
        buffer_add(&s->opening, bytes);
    enum finding finding = find_protocol(earlier ? buffer_slice(&s->opening) : bytes, earlier);
    if (finding == TOO_SOON) {
        if (!earlier) {
            buffer_add(&s->opening, bytes);
            s->opening_side = from;
            s->opening_ns = now_ns;
        }
        return;
    }
    s->opening.len = earlier;
    if (finding == NOTHING && earlier) {
        give_up_opening(s);
        sniff(s, from, bytes, now_ns);
    } else if (finding == NOTHING) {
        pass_unknown(s, from, bytes, now_ns);
    } else {
        choose(s, finding, from, now_ns);
        if (earlier)
            s->chosen->ops->feed(s->chosen, inner_side(s, from), buffer_slice(&s->opening), s->opening_ns);
        buffer_free(&s->opening);
        s->chosen->ops->feed(s->chosen, inner_side(s, from), bytes, now_ns);
    }
}

static void feed(struct stream *stream, enum side from, struct slice bytes, int64_t now_ns)
{
    struct sniffer *s = (struct sniffer *)stream;
    if (s->chosen) {
        s->chosen->ops->feed(s->chosen, inner_side(s, from), bytes, now_ns);
        return;
    }
    if (from != s->opening_side)
        give_up_opening(s);
    /* A request may follow blank lines (RFC 9112, 2.2). */
    while (!s->opening.len && bytes.len && (bytes.ptr[0] == '\r' || bytes.ptr[0] == '\n'))
        bytes = slice_from(bytes, 1);
    if (bytes.len)
        sniff(s, from, bytes, now_ns);
}

static void gap(struct stream *stream, enum side from, uint64_t lost, int64_t now_ns)
{
    struct sniffer *s = (struct sniffer *)stream;
    if (s->chosen) {
        s->chosen->ops->gap(s->chosen, inner_side(s, from), lost, now_ns);
        return;
    }
    give_up_opening(s);
    s->saw_gap = s->missed[from] = true;
    report_loss(&s->context, s->last_ns, now_ns);
    s->last_ns = now_ns;
}

static void end(struct stream *stream, enum side from, bool orderly, int64_t now_ns)
{
    struct sniffer *s = (struct sniffer *)stream;
    if (s->chosen) {
        s->chosen->ops->end(s->chosen, inner_side(s, from), orderly, now_ns);
        return;
    }
    s->ended[from] = true;
    if (from == s->opening_side)
        give_up_opening(s);
    if (s->ended[other_side(from)] && s->saw_unknown) {
        tally_of(s->context.output->tally, connections_other)++;
        list_as_unread(s);
    }
}

static void wake(struct stream *stream, int64_t now_ns)
{
    struct sniffer *s = (struct sniffer *)stream;
    if (s->chosen)
        s->chosen->ops->wake(s->chosen, now_ns);
}

static size_t held_bytes(const struct stream *stream)
{
    const struct sniffer *s = (const struct sniffer *)stream;
    return sizeof(*s) + (s->chosen ? s->chosen->ops->held_bytes(s->chosen) : s->opening.capacity);
}

static bool is_at_rest(const struct stream *stream)
{
    return stream_is_at_rest(((const struct sniffer *)stream)->chosen);
}

static void release(struct stream *stream)
{
    struct sniffer *s = (struct sniffer *)stream;
    if (s->chosen)
        s->chosen->ops->release(s->chosen);
    buffer_free(&s->opening);
    free(s);
}

struct stream *stream_sniff(const struct stream_context *context)
{
    static const struct stream_ops ops = {feed, gap, end, wake, held_bytes, release, is_at_rest};
    struct sniffer *s = must_alloc(sizeof(*s));
    *s = (struct sniffer){.stream = {&ops}, .context = *context, .last_ns = context->opened_ns};
    return &s->stream;
}
