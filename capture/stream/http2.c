/*
 * Gathers the frames of an HTTP/2 connection into exchanges. Stream ids pair them, so nothing is ever
 * guessed; but a direction whose frames or header table were lost cannot be taken up again.
 */
#include "capture/stream/http2_frames.h"
#include "capture/stream/protocols.h"
#include "core/base/map.h"
#include "core/wire/coding.h"
#include "core/wire/cues.h"

#include <sys/queue.h>

/* How long a response that crossed the client's reset may take to arrive. */
#define CROSSING_NS NS_PER_SECOND

enum { MAX_OPEN_STREAMS = 4096 };

struct half {
    struct message *message; /* NULL until its head has come */
    struct buffer body;
    struct cue_track cues;
    bool done;
};

struct open_stream {
    TAILQ_ENTRY(open_stream) link, among_cancelled;
    bool cancelled; /* by the client */
    int64_t cancelled_ns;
    uint32_t id;
    struct exchange *exchange;
    struct half halves[2]; /* by side */
    size_t held_bytes;
};

struct http2 {
    struct stream stream;
    struct stream_context context;
    struct frame_reader readers[2];
    bool over[2]; /* that side has ended or is adrift */
    struct map by_id;
    TAILQ_HEAD(stream_list, open_stream) streams; /* by rising id */
    struct stream_list cancelled;                 /* oldest first */
    uint32_t newest_id;
    size_t held_bytes;
    int64_t heard_ns[2], now_ns;
};

#define count(h, name) tally_of((h)->context.output->tally, name)

static enum side side_of(const struct frame_reader *reader)
{
    const struct http2 *h = reader->user;
    return reader == &h->readers[CLIENT] ? CLIENT : SERVER;
}

static struct slice id_key(const uint32_t *id)
{
    return slice_at(id, sizeof(*id));
}

/* The stream, if that side may still send on it. */
static struct open_stream *sending_on(const struct frame_reader *from, uint32_t id)
{
    const struct http2 *h = from->user;
    struct open_stream *s = map_get(&h->by_id, id_key(&id));
    return s && !s->halves[side_of(from)].done ? s : NULL;
}

static void note_loss(struct http2 *h, enum side side)
{
    report_loss(&h->context, h->heard_ns[side], h->now_ns);
}

static void weigh(struct http2 *h, struct open_stream *s)
{
    h->held_bytes -= s->held_bytes;
    s->held_bytes = sizeof(*s) + OPEN_EXCHANGE_BYTES + s->exchange->arena.held_bytes +
                    s->halves[CLIENT].body.capacity + s->halves[SERVER].body.capacity;
    h->held_bytes += s->held_bytes;
}

static struct exchange *forget(struct http2 *h, struct open_stream *s)
{
    struct exchange *exchange = s->exchange;
    h->held_bytes -= s->held_bytes;
    map_remove(&h->by_id, id_key(&s->id));
    TAILQ_REMOVE(&h->streams, s, link);
    if (s->cancelled)
        TAILQ_REMOVE(&h->cancelled, s, among_cancelled);
    buffer_free(&s->halves[CLIENT].body);
    buffer_free(&s->halves[SERVER].body);
    free(s);
    return exchange;
}

static void settle(struct http2 *h, struct open_stream *s)
{
    if (s->halves[CLIENT].done && s->halves[SERVER].done)
        report_end(&h->context, forget(h, s));
    else
        weigh(h, s);
}

static void omit_body(struct half *half, struct slice why)
{
    if (half->message && !half->message->omitted.len)
        half->message->omitted = why;
    buffer_free(&half->body);
}

/* A client that has all it was promised may hang up before the stream's end is sent. */
static bool has_stated_length(const struct half *half)
{
    uint64_t len = 0;
    return slice_to_u64(message_header(half->message, "content-length"), &len) && len == half->body.len &&
           !message_is_grpc(half->message);
}

enum ending { WHOLE, CUT_OFF, LOST };

static void end_half(struct http2 *h, struct open_stream *s, enum side side, enum ending ending)
{
    struct half *half = &s->halves[side];
    struct message *m = half->message;
    if (half->done)
        return;
    half->done = true;
    if (!m) {
        ++*(ending == LOST ? &count(h, requests_unpaired) : &count(h, requests_unanswered));
        return;
    }
    if (ending == LOST)
        omit_body(half, S(OMITTED_GAP));
    m->unfinished = ending != WHOLE && !has_stated_length(half);
    bool only_waited = s->cancelled && ending != WHOLE && m->started_ns <= s->cancelled_ns;
    m->ended_ns = only_waited ? s->cancelled_ns : h->now_ns;
    if (!m->omitted.len)
        message_decode_body(&s->exchange->arena, m, &half->body);
    cues_end(&half->cues);
    if (side == CLIENT)
        report_progress(&h->context, s->exchange);
}

static void end_stream(struct http2 *h, struct open_stream *s, enum ending ending)
{
    end_half(h, s, CLIENT, ending);
    end_half(h, s, SERVER, ending);
    settle(h, s);
}

static struct open_stream *add_stream(struct http2 *h, uint32_t id, struct exchange *exchange)
{
    if (h->by_id.count == MAX_OPEN_STREAMS) {
        count(h, http2_streams_shed)++;
        note_loss(h, CLIENT);
        end_stream(h, TAILQ_FIRST(&h->streams), LOST);
    }
    struct open_stream *s = must_alloc(sizeof(*s));
    s->id = h->newest_id = id;
    s->exchange = exchange;
    map_put(&h->by_id, id_key(&s->id), s);
    TAILQ_INSERT_TAIL(&h->streams, s, link);
    return s;
}

static bool is_tunnel(const struct message *request)
{
    return slice_equal(request->method, S("CONNECT"));
}

static void begin_half(struct open_stream *s, enum side side, struct field_reader *head)
{
    struct half *half = &s->halves[side];
    arena_absorb(&s->exchange->arena, &head->arena);
    half->message = *(side == CLIENT ? &s->exchange->request : &s->exchange->response) = head->message;
    half->cues = cues_begin(&s->exchange->arena, half->message);
    if (is_tunnel(s->exchange->request))
        omit_body(half, S(OMITTED_UNINSPECTABLE));
}

/* Fills in what a request may leave out. False if it lacks more. */
static bool complete_request(struct message *m)
{
    m->http2 = true;
    if (!m->host.len)
        m->host = message_header(m, "host");
    if (is_tunnel(m) && !m->target.len) {
        m->scheme = S("http");
        m->target = m->host;
    }
    return m->method.len && m->scheme.len && m->target.len && !m->status;
}

/* This and take_fields() return false if the block makes no sense where it stands. */
static bool take_request(struct http2 *h, uint32_t id, struct field_reader *head)
{
    if (id % 2 == 0 || !complete_request(head->message))
        return false;
    struct open_stream *s = add_stream(h, id, exchange_new(h->context.ends[CLIENT], h->context.ends[SERVER]));
    begin_half(s, CLIENT, head);
    count(h, http2_tunnels) += is_tunnel(head->message);
    report_begin(&h->context, s->exchange);
    if (h->over[SERVER])
        end_half(h, s, SERVER, h->readers[SERVER].adrift ? LOST : CUT_OFF);
    weigh(h, s);
    return true;
}

static bool take_fields(struct http2 *h, struct open_stream *s, enum side side, struct field_reader *block)
{
    struct message *open = s->halves[side].message, *m = block->message;
    if (!open) {
        if (m->status >= 200) {
            begin_half(s, side, block);
            report_progress(&h->context, s->exchange);
        }
        return m->status;
    }
    if (m->status || m->method.len || open->trailers.count)
        return false;
    open->trailers = m->headers;
    arena_absorb(&s->exchange->arena, &block->arena);
    return true;
}

static void on_fields(struct frame_reader *from, uint32_t id, bool decoded)
{
    struct http2 *h = from->user;
    enum side side = side_of(from);
    struct open_stream *s = sending_on(from, id);
    bool usable = decoded && !from->fields.malformed;
    if (s) {
        usable = usable && take_fields(h, s, side, &from->fields);
        if (!usable)
            end_half(h, s, side, LOST);
        settle(h, s);
    } else if (side == CLIENT && id > h->newest_id) {
        usable = usable && take_request(h, id, &from->fields);
    } else if (id % 2 && id > h->newest_id) { /* its request was lost */
        count(h, responses_unpaired) += from->fields.message->status >= 200;
        note_loss(h, side);
        return;
    } else { /* pushed, or in flight when its stream was reset */
        return;
    }
    if (usable)
        return;
    ++*(decoded ? &count(h, http2_heads_malformed) : &count(h, http2_heads_lost));
    note_loss(h, side);
}

static void on_data(struct frame_reader *from, uint32_t id, struct slice bytes)
{
    struct http2 *h = from->user;
    enum side side = side_of(from);
    struct open_stream *s = sending_on(from, id);
    if (!s || !s->halves[side].message) {
        count(h, http2_stray_bytes) += bytes.len;
        return;
    }
    struct half *half = &s->halves[side];
    if (half->body.len + bytes.len > MAX_BODY_BYTES)
        omit_body(half, S(OMITTED_TOO_LARGE));
    if (!half->message->omitted.len) {
        buffer_add(&half->body, bytes);
        cues_add_bytes(&half->cues, bytes, s->halves[other_side(side)].cues.parts, h->now_ns);
    }
    weigh(h, s);
}

static void on_data_lost(struct frame_reader *from, uint32_t id)
{
    struct open_stream *s = sending_on(from, id);
    if (!s)
        return;
    omit_body(&s->halves[side_of(from)], S(OMITTED_GAP));
    weigh(from->user, s);
}

static void on_end_stream(struct frame_reader *from, uint32_t id)
{
    struct open_stream *s = sending_on(from, id);
    if (!s)
        return;
    end_half(from->user, s, side_of(from), WHOLE);
    settle(from->user, s);
}

static void plan_wake(struct http2 *h)
{
    const struct open_stream *oldest = TAILQ_FIRST(&h->cancelled);
    if (oldest)
        *h->context.wake_ns = oldest->cancelled_ns + CROSSING_NS;
}

static void on_reset(struct frame_reader *from, uint32_t id, bool refused)
{
    struct http2 *h = from->user;
    struct open_stream *s = map_get(&h->by_id, id_key(&id));
    if (!s || s->cancelled)
        return;
    count(h, http2_resets)++;
    end_half(h, s, CLIENT, CUT_OFF);
    if (side_of(from) == SERVER) {
        s->exchange->refused = refused && !s->exchange->response;
        end_half(h, s, SERVER, CUT_OFF);
    } else {
        s->cancelled = true;
        s->cancelled_ns = h->now_ns;
        TAILQ_INSERT_TAIL(&h->cancelled, s, among_cancelled);
        plan_wake(h);
    }
    settle(h, s);
}

/* The server will answer no stream after `last_id`. A client's GOAWAY speaks only of pushed streams. */
static void on_goaway(struct frame_reader *from, uint32_t last_id)
{
    struct http2 *h = from->user;
    if (side_of(from) == CLIENT)
        return;
    for (struct open_stream *s = TAILQ_LAST(&h->streams, stream_list), *older; s && s->id > last_id;
         s = older) {
        older = TAILQ_PREV(s, stream_list, link);
        count(h, http2_resets)++;
        s->exchange->refused = !s->exchange->response;
        end_stream(h, s, CUT_OFF);
    }
}

static void on_push(struct frame_reader *from)
{
    struct http2 *h = from->user;
    count(h, http2_pushes)++;
}

static void end_side(struct http2 *h, enum side side, enum ending ending)
{
    if (h->over[side])
        return;
    h->over[side] = true;
    if (ending == LOST)
        note_loss(h, side);
    for (struct open_stream *s = TAILQ_FIRST(&h->streams), *next; s; s = next) {
        next = TAILQ_NEXT(s, link);
        end_half(h, s, side, ending);
        settle(h, s);
    }
}

static void feed(struct stream *stream, enum side from, struct slice bytes, int64_t now_ns)
{
    struct http2 *h = (struct http2 *)stream;
    h->now_ns = now_ns;
    struct slice unread = frames_feed(&h->readers[from], bytes, now_ns);
    if (h->readers[from].adrift)
        end_side(h, from, LOST);
    count(h, http2_unread) += unread.len;
    /* Pings on an idle connection must not cast doubt on every case. */
    if (unread.len && frames_look(unread) != FRAMES_UPKEEP)
        report_loss(&h->context, now_ns, now_ns);
    h->heard_ns[from] = now_ns;
}

static void gap(struct stream *stream, enum side from, uint64_t lost, int64_t now_ns)
{
    struct http2 *h = (struct http2 *)stream;
    h->now_ns = now_ns;
    frames_gap(&h->readers[from], lost);
    if (h->readers[from].adrift) {
        note_loss(h, from);
        end_side(h, from, LOST);
    }
}

static void end(struct stream *stream, enum side from, bool orderly UNUSED, int64_t now_ns)
{
    struct http2 *h = (struct http2 *)stream;
    h->now_ns = now_ns;
    if (!h->over[from] && h->readers[from].block.id) {
        count(h, http2_heads_lost)++;
        note_loss(h, from);
    }
    end_side(h, from, CUT_OFF);
}

static void wake(struct stream *stream, int64_t now_ns)
{
    struct http2 *h = (struct http2 *)stream;
    h->now_ns = now_ns;
    for (struct open_stream *s = TAILQ_FIRST(&h->cancelled), *next;
         s && now_ns - s->cancelled_ns >= CROSSING_NS; s = next) {
        next = TAILQ_NEXT(s, among_cancelled);
        end_stream(h, s, CUT_OFF);
    }
    plan_wake(h);
}

static size_t held_bytes(const struct stream *stream)
{
    const struct http2 *h = (const struct http2 *)stream;
    return sizeof(*h) + h->by_id.capacity * sizeof(struct map_entry) + h->held_bytes +
           fields_held_bytes(&h->readers[CLIENT].fields) + fields_held_bytes(&h->readers[SERVER].fields);
}

static void release(struct stream *stream)
{
    struct http2 *h = (struct http2 *)stream;
    for (struct open_stream *s = TAILQ_FIRST(&h->streams), *next; s; s = next) {
        next = TAILQ_NEXT(s, link);
        exchange_free(forget(h, s));
    }
    fields_free(&h->readers[CLIENT].fields);
    fields_free(&h->readers[SERVER].fields);
    map_free(&h->by_id);
    free(h);
}

static struct http2 *http2_new(const struct stream_context *context)
{
    static const struct stream_ops ops = {feed, gap, end, wake, held_bytes, release};
    static const struct frame_events events = {on_fields, on_data,   on_data_lost, on_end_stream,
                                               on_reset,  on_goaway, on_push};
    struct http2 *h = must_alloc(sizeof(*h));
    h->stream.ops = &ops;
    h->context = *context;
    TAILQ_INIT(&h->streams);
    TAILQ_INIT(&h->cancelled);
    for (enum side side = CLIENT; side <= SERVER; side++) {
        frames_init(&h->readers[side], side == CLIENT, &events, h);
        h->heard_ns[side] = context->opened_ns;
    }
    count(h, connections_http2)++;
    port_set_add(&context->output->http_ports, context->ends[SERVER].port);
    report_lasting(context, true); /* the header tables could never be rebuilt */
    return h;
}

struct stream *stream_http2(const struct stream_context *context, struct exchange *upgraded)
{
    struct http2 *h = http2_new(context);
    if (upgraded) { /* its real response comes on stream 1 (RFC 7540, 3.2) */
        struct open_stream *s = add_stream(h, 1, upgraded);
        upgraded->response = NULL;
        report_progress(context, upgraded);
        s->halves[CLIENT].done = true;
        weigh(h, s);
    }
    return &h->stream;
}

struct stream *stream_http2_midway(const struct stream_context *context)
{
    struct http2 *h = http2_new(context);
    count(h, http2_midway)++;
    for (enum side side = CLIENT; side <= SERVER; side++)
        h->over[side] = h->readers[side].adrift = true;
    return &h->stream;
}
