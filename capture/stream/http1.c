/*
 * Pairs the requests and responses of an HTTP/1 connection. Only their order joins them, and a loss may hide
 * any number of either. A client that is seen to pipeline never gets back in step, so after a loss its new
 * requests are kept without a response. For any other client the first pair after a loss is on trial: it
 * stands unless a further response shows that a lost request was still ahead of it.
 */
#include "core/wire/http1.h"

#include "capture/stream/protocols.h"

#include "core/base/clock.h"
#include "core/wire/sse.h"

#include <sys/queue.h>

#define TRIAL_NS (2 * NS_PER_SECOND)

enum { MAX_PIPELINED = 4096, MAX_TUNNEL_DEPTH = 4 };

enum upgrade { UPGRADE_OTHER, UPGRADE_HTTP2, UPGRADE_WEBSOCKET };

struct open_exchange {
    STAILQ_ENTRY(open_exchange) link;
    struct exchange *exchange;
    bool done[2];      /* by side */
    bool gap_followed; /* the client's next bytes were lost */
    bool needs_trial;
    size_t held_bytes;
};

struct pairing {
    struct stream stream;
    struct stream_context context;
    struct http1_reader *readers[2];
    struct open_exchange *reading[2];     /* whose message each reader is in */
    STAILQ_HEAD(, open_exchange) waiting; /* for the head of a response, oldest first */
    struct open_exchange *newest_waiting;
    size_t waiting_count, held_bytes;
    bool in_response; /* even one that has no request */
    bool ended[2];

    bool had_loss, pipelines;
    bool out_of_step; /* no pair has stood trial since the last loss */
    struct open_exchange *on_trial;
    bool client_adrift;    /* its bytes were lost, and no request has begun since */
    bool answer_due;       /* its bytes were lost, and the server has not spoken since */
    bool after_server_gap; /* and no bytes since */

    int64_t before_ns, now_ns; /* of the last input, and of this one */
    bool loss_reported;        /* for this input */

    bool switching, tunnel;
    struct buffer tunnel_host;
    enum upgrade upgrade;
    struct open_exchange *upgraded; /* goes on in the next protocol */
    struct stream *successor;       /* the protocol switched to */
};

#define count(p, name) tally_of((p)->context.output->tally, name)

/* Forgets an exchange once both sides are done with it. */
static void settle(struct pairing *p, struct open_exchange *open, enum side side,
                   void (*dispose)(const struct stream_context *, struct exchange *))
{
    open->done[side] = true;
    if (!open->done[other_side(side)])
        return;
    p->held_bytes -= open->held_bytes;
    dispose(&p->context, open->exchange);
    free(open);
}

static struct open_exchange *take_waiting(struct pairing *p)
{
    struct open_exchange *open = STAILQ_FIRST(&p->waiting);
    if (open) {
        STAILQ_REMOVE_HEAD(&p->waiting, link);
        p->waiting_count--;
    }
    return open;
}

static void stop_waiting(struct pairing *p, uint64_t *counter)
{
    for (struct open_exchange *open; (open = take_waiting(p)); ++*counter)
        settle(p, open, SERVER, report_end);
}

static void end_trial(struct pairing *p, bool stands)
{
    struct open_exchange *open = TAKE(p->on_trial);
    if (!open)
        return;
    if (stands) {
        p->out_of_step = false;
    } else {
        open->exchange->response = NULL;
        report_progress(&p->context, open->exchange);
        count(p, requests_unpaired)++;
        count(p, responses_unpaired)++;
    }
    settle(p, open, SERVER, report_end);
}

static void note_loss(struct pairing *p)
{
    p->had_loss = p->out_of_step = true;
    if (!p->loss_reported)
        report_loss(&p->context, p->before_ns, p->now_ns);
    p->loss_reported = true;
    end_trial(p, false);
}

static void lose_request(struct pairing *p)
{
    note_loss(p);
    p->client_adrift = true;
    /* When both sides have a gap, nothing tells which came first. */
    p->answer_due = !p->after_server_gap;
}

static void lose_response(struct pairing *p)
{
    note_loss(p);
    stop_waiting(p, &count(p, requests_unpaired));
}

static void await_response(struct pairing *p, struct open_exchange *open)
{
    if (p->ended[SERVER]) {
        count(p, requests_unanswered)++;
        open->done[SERVER] = true;
    } else if (p->had_loss && p->pipelines) {
        note_loss(p);
        count(p, requests_unpaired)++;
        open->done[SERVER] = true;
    } else {
        STAILQ_INSERT_TAIL(&p->waiting, open, link);
        p->newest_waiting = open;
        if (++p->waiting_count > MAX_PIPELINED)
            lose_response(p);
    }
}

static enum http1_sequel on_request_head(void *user, struct message *m)
{
    struct pairing *p = user;
    if (p->waiting_count || p->in_response || p->answer_due)
        p->pipelines = true;
    else /* stray bytes from the server must not pass for a broken response to this request */
        http1_end(p->readers[SERVER], false, p->now_ns);
    p->client_adrift = false;
    end_trial(p, true);

    struct open_exchange *open = must_alloc(sizeof(*open));
    open->exchange = exchange_new(p->context.ends[CLIENT], p->context.ends[SERVER]);
    open->exchange->request = m;
    open->held_bytes = OPEN_EXCHANGE_BYTES;
    p->held_bytes += open->held_bytes;
    open->needs_trial = p->out_of_step;
    p->reading[CLIENT] = open;
    report_begin(&p->context, open->exchange);
    await_response(p, open);
    return HTTP1_AS_FRAMED;
}

static enum upgrade upgrade_of(const struct message *response)
{
    if (response->status != 101)
        return UPGRADE_OTHER;
    if (slice_equal_nocase(message_header(response, "upgrade"), S("h2c")))
        return UPGRADE_HTTP2;
    return message_is_websocket(response) ? UPGRADE_WEBSOCKET : UPGRADE_OTHER;
}

static enum http1_sequel on_response_head(void *user, struct message *m)
{
    struct pairing *p = user;
    if (m->status / 100 == 1 && m->status != 101)
        return HTTP1_AS_FRAMED;
    p->in_response = true;
    struct open_exchange *open = p->reading[SERVER] = take_waiting(p);
    struct slice method = S("");
    if (open) {
        open->exchange->response = m;
        method = open->exchange->request->method;
        p->pipelines |= open->gap_followed;
        report_progress(&p->context, open->exchange);
    } else if (m->status != 408) { /* which a server may send as it closes an idle connection */
        count(p, responses_unpaired)++;
        note_loss(p);
    }
    p->tunnel = m->status / 100 == 2 && slice_equal(method, S("CONNECT"));
    if (open && p->tunnel)
        buffer_add(&p->tunnel_host, open->exchange->request->host);
    p->upgrade = upgrade_of(m);
    report_lasting(&p->context, message_is_event_stream(m));
    p->switching = p->tunnel || m->status == 101;
    return p->switching ? HTTP1_SWITCHED : slice_equal(method, S("HEAD")) ? HTTP1_NO_BODY : HTTP1_AS_FRAMED;
}

static void keep_message(struct pairing *p, enum side side, struct arena *arena)
{
    struct open_exchange *open = TAKE(p->reading[side]);
    if (!open)
        return;
    open->held_bytes += arena->held_bytes;
    p->held_bytes += arena->held_bytes;
    arena_absorb(&open->exchange->arena, arena);
    if (side == CLIENT)
        report_progress(&p->context, open->exchange);
    if (side == SERVER && p->upgrade != UPGRADE_OTHER) {
        p->upgraded = open;
        return;
    }
    if (side == CLIENT || !open->needs_trial) {
        settle(p, open, side, report_end);
        return;
    }
    p->on_trial = open;
    *p->context.wake_ns = p->now_ns + TRIAL_NS;
    if (p->pipelines)
        note_loss(p);
}

static void on_request(void *user, struct message *m UNUSED, struct arena *arena)
{
    keep_message(user, CLIENT, arena);
}

static void on_response(void *user, struct message *m UNUSED, struct arena *arena)
{
    struct pairing *p = user;
    p->in_response = false;
    report_lasting(&p->context, false);
    keep_message(p, SERVER, arena);
}

static void on_client_skipped(void *user, size_t len)
{
    struct pairing *p = user;
    count(p, http_skipped) += len;
    lose_request(p);
}

static void on_server_skipped(void *user, size_t len)
{
    struct pairing *p = user;
    count(p, http_skipped) += len;
    lose_response(p);
}

static void begin_input(struct pairing *p, enum side from, int64_t now_ns)
{
    p->before_ns = p->now_ns;
    p->now_ns = now_ns;
    p->loss_reported = false;
    if (from == CLIENT)
        return;
    /* The rest of a lost request belongs before its answer, not before the next request. */
    if (p->client_adrift)
        http1_end(p->readers[CLIENT], false, now_ns);
    p->answer_due = false;
}

static void end_side(struct pairing *p, enum side side, bool orderly)
{
    http1_end(p->readers[side], orderly, p->now_ns);
    if (side == CLIENT)
        return;
    end_trial(p, true);
    stop_waiting(p, &count(p, requests_unanswered));
}

/* NULL if it is to a protocol that we do not read. */
static struct stream *follow_upgrade(struct pairing *p, const struct stream_context *context)
{
    AUTO_FREE struct open_exchange *open = TAKE(p->upgraded);
    struct exchange *exchange = open ? open->exchange : NULL;
    if (p->upgrade == UPGRADE_HTTP2)
        return stream_http2(context, exchange);
    return exchange ? stream_websocket(context, exchange) : NULL;
}

static void switch_protocol(struct pairing *p)
{
    end_side(p, CLIENT, false);
    end_side(p, SERVER, false);
    struct stream_context context = p->context;
    context.opened_ns = p->now_ns;
    context.depth++;
    if (p->tunnel) {
        context.server_name = buffer_slice(&p->tunnel_host);
        context.secure = false; /* TLS to the proxy ends there */
    }
    p->successor = follow_upgrade(p, &context);
    if (!p->successor)
        p->successor = p->tunnel && context.depth < MAX_TUNNEL_DEPTH
                           ? stream_sniff(&context)
                           : stream_opaque(&context, UNREADABLE_OTHER);
    if (p->ended[CLIENT])
        p->successor->ops->end(p->successor, CLIENT, false, p->now_ns);
}

static void feed(struct stream *stream, enum side from, struct slice bytes, int64_t now_ns)
{
    struct pairing *p = (struct pairing *)stream;
    if (!p->successor) {
        p->after_server_gap = false;
        begin_input(p, from, now_ns);
        bytes = slice_from(bytes, http1_feed(p->readers[from], bytes, now_ns));
        if (p->switching)
            switch_protocol(p);
    }
    if (p->successor && bytes.len)
        p->successor->ops->feed(p->successor, from, bytes, now_ns);
}

static void gap(struct stream *stream, enum side from, uint64_t lost, int64_t now_ns)
{
    struct pairing *p = (struct pairing *)stream;
    if (p->successor) {
        p->successor->ops->gap(p->successor, from, lost, now_ns);
        return;
    }
    begin_input(p, from, now_ns);
    if (from == CLIENT && p->waiting_count && !p->reading[CLIENT] && !p->client_adrift)
        p->newest_waiting->gap_followed = true;
    if (!http1_gap(p->readers[from], lost, now_ns))
        (from == CLIENT ? lose_request : lose_response)(p);
    p->after_server_gap |= from == SERVER;
}

static void end(struct stream *stream, enum side from, bool orderly, int64_t now_ns)
{
    struct pairing *p = (struct pairing *)stream;
    if (p->successor) {
        p->successor->ops->end(p->successor, from, orderly, now_ns);
        return;
    }
    begin_input(p, from, now_ns);
    p->ended[from] = true;
    end_side(p, from, orderly);
}

static void wake(struct stream *stream, int64_t now_ns)
{
    struct pairing *p = (struct pairing *)stream;
    if (p->successor)
        p->successor->ops->wake(p->successor, now_ns);
    else
        end_trial(p, true);
}

static size_t held_bytes(const struct stream *stream)
{
    const struct pairing *p = (const struct pairing *)stream;
    size_t own = sizeof(*p) + p->tunnel_host.capacity;
    return own + (p->successor ? p->successor->ops->held_bytes(p->successor) : p->held_bytes) +
           http1_held_bytes(p->readers[CLIENT]) + http1_held_bytes(p->readers[SERVER]);
}

static bool is_at_rest(const struct stream *stream)
{
    const struct pairing *p = (const struct pairing *)stream;
    return !p->successor && !p->switching && !p->reading[CLIENT] && !p->in_response && !p->waiting_count &&
           !p->on_trial && !p->out_of_step;
}

static void discard(const struct stream_context *context UNUSED, struct exchange *exchange)
{
    exchange_free(exchange);
}

static void release(struct stream *stream)
{
    struct pairing *p = (struct pairing *)stream;
    if (p->on_trial)
        settle(p, p->on_trial, SERVER, discard);
    for (struct open_exchange *open; (open = take_waiting(p));)
        settle(p, open, SERVER, discard);
    for (enum side side = CLIENT; side <= SERVER; side++) {
        if (p->reading[side])
            settle(p, p->reading[side], side, discard);
        http1_reader_free(p->readers[side]);
    }
    if (p->successor)
        p->successor->ops->release(p->successor);
    buffer_free(&p->tunnel_host);
    free(p);
}

struct stream *stream_http1(const struct stream_context *context, bool after_loss)
{
    static const struct stream_ops ops = {feed, gap, end, wake, held_bytes, release, is_at_rest};
    static const struct http1_events requests = {on_request_head, on_request, on_client_skipped};
    static const struct http1_events responses = {on_response_head, on_response, on_server_skipped};
    struct pairing *p = must_alloc(sizeof(*p));
    *p = (struct pairing){
        .stream = {&ops},
        .context = *context,
        .readers = {http1_reader_new(HTTP1_REQUESTS, &requests, p),
                    http1_reader_new(HTTP1_RESPONSES, &responses, p)},
        .had_loss = after_loss,
        .out_of_step = after_loss,
        .now_ns = context->opened_ns,
    };
    STAILQ_INIT(&p->waiting);
    count(p, connections_http)++;
    port_set_add(&context->output->http_ports, context->ends[SERVER].port);
    return &p->stream;
}
