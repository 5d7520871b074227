/* Adds the messages of a WebSocket to the exchange that opened it, which lasts as long as the socket. */
#include "core/wire/websocket.h"

#include "capture/stream/protocols.h"
#include "core/base/allowance.h"
#include "core/wire/cues.h"

struct speaker {
    struct socket *socket;
    enum side side;
    struct message *message;
    struct websocket_reader *reader; /* NULL once its messages are omitted */
    struct arena arena;              /* holds them until the end, so that they can be dropped */
    size_t kept_bytes;
    struct cue_track cues;
    bool done;
};

struct socket {
    struct stream stream;
    struct stream_context context;
    struct exchange *exchange; /* NULL once reported */
    struct speaker speakers[2];
    bool closed; /* by either side, and not just by the end of the capture */
    int64_t now_ns;
};

static void on_message(void *user, const struct socket_message *message)
{
    struct speaker *speaker = user;
    struct socket *s = speaker->socket;
    speaker->kept_bytes += sizeof(*message) + message->body.len;
    if (speaker->kept_bytes > MAX_BODY_BYTES)
        return;
    if (!allowance_covers(message->body.len + speaker->message->messages.count * 2 * sizeof(*message))) {
        speaker->kept_bytes = MAX_BODY_BYTES + 1;
        return;
    }
    struct slice body = arena_copy(&speaker->arena, message->body);
    *list_push(&speaker->arena, &speaker->message->messages) =
        (struct socket_message){message->type, message->code, body};
    cues_add_part(&speaker->cues, s->speakers[other_side(speaker->side)].cues.parts, s->now_ns);
    if (speaker->side == CLIENT)
        report_progress(&s->context, s->exchange);
    if (message->type == SOCKET_CLOSE)
        speaker->done = s->closed = true;
}

static void omit_messages(struct speaker *speaker, struct slice why)
{
    struct message *m = speaker->message;
    m->omitted = why;
    memset(&m->messages, 0, sizeof(m->messages));
    memset(&m->cues, 0, sizeof(m->cues));
    if (speaker->side == CLIENT)
        report_progress(&speaker->socket->context, speaker->socket->exchange);
    arena_free(&speaker->arena);
    websocket_reader_free(TAKE(speaker->reader));
}

static void finish_if_done(struct socket *s)
{
    if (!s->exchange || !s->speakers[CLIENT].done || !s->speakers[SERVER].done)
        return;
    for (enum side side = CLIENT; side <= SERVER; side++) {
        struct speaker *speaker = &s->speakers[side];
        speaker->message->unfinished |= speaker->reader && websocket_in_message(speaker->reader);
        arena_absorb(&s->exchange->arena, &speaker->arena);
    }
    s->exchange->response->unfinished |= !s->closed;
    s->exchange->response->ended_ns = s->now_ns;
    report_lasting(&s->context, false);
    report_end(&s->context, TAKE(s->exchange));
}

static void feed(struct stream *stream, enum side from, struct slice bytes, int64_t now_ns)
{
    struct socket *s = (struct socket *)stream;
    struct speaker *speaker = &s->speakers[from];
    s->now_ns = now_ns;
    if (speaker->done || !speaker->reader)
        return;
    bool readable = websocket_feed(speaker->reader, bytes);
    if (speaker->kept_bytes > MAX_BODY_BYTES || websocket_too_large(speaker->reader))
        omit_messages(speaker, S(OMITTED_TOO_LARGE));
    else if (!readable)
        omit_messages(speaker, S(OMITTED_CODING));
    finish_if_done(s);
}

static void gap(struct stream *stream, enum side from, uint64_t lost UNUSED, int64_t now_ns UNUSED)
{
    struct speaker *speaker = &((struct socket *)stream)->speakers[from];
    if (!speaker->done && speaker->reader)
        omit_messages(speaker, S(OMITTED_GAP));
}

static void end(struct stream *stream, enum side from, bool orderly, int64_t now_ns)
{
    struct socket *s = (struct socket *)stream;
    s->now_ns = now_ns;
    s->closed |= orderly;
    s->speakers[from].done = true;
    finish_if_done(s);
}

static void wake(struct stream *stream UNUSED, int64_t now_ns UNUSED)
{
}

static size_t held_bytes(const struct stream *stream)
{
    const struct socket *s = (const struct socket *)stream;
    size_t held = sizeof(*s) + (s->exchange ? s->exchange->arena.held_bytes : 0);
    for (enum side side = CLIENT; side <= SERVER; side++) {
        const struct speaker *speaker = &s->speakers[side];
        held += speaker->arena.held_bytes + (speaker->reader ? websocket_held_bytes(speaker->reader) : 0);
    }
    return held;
}

static void release(struct stream *stream)
{
    struct socket *s = (struct socket *)stream;
    for (enum side side = CLIENT; side <= SERVER; side++) {
        websocket_reader_free(s->speakers[side].reader);
        arena_free(&s->speakers[side].arena);
    }
    exchange_free(s->exchange);
    free(s);
}

static bool agrees_to_deflate(const struct message *response)
{
    EACH (header, response->headers)
        if (slice_equal_nocase(header->name, S("sec-websocket-extensions")) &&
            slice_find_nocase(header->value, S("permessage-deflate")) != NOT_FOUND)
            return true;
    return false;
}

struct stream *stream_websocket(const struct stream_context *context, struct exchange *upgraded)
{
    static const struct stream_ops ops = {feed, gap, end, wake, held_bytes, release};
    static const struct websocket_events events = {.on_message = on_message};
    struct socket *s = must_alloc(sizeof(*s));
    *s = (struct socket){.stream = {&ops}, .context = *context, .exchange = upgraded};
    for (enum side side = CLIENT; side <= SERVER; side++) {
        struct speaker *speaker = &s->speakers[side];
        speaker->socket = s;
        speaker->side = side;
        speaker->message = side == CLIENT ? upgraded->request : upgraded->response;
        speaker->reader = websocket_reader_new(agrees_to_deflate(upgraded->response), &events, speaker);
        /* What an upgrade with a body noted of that body would not be of its messages. */
        memset(&speaker->message->cues, 0, sizeof(speaker->message->cues));
        speaker->cues = cues_begin(&speaker->arena, speaker->message);
    }
    tally_of(context->output->tally, websockets)++;
    report_lasting(context, true);
    return &s->stream;
}
