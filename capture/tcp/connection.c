/*
 * A segment is delivered once all before it in its own direction has been, and all that it acknowledges in
 * the other. So a stream sees cause before effect however the packets were captured, and a lost request is
 * known to be lost before its response arrives.
 */
#include "capture/tcp/connection.h"

#include "capture/tcp/tcp.h"
#include "core/base/map.h"

/* No real window is wider, so a sequence number further off belongs to something else. */
#define MAX_DISTANCE (INT64_C(256) * 1024 * 1024)

#define count(c, name) tally_of((c)->context.output->tally, name)

static int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The position nearest to `next` that has this sequence number. */
static int64_t position_of(const struct flow *flow, uint32_t seq)
{
    return flow->next + (int32_t)(seq - (uint32_t)flow->next);
}

static bool is_near(const struct flow *flow, int64_t position)
{
    return llabs(position - flow->next) <= MAX_DISTANCE;
}

/* A SYN takes up one sequence number, and data may follow it in the same segment. */
static uint32_t data_seq(const struct segment *segment)
{
    return segment->seq + (segment->flags & SEGMENT_SYN ? 1U : 0U);
}

static void start_flow(struct flow *flow, uint32_t seq)
{
    if (flow->started)
        return;
    flow->started = true;
    flow->start = flow->next = flow->acked = flow->overdue = seq;
}

/* How far a piece shows that the other direction had got: past its `next` if we have missed some. */
static int64_t acked_by(const struct piece *piece, const struct flow *peer)
{
    if (!piece || !(piece->flags & SEGMENT_ACK) || !peer->started || peer->ended)
        return peer->next;
    int64_t position = position_of(peer, piece->ack);
    return is_near(peer, position) ? position : peer->next;
}

static struct stream *stream_of(struct connection *c)
{
    if (!c->stream) {
        c->context.wake_ns = &c->wake_ns;
        c->context.lasting = &c->lasting;
        c->stream = stream_sniff(&c->context);
    }
    return c->stream;
}

static void end_flow(struct connection *c, enum side side, bool orderly)
{
    if (c->flows[side].ended)
        return;
    c->flows[side].ended = true;
    struct stream *stream = stream_of(c);
    stream->ops->end(stream, side, orderly, orderly ? c->delivered_ns : c->last_packet_ns);
}

static void skip_to(struct connection *c, enum side side, int64_t position, int64_t time_ns)
{
    struct flow *flow = &c->flows[side];
    if (position <= flow->next)
        return;
    uint64_t lost = (uint64_t)(position - flow->next);
    flow->next = position;
    count(c, tcp_gap) += lost;
    struct stream *stream = stream_of(c);
    stream->ops->gap(stream, side, lost, max_i64(time_ns, c->delivered_ns));
}

/* Where segments overlap, the bytes delivered first stand. */
static void deliver(struct connection *c, enum side side, const struct piece *piece)
{
    struct flow *flow = &c->flows[side];
    size_t old = flow->ended ? piece->bytes.len : (size_t)(flow->next - piece->position);
    struct slice fresh = slice_from(piece->bytes, old);
    size_t too_early = min_size(piece->bytes.len, (size_t)max_i64(flow->start - piece->position, 0));
    count(c, tcp_before_start) += too_early;
    count(c, tcp_repeated) += piece->bytes.len - fresh.len - too_early;
    c->reset |= (piece->flags & SEGMENT_RST) != 0;

    int64_t end = piece->position + (int64_t)(piece->bytes.len + piece->missing_len);
    bool closes = piece->flags & SEGMENT_FIN;
    if (flow->ended || (end <= flow->next && !closes))
        return;
    c->delivered_ns = max_i64(c->delivered_ns, piece->time_ns);
    if (fresh.len) {
        if (side == CLIENT && flow->next == flow->start) {
            c->opening = (struct opening){.len = fresh.len, .hash = hash_bytes(fresh)};
            memcpy(c->opening.head, fresh.ptr, min_size(fresh.len, sizeof(c->opening.head)));
        }
        flow->next += (int64_t)fresh.len;
        struct stream *stream = stream_of(c);
        stream->ops->feed(stream, side, fresh, c->delivered_ns);
    }
    skip_to(c, side, end, piece->time_ns);
    if (closes)
        end_flow(c, side, end == flow->next);
}

static bool is_next(const struct flow *flow, const struct piece *piece)
{
    return piece && (piece->position <= flow->next || flow->ended);
}

static bool is_ready(const struct connection *c, enum side side, const struct piece *piece)
{
    const struct flow *peer = &c->flows[other_side(side)];
    return is_next(&c->flows[side], piece) && acked_by(piece, peer) <= peer->next;
}

static const struct piece *first_held(const struct connection *c, enum side side)
{
    return backlog_first(&c->flows[side].backlog);
}

static bool can_deliver_held(const struct connection *c, enum side *side)
{
    const struct piece *request = first_held(c, CLIENT), *reply = first_held(c, SERVER);
    *side = is_ready(c, SERVER, reply) ? SERVER : CLIENT;
    if (*side == SERVER || is_ready(c, CLIENT, request))
        return true;
    /* A retransmission carries a late acknowledgement, so each side can seem to wait for the other. */
    return is_next(&c->flows[CLIENT], request) && is_next(&c->flows[SERVER], reply);
}

static void deliver_held(struct connection *c)
{
    for (enum side side; can_deliver_held(c, &side);) {
        deliver(c, side, first_held(c, side));
        backlog_drop_first(&c->flows[side].backlog);
    }
}

/* The position up to which bytes are known to have been sent, and are not here. */
static int64_t end_of_hole(const struct connection *c, enum side side)
{
    const struct flow *flow = &c->flows[side];
    const struct piece *own = first_held(c, side);
    if (flow->ended)
        return flow->next;
    return own ? own->position : max_i64(flow->acked, acked_by(first_held(c, other_side(side)), flow));
}

static bool has_hole(const struct connection *c)
{
    return end_of_hole(c, CLIENT) > c->flows[CLIENT].next || end_of_hole(c, SERVER) > c->flows[SERVER].next;
}

/* Declares one gap before `limit`. It stops where the peer spoke, to keep the two sides' turns in order. */
static bool give_up_hole(struct connection *c, enum side side, int64_t limit)
{
    struct flow *flow = &c->flows[side];
    const struct piece *own = first_held(c, side), *reply = first_held(c, other_side(side));
    int64_t end = min_i64(end_of_hole(c, side), limit), time_ns = own ? own->time_ns : c->last_packet_ns;
    if (end <= flow->next)
        return false;
    int64_t replied_at = acked_by(reply, flow);
    if (reply && replied_at > flow->next && replied_at <= end) {
        end = replied_at;
        time_ns = min_i64(time_ns, reply->time_ns);
    }
    skip_to(c, side, end, time_ns);
    deliver_held(c);
    return true;
}

static bool give_up_any_hole(struct connection *c)
{
    return give_up_hole(c, CLIENT, INT64_MAX) || give_up_hole(c, SERVER, INT64_MAX);
}

void connection_close(struct connection *c)
{
    if (c->closed)
        return;
    while (give_up_any_hole(c))
        continue;
    if (c->stream) {
        end_flow(c, CLIENT, false);
        end_flow(c, SERVER, false);
    }
    connection_release(c);
    c->closed = true;
}

/* Closes a connection that is over, or else starts the wait for bytes that only the peer has seen. */
static void review(struct connection *c, int64_t now_ns)
{
    if (c->reset || (c->flows[CLIENT].ended && c->flows[SERVER].ended)) {
        connection_close(c);
        return;
    }
    for (enum side side = CLIENT; side <= SERVER; side++) {
        struct flow *flow = &c->flows[side];
        flow->acked = max_i64(flow->acked, acked_by(first_held(c, other_side(side)), flow));
        if (flow->overdue <= flow->next) {
            flow->overdue = flow->acked;
            flow->overdue_ns = now_ns;
        }
    }
}

/* The position before which we have waited long enough. */
static int64_t end_of_patience(const struct connection *c, enum side side, int64_t now_ns)
{
    const struct flow *flow = &c->flows[side];
    const struct piece *own = first_held(c, side);
    if (own && now_ns - own->held_ns >= TCP_RETRANSMISSION_WAIT_NS)
        return own->position;
    return now_ns - flow->overdue_ns >= TCP_REORDERING_WAIT_NS ? flow->overdue : flow->next;
}

void connection_tick(struct connection *c, int64_t now_ns)
{
    while (give_up_hole(c, CLIENT, end_of_patience(c, CLIENT, now_ns)) ||
           give_up_hole(c, SERVER, end_of_patience(c, SERVER, now_ns)))
        continue;
    /* Bytes that are still missing may be what the stream waits for. */
    if (c->wake_ns && c->wake_ns <= now_ns && !has_hole(c)) {
        c->wake_ns = 0;
        c->stream->ops->wake(c->stream, now_ns);
    }
    review(c, now_ns);
}

static size_t backlog_bytes(const struct connection *c)
{
    return c->flows[CLIENT].backlog.held_bytes + c->flows[SERVER].backlog.held_bytes;
}

static void place(struct connection *c, enum side from, const struct piece *piece)
{
    if (is_ready(c, from, piece))
        deliver(c, from, piece);
    else
        backlog_add(&c->flows[from].backlog, piece);
    deliver_held(c);
    while (backlog_bytes(c) > TCP_MAX_BACKLOG_BYTES && give_up_any_hole(c))
        continue;
}

void connection_take(struct connection *c, enum side from, const struct segment *segment, int64_t now_ns)
{
    struct flow *flow = &c->flows[from], *peer = &c->flows[other_side(from)];
    struct piece piece = {.bytes = segment->payload,
                          .missing_len = segment->missing_len,
                          .ack = segment->ack,
                          .flags = segment->flags,
                          .time_ns = segment->time_ns,
                          .held_ns = now_ns};
    if (segment->flags & SEGMENT_RST) { /* what a reset carries is a diagnostic, not data */
        count(c, tcp_after_reset) += piece.bytes.len;
        piece.bytes.len = piece.missing_len = 0;
    }
    if (c->closed) {
        bool is_new = !flow->started || position_of(flow, segment->seq) >= flow->next;
        *(is_new ? &count(c, tcp_after_reset) : &count(c, tcp_repeated)) += piece.bytes.len;
        return;
    }
    c->last_packet_ns = max_i64(c->last_packet_ns, segment->time_ns);
    if (segment->flags & SEGMENT_SYN && segment->flags & SEGMENT_ACK)
        start_flow(peer, segment->ack);
    peer->acked = max_i64(peer->acked, acked_by(&piece, peer));

    if (piece.bytes.len || piece.missing_len || segment->flags & (SEGMENT_SYN | SEGMENT_FIN | SEGMENT_RST)) {
        start_flow(flow, data_seq(segment));
        piece.position = position_of(flow, data_seq(segment));
        if (is_near(flow, piece.position))
            place(c, from, &piece);
    }
    review(c, now_ns);
}

static bool opens_differently(const struct connection *c, enum side from, const struct segment *segment)
{
    const struct opening *opening = &c->opening;
    struct slice data = segment->payload;
    if (from != CLIENT || !opening->len || data_seq(segment) != (uint32_t)c->flows[CLIENT].start)
        return false;
    if (data.len >= opening->len)
        return hash_bytes(slice_head(data, opening->len)) != opening->hash;
    return !slice_starts_with(slice_at(opening->head, sizeof(opening->head)),
                              slice_head(data, sizeof(opening->head)));
}

bool connection_owns(const struct connection *c, enum side from, const struct segment *segment)
{
    const struct flow *flow = &c->flows[from];
    if (c->closed && opens_differently(c, from, segment))
        return false;
    if (segment->flags & SEGMENT_SYN) {
        /* A refused SYN may be tried again as it was. Any other that comes again is a copy, however late. */
        if (c->closed && c->reset && !c->opening.len && !(segment->flags & SEGMENT_ACK))
            return false;
        return flow->started ? data_seq(segment) == (uint32_t)flow->start : !c->closed;
    }
    size_t len = segment->payload.len + segment->missing_len;
    if (!len || !flow->started || segment->flags & SEGMENT_RST)
        return true;
    int64_t position = position_of(flow, segment->seq);
    if (!c->closed)
        return is_near(flow, position);
    /* After the close come only repeats, and what was in flight when it was reset. */
    int64_t last = flow->next + (c->reset ? TCP_MAX_BACKLOG_BYTES : 0);
    return position >= flow->start && position + (int64_t)len <= last;
}

bool connection_is_stalled(const struct connection *c)
{
    return !c->closed && (c->wake_ns || has_hole(c));
}

size_t connection_held_bytes(const struct connection *c)
{
    return backlog_bytes(c) + (c->stream ? c->stream->ops->held_bytes(c->stream) : 0);
}

void connection_release(struct connection *c)
{
    backlog_free(&c->flows[CLIENT].backlog);
    backlog_free(&c->flows[SERVER].backlog);
    if (c->stream)
        c->stream->ops->release(c->stream);
    c->stream = NULL;
}
