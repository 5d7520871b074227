/* Cuts each side's bytes into records, and finds the next record after a gap. */
#include "capture/stream/protocols.h"
#include "capture/tls/connection.h"
#include "core/base/clock.h"

/* The record after a gap tells how much plain text was lost. The inner stream waits this long to hear. */
#define SIZING_WAIT_NS (100 * NS_PER_MS)

enum { MIN_SEALED_BYTES = RECORD_HEADER_BYTES + 16, MAJOR_VERSION = 3 };

static const struct slice change_cipher_header = S_INIT("\x14\x03\x03\x00\x01");

static bool is_header(struct slice bytes)
{
    return bytes.ptr[0] >= CHANGE_CIPHER_SPEC && bytes.ptr[0] <= APPLICATION_DATA + 1 /* a heartbeat */ &&
           bytes.ptr[1] == MAJOR_VERSION && record_len(bytes) <= MAX_RECORD_BYTES;
}

static bool may_start_with(struct slice bytes, struct slice prefix)
{
    return bytes.ptr[0] == prefix.ptr[0] && slice_starts_with(bytes, slice_head(prefix, bytes.len));
}

/* Strict enough that ciphertext passes once in 60 MB, and then its tag gives it away. */
static bool may_begin_record(const struct direction *d, struct slice bytes)
{
    if (d->channel.epoch == EPOCH_PLAIN && may_start_with(bytes, change_cipher_header))
        return true;
    return may_start_with(bytes, S("\x17\x03\x03")) &&
           (bytes.len < RECORD_HEADER_BYTES ||
            (record_len(bytes) >= MIN_SEALED_BYTES && record_len(bytes) <= MAX_RECORD_BYTES));
}

static void lose_place(struct direction *d, uint64_t len, int64_t now_ns)
{
    d->hunting = true;
    d->channel.maybe_passed += len / MIN_SEALED_BYTES + 1;
    pass_over(d, len, now_ns);
}

/* Returns how many bytes it is done with: 0 if it needs more. */
static size_t hunt(struct tls_connection *c, enum side from, struct slice bytes, int64_t now_ns)
{
    struct direction *d = &c->directions[from];
    size_t junk = 0;
    while (junk < bytes.len && !may_begin_record(d, slice_from(bytes, junk)))
        junk++;
    if (!junk) {
        if (bytes.len < record_len(bytes))
            return 0;
        d->hunting = !take_record(c, from, slice_head(bytes, record_len(bytes)), now_ns);
        if (!d->hunting)
            return record_len(bytes);
        junk = 1;
    }
    tally_of(c->tls->tally, tls_skipped) += junk;
    lose_place(d, junk, now_ns);
    return junk;
}

/* Without the TCP handshake, the stream below can only guess which side is the client. */
static void turn_round(struct tls_connection *c)
{
    struct endpoint client = c->context.ends[SERVER];
    c->context.ends[SERVER] = c->context.ends[CLIENT];
    c->context.ends[CLIENT] = client;
    c->swapped = true;
}

static enum side true_side(const struct tls_connection *c, enum side side)
{
    return c->swapped ? other_side(side) : side;
}

/* Returns the start of a record that is not yet whole. */
static struct slice take_records(struct tls_connection *c, enum side from, struct slice bytes, int64_t now_ns)
{
    struct direction *d = &c->directions[from];
    while (bytes.len >= (d->hunting ? 1 : RECORD_HEADER_BYTES) && !d->abandoned) {
        size_t len = record_len(bytes);
        if (d->hunting) {
            len = hunt(c, from, bytes, now_ns);
        } else if (!is_header(bytes) && !c->greeted) {
            abandon(c, TALLY_tls_handshake_missed, 0, now_ns);
            break;
        } else if (!is_header(bytes)) {
            note_undecrypted(c, TALLY_tls_bad_record, 0, now_ns);
            lose_place(d, 0, now_ns);
            continue;
        } else if (len <= bytes.len) {
            take_record(c, from, slice_head(bytes, len), now_ns);
        }
        if (!len || len > bytes.len)
            break;
        bytes = slice_from(bytes, len);
    }
    return bytes;
}

/* Only a record that spans packets is copied. Returns what follows it. */
static struct slice finish_partial(struct tls_connection *c, enum side from, struct slice bytes,
                                   int64_t now_ns)
{
    struct direction *d = &c->directions[from];
    while (d->partial.len && bytes.len && !d->abandoned) {
        size_t goal = d->partial.len < RECORD_HEADER_BYTES ? RECORD_HEADER_BYTES
                                                           : record_len(buffer_slice(&d->partial));
        struct slice part = slice_head(bytes, goal - d->partial.len);
        buffer_add(&d->partial, part);
        bytes = slice_from(bytes, part.len);
        struct slice rest = take_records(c, from, buffer_slice(&d->partial), now_ns);
        if (rest.len < d->partial.len)
            buffer_drop_front(&d->partial, d->partial.len - rest.len);
    }
    return bytes;
}

static int64_t sooner(int64_t a_ns, int64_t b_ns)
{
    return !a_ns || (b_ns && b_ns < a_ns) ? b_ns : a_ns;
}

static void set_alarm(struct tls_connection *c)
{
    int64_t wake_ns = c->inner_wake_ns;
    for (enum side side = CLIENT; side <= SERVER; side++)
        if (c->directions[side].unread && (c->inner || !c->counted))
            wake_ns = sooner(wake_ns, c->directions[side].unread_ns + SIZING_WAIT_NS);
    *c->context.wake_ns = wake_ns;
}

static void feed(struct stream *stream, enum side from, struct slice bytes, int64_t now_ns)
{
    struct tls_connection *c = (struct tls_connection *)stream;
    if (!c->greeted && !c->swapped && !c->counted && from == SERVER && bytes.len > RECORD_HEADER_BYTES &&
        bytes.ptr[0] == HANDSHAKE && bytes.ptr[RECORD_HEADER_BYTES] == CLIENT_HELLO)
        turn_round(c);
    from = true_side(c, from);
    struct direction *d = &c->directions[from];
    size_t skipped = min_size(d->skipping, bytes.len);
    d->skipping -= skipped;
    tally_of(c->tls->tally, tls_skipped) += skipped;
    bytes = take_records(c, from, finish_partial(c, from, slice_from(bytes, skipped), now_ns), now_ns);
    if (d->abandoned) {
        report_unreadable(&c->context, UNREADABLE_TLS, bytes.len + d->partial.len, now_ns);
        pass_over(d, bytes.len + d->partial.len, now_ns);
        d->partial.len = 0;
    } else {
        buffer_add(&d->partial, bytes);
    }
    if (!d->partial.len)
        buffer_free(&d->partial);
    set_alarm(c);
}

/* Gives up the record under way. No part of it can be trusted without the whole. */
static void drop_partial(struct tls_connection *c, struct direction *d, int64_t now_ns)
{
    if (!d->partial.len)
        return;
    tally_of(c->tls->tally, tls_skipped) += d->partial.len;
    if (d->hunting || d->partial.len < RECORD_HEADER_BYTES) {
        lose_place(d, d->partial.len, now_ns);
    } else {
        size_t len = record_len(buffer_slice(&d->partial));
        d->skipping = len - d->partial.len;
        d->channel.passed++;
        pass_over(d, len, now_ns);
    }
    buffer_free(&d->partial);
}

static void gap(struct stream *stream, enum side from, uint64_t lost, int64_t now_ns)
{
    struct tls_connection *c = (struct tls_connection *)stream;
    from = true_side(c, from);
    struct direction *d = &c->directions[from];
    drop_partial(c, d, now_ns);
    size_t inside = min_size(d->skipping, lost);
    d->skipping -= inside;
    if (lost > inside)
        lose_place(d, lost - inside, now_ns);
    if (from == CLIENT)
        give_up_early_data(c, TALLY_tls_handshake_missed);
    if (c->counted)
        report_unreadable(&c->context, UNREADABLE_TLS, 0, now_ns);
    set_alarm(c);
}

static void end(struct stream *stream, enum side from, bool orderly, int64_t now_ns)
{
    struct tls_connection *c = (struct tls_connection *)stream;
    from = true_side(c, from);
    struct direction *d = &c->directions[from];
    drop_partial(c, d, now_ns);
    if (from == SERVER)
        give_up_early_data(c, TALLY_tls_handshake_missed);
    if (d->unread && !c->agreed)
        note_undecrypted(c, TALLY_tls_handshake_missed, 0, d->unread_ns);
    tell_unread(c, from);
    d->ended = true;
    if (c->inner)
        c->inner->ops->end(c->inner, from, orderly, now_ns);
    set_alarm(c);
}

static void wake(struct stream *stream, int64_t now_ns)
{
    struct tls_connection *c = (struct tls_connection *)stream;
    for (enum side side = CLIENT; side <= SERVER; side++)
        if (now_ns - c->directions[side].unread_ns >= SIZING_WAIT_NS)
            tell_unread(c, side);
    if (c->inner_wake_ns && c->inner_wake_ns <= now_ns) {
        c->inner_wake_ns = 0;
        c->inner->ops->wake(c->inner, now_ns);
    }
    set_alarm(c);
}

static size_t held_bytes(const struct stream *stream)
{
    const struct tls_connection *c = (const struct tls_connection *)stream;
    enum { KEY_STATE_BYTES = 1536, INFLATER_BYTES = 40 * 1024 };
    size_t held = sizeof(*c) + c->server_name.capacity + c->early_records.capacity +
                  (c->inner ? c->inner->ops->held_bytes(c->inner) : 0);
    for (enum side side = CLIENT; side <= SERVER; side++) {
        const struct direction *d = &c->directions[side];
        held += d->partial.capacity + d->handshake.message.capacity +
                (d->channel.key.cipher ? KEY_STATE_BYTES : 0) + (d->channel.inflater ? INFLATER_BYTES : 0);
    }
    return held;
}

static void release(struct stream *stream)
{
    struct tls_connection *c = (struct tls_connection *)stream;
    if (c->inner)
        c->inner->ops->release(c->inner);
    for (enum side side = CLIENT; side <= SERVER; side++) {
        channel_clear(&c->directions[side].channel);
        handshake_reader_reset(&c->directions[side].handshake);
        buffer_free(&c->directions[side].partial);
    }
    buffer_free(&c->early_records);
    buffer_free(&c->server_name);
    free(c);
}

struct stream *stream_tls(const struct stream_context *context)
{
    static const struct stream_ops ops = {feed, gap, end, wake, held_bytes, release};
    struct tls_connection *c = must_alloc(sizeof(*c));
    c->stream.ops = &ops;
    c->context = *context;
    c->tls = context->output->tls;
    for (enum side side = CLIENT; side <= SERVER; side++)
        c->directions[side].channel = (struct channel){.tls = c->tls, .side = side};
    tally_of(c->tls->tally, connections_tls)++;
    return &c->stream;
}
