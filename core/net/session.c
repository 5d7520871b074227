#include "core/net/session.h"

#include "core/base/clock.h"
#include "core/wire/coding.h"
#include "core/wire/grpc.h"
#include "core/wire/sse.h"

#define NEVER INT64_MAX
/* A client that sees the head and the break at once reports no answer, rather than a part of one. */
#define BREAK_OFF_NS (10 * NS_PER_MS)
#define LAST_WORD_NS (1000 * NS_PER_MS)

void session_init(struct session *s, const struct session_ops *ops, const struct session_setup *setup)
{
    s->ops = ops;
    s->setup = *setup;
    TAILQ_INIT(&s->dialogues);
}

struct dialogue *dialogue_open(struct session *s)
{
    struct dialogue *d = must_alloc(sizeof(*d));
    d->session = s;
    TAILQ_INSERT_TAIL(&s->dialogues, d, entry);
    return d;
}

static void dialogue_free(struct session *s, struct dialogue *d)
{
    TAILQ_REMOVE(&s->dialogues, d, entry);
    arena_free(&d->arena);
    buffer_free(&d->body);
    buffer_free(&d->outgoing);
    free(d);
}

static void tell_heard(struct dialogue *d)
{
    d->heard_ns = clock_monotonic_ns();
    d->session->setup.events->on_heard(d->session->setup.user, d);
    dialogue_advance(d);
}

static void count_part(struct dialogue *d)
{
    d->parts_heard++;
    *list_push(&d->arena, &d->heard->cues) = (struct cue){.after = d->parts_said};
}

void dialogue_hear_bytes(struct dialogue *d, struct slice bytes)
{
    if (d->body.len + bytes.len > MAX_BODY_BYTES)
        d->heard->omitted = S(OMITTED_TOO_LARGE);
    if (d->heard->omitted.len)
        return;
    buffer_add(&d->body, bytes);
    d->heard->body = buffer_slice(&d->body);
    struct slice rest = slice_from(d->heard->body, d->counted_bytes);
    while (message_is_grpc(d->heard) && grpc_next_message(&rest).len)
        count_part(d);
    d->counted_bytes = d->body.len - rest.len;
    tell_heard(d);
}

void dialogue_hear_message(struct dialogue *d, const struct socket_message *message)
{
    d->counted_bytes += sizeof(*message) + message->body.len;
    if (d->counted_bytes > MAX_BODY_BYTES) {
        d->heard->omitted = S(OMITTED_TOO_LARGE);
        dialogue_abort(d);
        return;
    }
    *list_push(&d->arena, &d->heard->messages) =
        (struct socket_message){message->type, message->code, arena_copy(&d->arena, message->body)};
    count_part(d);
    tell_heard(d);
}

static void keep_body(struct dialogue *d)
{
    d->heard->ended_ns = clock_wall_ns();
    if (d->body.len == 0)
        return;
    d->heard->body = (struct slice){0};
    if (d->heard->omitted.len)
        buffer_free(&d->body);
    else
        message_decode_body(&d->arena, d->heard, &d->body);
}

void dialogue_hear_end(struct dialogue *d)
{
    d->heard_all = true;
    d->heard->unfinished = false;
    keep_body(d);
    tell_heard(d);
}

void dialogue_abort(struct dialogue *d)
{
    if (!d->over)
        d->session->ops->abort(d);
    d->over = true;
}

static bool has_parts_left(const struct dialogue *d)
{
    return d->unsaid.len || d->parts_said < d->script->messages.count;
}

static int64_t last_active_ns(const struct dialogue *d)
{
    return d->heard_ns > d->said_ns ? d->heard_ns : d->said_ns;
}

/*
 * Once a gRPC call has its status, the client drops what it had yet to send, and one message too many would
 * go unseen. So the status waits for the client to finish, or to fall silent.
 */
static int64_t end_due_ns(const struct dialogue *d)
{
    bool may_say_more = d->session->setup.is_server && !d->heard_all && message_is_grpc(d->heard);
    return may_say_more ? last_active_ns(d) + LAST_WORD_NS : 0;
}

/* A socket with nothing to say but an uncued close hears the client out first. */
static bool only_closes(const struct dialogue *d)
{
    const struct message *script = d->script;
    return d->session->setup.is_server && !d->heard_all && script->messages.count == 1 &&
           script->messages.items[0].type == SOCKET_CLOSE && script->cues.count == 0;
}

/* When the next part is to be said, or else the end. */
static int64_t next_due_ns(const struct dialogue *d)
{
    if (d->held_until_ns && !d->over)
        return d->held_until_ns;
    if (!d->script || d->said_all || d->over)
        return NEVER;
    if (!has_parts_left(d))
        return end_due_ns(d);
    if (only_closes(d))
        return last_active_ns(d) + LAST_WORD_NS;
    const struct session_setup *setup = &d->session->setup;
    struct cue cue =
        d->parts_said < d->script->cues.count ? d->script->cues.items[d->parts_said] : (struct cue){0};
    if (cue.after <= d->parts_heard || d->heard_all)
        return setup->keeps_timing ? d->said_ns + cue.delay_ns : 0;
    return setup->patience_ns ? last_active_ns(d) + setup->patience_ns : NEVER;
}

static void say_next_part(struct dialogue *d)
{
    const struct message *script = d->script;
    if (d->unsaid.len == 0) {
        d->session->ops->say_message(d, &script->messages.items[d->parts_said++]);
        return;
    }
    struct slice part = message_is_event_stream(script) ? sse_next_event(&d->unsaid)
                        : message_is_grpc(script)       ? grpc_next_message(&d->unsaid)
                                                        : (struct slice){0};
    if (part.len == 0) {
        part = d->unsaid;
        d->unsaid.len = 0;
    }
    d->session->ops->say_bytes(d, part);
    d->parts_said++;
}

static void begin(struct dialogue *d, const struct message *script)
{
    d->held_until_ns = 0;
    if (!script) {
        d->is_reset = !d->script;
        dialogue_abort(d);
        return;
    }
    d->script = script;
    d->unsaid = script->body;
    d->said_ns = clock_monotonic_ns();
    d->said_all = !d->over && d->session->ops->say_head(d);
}

void dialogue_advance(struct dialogue *d)
{
    if (d->held_until_ns && next_due_ns(d) <= clock_monotonic_ns())
        begin(d, TAKE(d->held));
    if (d->held_until_ns)
        return;
    int64_t now_ns = clock_monotonic_ns();
    while (next_due_ns(d) <= now_ns && has_parts_left(d)) {
        say_next_part(d);
        d->said_ns = now_ns;
    }
    if (next_due_ns(d) > now_ns)
        return;
    /* What was recorded without an end is left open. */
    d->said_all = true;
    if (!d->script->unfinished)
        d->session->ops->say_end(d);
    else if (d->mishap && d->mishap->breaks_off)
        d->held_until_ns = now_ns + BREAK_OFF_NS;
}

int64_t dialogue_delayed_until_ns(const struct dialogue *d)
{
    return d->mishap && d->mishap->delay_ns ? d->asked_ns + d->mishap->delay_ns : 0;
}

void dialogue_say(struct dialogue *d, const struct message *script)
{
    d->held_until_ns = dialogue_delayed_until_ns(d);
    if (d->held_until_ns)
        d->held = script;
    else
        begin(d, script);
    dialogue_advance(d);
}

static void on_alarm(uv_timer_t *alarm)
{
    struct session *s = alarm->data;
    struct dialogue *d;
    TAILQ_FOREACH (d, &s->dialogues, entry)
        dialogue_advance(d);
    session_settle(s);
}

static void set_alarm(struct session *s, int64_t due_ns)
{
    if (!s->alarm) {
        s->alarm = must_alloc(sizeof(*s->alarm));
        uv_timer_init(s->setup.loop, s->alarm);
        s->alarm->data = s;
    }
    int64_t left_ns = due_ns - clock_monotonic_ns();
    uv_timer_start(s->alarm, on_alarm, left_ns > 0 ? (uint64_t)(left_ns / NS_PER_MS) + 1 : 0, 0);
}

/* Dialogues are freed only here, outside any event, so that no protocol has one pulled from under it. */
void session_settle(struct session *s)
{
    s->ops->flush(s);
    int64_t first_due_ns = NEVER;
    for (struct dialogue *d = TAILQ_FIRST(&s->dialogues), *next; d; d = next) {
        next = TAILQ_NEXT(d, entry);
        int64_t due_ns = next_due_ns(d);
        first_due_ns = due_ns < first_due_ns ? due_ns : first_due_ns;
        if (!d->over)
            continue;
        if (d->heard && !d->heard_all)
            keep_body(d);
        s->setup.events->on_over(s->setup.user, d);
        dialogue_free(s, d);
    }
    if (first_due_ns != NEVER)
        set_alarm(s, first_due_ns);
}

void session_feed(struct session *s, struct slice bytes)
{
    s->ops->feed(s, bytes);
    session_settle(s);
}

void session_cut(struct session *s)
{
    struct dialogue *d;
    TAILQ_FOREACH (d, &s->dialogues, entry)
        dialogue_abort(d);
    session_settle(s);
}

void session_end(struct session *s, bool orderly)
{
    s->ops->end(s, orderly);
    session_cut(s);
}

void session_ask(struct session *s, const struct message *request)
{
    dialogue_say(dialogue_open(s), request);
    session_settle(s);
}

static void free_alarm(uv_handle_t *alarm)
{
    free(alarm);
}

void session_free(struct session *s)
{
    if (!s)
        return;
    s->ops->release(s);
    for (struct dialogue *d = TAILQ_FIRST(&s->dialogues), *next; d; d = next) {
        next = TAILQ_NEXT(d, entry);
        dialogue_free(s, d);
    }
    if (s->alarm)
        uv_close((uv_handle_t *)s->alarm, free_alarm);
    free(s);
}
