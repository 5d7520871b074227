/* HTTP/1.1, and the WebSocket or tunnel that it may turn into. */
#include "core/base/clock.h"
#include "core/net/session.h"
#include "core/wire/http1.h"
#include "core/wire/http1_write.h"
#include "core/wire/websocket.h"

struct http1_session {
    struct session session;
    struct http1_reader *reader;
    struct websocket_reader *socket; /* after an upgrade */
    struct dialogue *current;        /* until it is over */
    struct buffer out, tunnel;
    bool feeding, said_close, closing, resetting;
};

static struct http1_session *of(const struct dialogue *d)
{
    return (struct http1_session *)d->session;
}

static void finish(struct dialogue *d)
{
    d->over = true;
    if (of(d)->current == d)
        of(d)->current = NULL;
}

static void say_message(struct dialogue *d, const struct socket_message *message)
{
    struct http1_session *h = of(d);
    if (h->socket && !h->said_close)
        websocket_write(&h->out, message, !h->session.setup.is_server);
    h->said_close = h->said_close || message->type == SOCKET_CLOSE;
}

static void on_socket_message(void *user, const struct socket_message *message)
{
    struct http1_session *h = user;
    struct dialogue *d = h->current;
    if (d)
        dialogue_hear_message(d, message);
    if (!d || d->over || message->type != SOCKET_CLOSE)
        return;
    say_message(d, &(struct socket_message){SOCKET_CLOSE, message->code});
    finish(d);
    dialogue_hear_end(d);
    h->closing = true;
}

static void on_ping(void *user, struct slice payload)
{
    struct http1_session *h = user;
    websocket_write_pong(&h->out, payload, !h->session.setup.is_server);
}

/* Compression is neither offered nor accepted. */
static void open_socket(struct http1_session *h)
{
    static const struct websocket_events events = {on_socket_message, on_ping};
    h->socket = websocket_reader_new(false, &events, h);
}

static void abort_dialogue(struct dialogue *d)
{
    struct http1_session *h = of(d);
    h->closing = true;
    h->resetting = h->resetting || d->is_reset;
    if (!h->feeding)
        http1_end(h->reader, false, clock_wall_ns()); /* for what had come of a message */
    finish(d);
}

static enum http1_sequel on_request_head(struct http1_session *h, const struct message *request)
{
    if (slice_equal(request->method, S("CONNECT"))) {
        buffer_add(&h->out, S("HTTP/1.1 200 OK\r\n\r\n"));
        buffer_add(&h->tunnel, request->host.len ? request->host : request->target);
        return HTTP1_SWITCHED;
    }
    /* A response that is still being played cannot be overtaken. */
    if (h->current)
        abort_dialogue(h->current);
    h->current = dialogue_open(&h->session);
    if (slice_equal_nocase(message_header(request, "expect"), S("100-continue")))
        buffer_add(&h->out, S("HTTP/1.1 100 Continue\r\n\r\n"));
    return message_is_websocket(request) ? HTTP1_SWITCHED : HTTP1_AS_FRAMED;
}

static enum http1_sequel on_head(void *user, struct message *m)
{
    struct http1_session *h = user;
    h->session.understood = true;
    if (h->session.setup.is_server)
        return on_request_head(h, m);
    if (h->current)
        h->current->heard_ns = clock_monotonic_ns();
    if (m->status == 101)
        return HTTP1_SWITCHED;
    return h->current && slice_equal(h->current->script->method, S("HEAD")) ? HTTP1_NO_BODY : HTTP1_AS_FRAMED;
}

static void on_message(void *user, struct message *m, struct arena *arena)
{
    struct http1_session *h = user;
    const struct session_setup *setup = &h->session.setup;
    struct dialogue *d = h->current;
    if (!d || d->heard || (!setup->is_server && m->status < 200 && m->status != 101))
        return;
    arena_absorb(&d->arena, arena);
    d->heard = m;
    if (m->unfinished) {
        finish(d);
    } else if (setup->is_server ? message_is_websocket(m) : m->status == 101) {
        open_socket(h);
        m->unfinished = true;
        setup->events->on_heard(setup->user, d);
        if (!setup->is_server) {
            d->said_all = false;
            dialogue_advance(d);
        }
    } else {
        dialogue_hear_end(d);
        if (!setup->is_server)
            finish(d);
    }
}

static void on_piece(void *user, const struct message *m, struct slice bytes)
{
    const struct session_setup *setup = &((struct http1_session *)user)->session.setup;
    if (setup->events->on_piece)
        setup->events->on_piece(setup->user, m, bytes);
}

static void on_skipped(void *user, size_t len UNUSED)
{
    struct http1_session *h = user;
    if (!h->closing)
        h->session.setup.events->on_foreign(h->session.setup.user);
    h->closing = true;
}

static void feed(struct session *s, struct slice bytes)
{
    struct http1_session *h = (struct http1_session *)s;
    if (h->current && !s->setup.is_server && h->current->heard_ns)
        h->current->heard_ns = clock_monotonic_ns();
    h->feeding = true;
    if (!h->socket)
        bytes = slice_from(bytes, http1_feed(h->reader, bytes, clock_wall_ns()));
    if (h->socket && !websocket_feed(h->socket, bytes))
        on_skipped(h, bytes.len);
    h->feeding = false;
    if (h->tunnel.len)
        s->setup.events->on_tunnel(s->setup.user, buffer_slice(&h->tunnel), bytes);
}

static void end(struct session *s, bool orderly)
{
    struct http1_session *h = (struct http1_session *)s;
    h->feeding = true;
    http1_end(h->reader, orderly, clock_wall_ns());
    h->closing = true;
}

static void say_end(struct dialogue *d)
{
    struct http1_session *h = of(d);
    if (h->socket)
        return; /* it ends with a close from either side */
    http1_write_last_chunk(&h->out, d->script);
    finish(d);
}

static bool say_response_head(struct dialogue *d)
{
    struct http1_session *h = of(d);
    const struct message *request = d->heard, *response = d->script;
    if (h->socket && response->status == 101) {
        http1_write_socket_response(&h->out, request, response);
        return false;
    }
    if (!h->socket && http1_write_stream_head(&h->out, request, response))
        return false;
    http1_write_response(&h->out, request, response);
    h->closing =
        h->closing || h->socket || slice_equal_nocase(message_header(request, "connection"), S("close"));
    finish(d);
    return true;
}

/* A client's WebSocket messages wait for the 101. */
static bool say_head(struct dialogue *d)
{
    if (d->session->setup.is_server)
        return say_response_head(d);
    of(d)->current = d;
    http1_write_request(&of(d)->out, d->script);
    return true;
}

static void say_bytes(struct dialogue *d, struct slice bytes)
{
    if (!of(d)->socket)
        http1_write_chunk(&of(d)->out, bytes);
}

static void flush(struct session *s)
{
    struct http1_session *h = (struct http1_session *)s;
    link_write(s->setup.link, buffer_slice(&h->out));
    h->out.len = 0;
    if (h->resetting)
        link_reset(s->setup.link);
    else if (h->closing)
        link_finish(s->setup.link);
}

static void release(struct session *s)
{
    struct http1_session *h = (struct http1_session *)s;
    http1_reader_free(h->reader);
    if (h->socket)
        websocket_reader_free(h->socket);
    buffer_free(&h->out);
    buffer_free(&h->tunnel);
}

static size_t held_bytes(const struct session *s)
{
    const struct http1_session *h = (const struct http1_session *)s;
    return http1_held_bytes(h->reader) + (h->socket ? websocket_held_bytes(h->socket) : 0);
}

struct session *session_http1(const struct session_setup *setup)
{
    static const struct session_ops ops = {feed,           end,   say_head, say_bytes, say_message, say_end,
                                           abort_dialogue, flush, release,  held_bytes};
    static const struct http1_events events = {on_head, on_message, on_skipped, on_piece};
    struct http1_session *h = must_alloc(sizeof(*h));
    session_init(&h->session, &ops, setup);
    h->reader = http1_reader_new(setup->is_server ? HTTP1_REQUESTS : HTTP1_RESPONSES, &events, h);
    return &h->session;
}
