#include "core/store/nats/sender.h"

#include "core/base/clock.h"
#include "core/base/display.h"
#include "core/store/nats/background.h"

#define FIRST_PAUSE_NS (100 * NS_PER_MS)
#define LONGEST_PAUSE_NS (2 * NS_PER_SECOND)
#define LONGEST_START_NS (500 * NS_PER_MS)
#define DEFAULT_SPOOL_BYTES (UINT64_C(1) << 30)

struct sender {
    /* The thread's own. */
    struct client client;
    struct stream_state stream;
    bool was_let_in;

    struct background background; /* its lock guards the rest */
    struct outbox *outbox;
    uint64_t max_spool_bytes;
    struct sender_status status;
    struct error why;
    uint64_t attempts, failures;
    bool is_hurried; /* someone waits, so the next attempt is due at once */
};

/* Each new connection looks at the stream again: it may have been removed or changed. */
static bool reach_stream(struct sender *s, struct error *err)
{
    return client_is_open(&s->client) || jetstream_find(&s->client, MISSING_IS_MADE, &s->stream, err);
}

static void note_attempt(struct sender *s, bool succeeded, const struct error *why)
{
    s->attempts++;
    s->status.is_stuck = !succeeded;
    s->status.is_refused = !succeeded && !why->machine && !s->was_let_in;
    if (!succeeded) {
        s->why = *why;
        s->failures++;
    }
    background_announce(&s->background);
}

/* Called with the lock, which it gives up meanwhile. With no message, it only looks for the server. */
static void attempt(struct sender *s, const struct outgoing *message)
{
    struct error why;
    bool is_duplicate = false;
    s->is_hurried = false;
    background_unlock(&s->background);
    int64_t known_ns = s->stream.made_ns;
    bool succeeded = reach_stream(s, &why) &&
                     (!message || jetstream_publish(&s->client, &s->stream, *message, &is_duplicate, &why));
    if (!succeeded)
        client_close(&s->client);
    background_lock(&s->background);
    s->status.replaced_streams += s->was_let_in && known_ns != s->stream.made_ns;
    if (succeeded && message) {
        s->was_let_in = true;
        *(is_duplicate ? &s->status.duplicate_cases : &s->status.sent_cases) += message->is_case;
        outbox_pop(s->outbox);
    }
    note_attempt(s, succeeded, &why);
}

static void *run(void *user)
{
    struct sender *s = user;
    struct background *b = &s->background;
    background_lock(b);
    for (int64_t pause_ns = FIRST_PAUSE_NS; !b->is_stopping;) {
        struct outgoing message;
        bool has_message = outbox_peek(s->outbox, &message);
        if (!has_message && s->attempts && !s->status.is_stuck) {
            background_announce(b);
            background_wait(b, clock_monotonic_ns() + LONGEST_PAUSE_NS);
            continue;
        }
        attempt(s, has_message ? &message : NULL);
        int64_t due_ns = clock_monotonic_ns() + pause_ns;
        while (s->status.is_stuck && !s->is_hurried && !b->is_stopping && background_wait(b, due_ns)) {
        }
        pause_ns =
            s->status.is_stuck ? (int64_t)min_size(2 * (size_t)pause_ns, LONGEST_PAUSE_NS) : FIRST_PAUSE_NS;
    }
    background_unlock(b);
    return NULL;
}

static void await_first_attempt(struct sender *s, int64_t deadline_ns)
{
    background_lock(&s->background);
    while (s->attempts == 0 && background_wait(&s->background, deadline_ns)) {
    }
    background_unlock(&s->background);
}

struct sender *sender_start(const struct stream_address *address, const struct store_target *target,
                            struct error *err)
{
    struct sender *s = must_alloc(sizeof(*s));
    background_init(&s->background);
    s->client = (struct client){address, &s->background.is_stopping};
    s->max_spool_bytes = target->spool_bytes ? target->spool_bytes : DEFAULT_SPOOL_BYTES;
    s->outbox = outbox_open(target->spool, address, s->max_spool_bytes, err);
    if (!s->outbox || !background_start(&s->background, run, s, err)) {
        sender_stop(s);
        return NULL;
    }
    await_first_attempt(s, target->on_trouble ? clock_monotonic_ns() + LONGEST_START_NS : INT64_MAX);
    return s;
}

struct sender_status sender_status(struct sender *s, struct error *why)
{
    background_lock(&s->background);
    struct sender_status status = s->status;
    status.spool = *outbox_tally(s->outbox);
    status.is_idle = outbox_is_empty(s->outbox);
    if (status.is_stuck)
        *why = s->why;
    background_unlock(&s->background);
    return status;
}

const char *sender_spool_path(const struct sender *s)
{
    return outbox_path(s->outbox);
}

/* With the lock. Waits until there is room for `message`, or without one until all is sent. */
static bool await(struct sender *s, const struct outgoing *message, int64_t deadline_ns, struct error *err)
{
    uint64_t failures = s->failures;
    s->is_hurried = true;
    background_announce(&s->background);
    while (!outbox_is_empty(s->outbox) && !(message && outbox_has_room(s->outbox, *message))) {
        if (s->failures != failures) {
            *err = s->why;
            return false;
        }
        if (!background_wait(&s->background, deadline_ns))
            return fail(err, "the server of %s is slow", s->client.address->url) || fail_for_now(err);
    }
    return true;
}

static bool put(struct sender *s, struct outgoing message, bool may_wait, struct error *err)
{
    if (may_wait && !outbox_has_room(s->outbox, message) && !await(s, &message, INT64_MAX, err))
        return false;
    if (outbox_has_room(s->outbox, message))
        return outbox_put(s->outbox, message, err);
    error_set(err, "the spool of %s in %s has no room for %s more", size_text(s->max_spool_bytes).text,
              outbox_path(s->outbox), size_text(message.frame.len).text);
    error_hint(err, "bring the server back, or raise --spool-size");
    return fail_for_now(err);
}

bool sender_put(struct sender *s, struct outgoing message, bool may_wait, struct error *err)
{
    background_lock(&s->background);
    bool is_kept = put(s, message, may_wait, err);
    background_announce(&s->background);
    background_unlock(&s->background);
    return is_kept;
}

bool sender_drain(struct sender *s, int64_t deadline_ns, struct error *err)
{
    background_lock(&s->background);
    bool is_idle = await(s, NULL, deadline_ns, err);
    background_unlock(&s->background);
    return is_idle;
}

void sender_stop(struct sender *s)
{
    if (!s)
        return;
    background_stop(&s->background);
    client_close(&s->client);
    outbox_close(s->outbox);
    free(s);
}
