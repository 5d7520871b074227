/* The kind of output behind a nats:// URL. Every message goes by way of the spool. */
#include "core/base/clock.h"
#include "core/base/display.h"
#include "core/store/compressor.h"
#include "core/store/io.h"
#include "core/store/nats/sender.h"
#include "core/store/record.h"
#include "core/store/writer_kind.h"

#include <openssl/rand.h>

/* A service that is told to stop has only so long, and its next start sends the rest. */
#define CLOSING_NS (20 * NS_PER_SECOND)

enum { SENT, DUPLICATE, WAITING, RECOVERED, OVERFLOW, DAMAGED, COUNTER_COUNT };

static const struct counter counter_rows[COUNTER_COUNT] = {
    [SENT] = {"stream_sent", "cases were acknowledged by the server"},
    [DUPLICATE] = {"stream_duplicate", "cases were in the stream already"},
    [WAITING] = {"spool_waiting", "cases wait in the spool"},
    [RECOVERED] = {"spool_recovered", "cases were left in the spool by an earlier start"},
    [OVERFLOW] = {"spool_overflow", "cases were lost for lack of room in the spool",
                  "bring the server back, raise --spool-size, or free the disk"},
    [DAMAGED] = {"spool_damaged", "entries of the spool could not be read",
                 "check the disk that holds --spool"},
};

struct stream_writer {
    struct store_writer base;
    struct arena arena;
    struct stream_address address;
    struct slice key_id;
    struct sender *sender;
    struct compressor *compressor;
    struct buffer text, frame;
    size_t opening_bytes; /* of the text, which stay */
    void (*on_trouble)(const char *path, const struct error *trouble);
    bool is_stuck, is_overflowing; /* as the operator was last told */
    struct counter counters[COUNTER_COUNT];
};

static void writer_free(struct stream_writer *w)
{
    sender_stop(w->sender);
    compressor_free(w->compressor);
    buffer_free(&w->text);
    buffer_free(&w->frame);
    arena_free(&w->arena);
    free(w);
}

/* Tells of trouble as it begins and ends. Fails if the server will never have us. */
static bool look_at_sender(struct stream_writer *w, struct error *err)
{
    struct sender_status status = sender_status(w->sender, err);
    if (status.is_refused || !w->on_trouble)
        return !status.is_refused;
    if (status.is_stuck && !w->is_stuck) {
        error_prefix(err, "spooling to %s", sender_spool_path(w->sender));
        w->on_trouble(w->address.url, err);
        w->is_stuck = true;
    } else if (!status.is_stuck && (w->is_overflowing ? status.is_idle : w->is_stuck)) {
        w->on_trouble(w->address.url, NULL);
        w->is_stuck = w->is_overflowing = false;
    }
    return true;
}

static struct parcel_id new_id(struct slice identity)
{
    if (identity.len)
        return parcel_id_of(S("identity"), identity);
    struct parcel_id id;
    if (RAND_bytes(id.bytes, sizeof(id.bytes)) != 1)
        abort();
    return id;
}

/*
 * Spools the text. A case with an identity has an origin that waits to hear of it, so it is never shed: that
 * would let the origin be acknowledged.
 */
static bool spool_text(struct stream_writer *w, bool is_case, struct error *err)
{
    buffer_recycle(&w->frame);
    compress_frame(w->compressor, &w->frame, buffer_slice(&w->text));
    w->text.len = w->opening_bytes;
    struct outgoing message = {new_id(w->base.identity), is_case, buffer_slice(&w->frame)};
    bool may_shed = w->on_trouble && w->base.identity.len == 0;
    if (!look_at_sender(w, err))
        return false;
    if (sender_put(w->sender, message, !may_shed, err))
        return true;
    if (!may_shed)
        return false;
    w->counters[OVERFLOW].value += is_case;
    if (!w->is_overflowing)
        w->on_trouble(w->address.url, err);
    w->is_overflowing = true;
    return true;
}

static bool append(struct store_writer *base, const struct agent_case *c, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    if (!record_write_case(&w->text, c, w->key_id, err))
        return fail_while(err, "cannot write to %s", w->address.url);
    return spool_text(w, true, err);
}

static bool append_record(struct store_writer *base, struct slice json, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    buffer_add(&w->text, json);
    buffer_add_byte(&w->text, '\n');
    return spool_text(w, false, err);
}

static bool tick(struct store_writer *base, UNUSED int64_t now_ns, struct error *err)
{
    return look_at_sender((struct stream_writer *)base, err);
}

static bool flush(struct store_writer *base, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    struct error refusal;
    bool is_sent = sender_drain(w->sender, INT64_MAX, err);
    look_at_sender(w, &refusal);
    return is_sent;
}

static bool finish(struct stream_writer *w, struct error *err)
{
    if (sender_drain(w->sender, w->on_trouble ? clock_monotonic_ns() + CLOSING_NS : INT64_MAX, err))
        return true;
    struct error ignored;
    struct sender_status status = sender_status(w->sender, &ignored);
    uint64_t waiting = status.spool.waiting_cases;
    error_prefix(err, "%s case%s in %s", count_text(waiting).text, waiting == 1 ? " waits" : "s wait",
                 sender_spool_path(w->sender));
    if (status.is_refused)
        return false;
    error_hint(err, "the next command that writes to this URL with the same --spool sends them first");
    if (w->on_trouble)
        w->on_trouble(w->address.url, err);
    return w->on_trouble || fail_for_now(err);
}

static bool close_writer(struct store_writer *base, struct error *err)
{
    bool is_finished = finish((struct stream_writer *)base, err);
    writer_free((struct stream_writer *)base);
    return is_finished;
}

static void discard(struct store_writer *base)
{
    struct stream_writer *w = (struct stream_writer *)base;
    struct error ignored;
    if (base->cases)
        (void)!sender_drain(w->sender, clock_monotonic_ns() + CLOSING_NS, &ignored);
    writer_free(w);
}

static const char *path(const struct store_writer *base)
{
    return ((const struct stream_writer *)base)->address.url;
}

static struct counters counters(struct store_writer *base)
{
    struct stream_writer *w = (struct stream_writer *)base;
    struct error ignored;
    struct sender_status status = sender_status(w->sender, &ignored);
    w->counters[SENT].value = status.sent_cases;
    w->counters[DUPLICATE].value = status.duplicate_cases;
    w->counters[WAITING].value = status.spool.waiting_cases;
    w->counters[RECOVERED].value = status.spool.recovered_cases;
    w->counters[DAMAGED].value = status.spool.damaged_places;
    return (struct counters){w->counters, COUNTER_COUNT};
}

static bool check_target(const struct stream_writer *w, const struct store_target *target, struct error *err)
{
    if (!target->redacted) {
        error_set(err, "refusing to publish unredacted cases to %s", w->address.url);
        return fail_hint(err, "a stream takes only redacted cases: write these to a file");
    }
    if (target->signing_key) {
        error_set(err, "%s is a stream, which has no end to sign", w->address.url);
        return fail_hint(err, "leave out --sign, and sign a copy of it in a file");
    }
    return true;
}

/* Only a command that runs for months starts without its server. */
static bool start(struct stream_writer *w, const struct store_target *target, struct error *err)
{
    if (!stream_address_parse(&w->address, &w->arena, target->path, err) ||
        !client_is_possible(&w->address, err) || !check_target(w, target, err) ||
        !(w->sender = sender_start(&w->address, target, err)))
        return false;
    return w->on_trouble ? look_at_sender(w, err) : !sender_status(w->sender, err).is_stuck;
}

struct store_writer *stream_writer_new(const struct store_target *target, struct error *err)
{
    static const struct writer_kind kind = {.append = append,
                                            .append_record = append_record,
                                            .tick = tick,
                                            .flush = flush,
                                            .close = close_writer,
                                            .discard = discard,
                                            .path = path,
                                            .counters = counters};
    struct stream_writer *w = must_alloc(sizeof(*w));
    w->base = (struct store_writer){&kind, .redacted = true};
    w->key_id = arena_copy(&w->arena, target->key_id);
    w->on_trouble = target->on_trouble;
    w->compressor = compressor_new();
    memcpy(w->counters, counter_rows, sizeof(counter_rows));
    parcel_write_opening(&w->text, target);
    w->opening_bytes = w->text.len;
    if (start(w, target, err))
        return &w->base;
    writer_free(w);
    return NULL;
}
