/* The kind of output behind a nats:// URL. Every message goes by way of the spool. */
#include "core/base/clock.h"
#include "core/base/display.h"
#include "core/store/compressor.h"
#include "core/store/io.h"
#include "core/store/nats/sender.h"
#include "core/store/periods.h"
#include "core/store/record.h"
#include "core/store/writer_kind.h"

#include <openssl/rand.h>

/* A service that is told to stop has only so long, and its next start sends the rest. */
#define CLOSING_NS (20 * NS_PER_SECOND)

#define LOSSES_EVERY_NS (10 * NS_PER_SECOND)
#define ACCOUNTS_EVERY_NS (NS_PER_SECOND * 3600)

enum { COUNTER_COUNT = 9, CLOSING_TRIES = 2 };

struct stream_writer {
    struct store_writer base;
    struct arena arena;
    struct stream_address address;
    struct slice key_id;
    struct sender *sender;
    struct compressor *compressor;
    struct buffer text, frame;
    size_t opening_bytes; /* of the text, which stay */
    struct parcel_id last_id;
    bool is_run;
    void (*on_trouble)(const char *path, const struct error *trouble);
    bool is_stuck, is_overflowing; /* as the operator was last told */
    bool has_room;                 /* for the last case */
    bool has_given_up;
    struct error why_given_up;
    struct periods periods;
    int64_t losses_due_ns, accounts_due_ns, closing_ns;
    uint64_t overflowed_cases, oversized_cases, lost_records, lost_at_last_sync;
    struct counter counters[COUNTER_COUNT];
};

static void writer_free(struct stream_writer *w)
{
    sender_stop(w->sender);
    compressor_free(w->compressor);
    buffer_free(&w->text);
    buffer_free(&w->frame);
    periods_free(&w->periods);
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
    } else if (!status.is_stuck && (w->is_overflowing ? status.is_idle && w->has_room : w->is_stuck)) {
        w->on_trouble(w->address.url, NULL);
        w->is_stuck = w->is_overflowing = false;
    }
    return true;
}

/*
 * A command that is run twice on one input makes the same ids, so readers see its work once. Two accounts may
 * be alike, so theirs also covers what went before. Live work never repeats, and is spared the hash.
 */
static struct parcel_id next_id(const struct stream_writer *w, bool is_case)
{
    if (w->base.identity.len)
        return parcel_id_of(S("identity"), w->base.identity);
    if (!w->on_trouble)
        return parcel_id_of(is_case ? S("case") : slice_at(w->last_id.bytes, PARCEL_ID_BYTES),
                            buffer_slice(&w->text));
    struct parcel_id id;
    if (RAND_bytes(id.bytes, sizeof(id.bytes)) != 1)
        abort();
    return id;
}

/* The last is no running total, so it stays out of accounts. */
static struct counters counters(struct store_writer *base)
{
    struct stream_writer *w = (struct stream_writer *)base;
    struct sender_status status = sender_status(w->sender, &(struct error){0});
    const struct counter all[COUNTER_COUNT] = {
        {"spool_overflow", "cases were dropped, because the spool had no room",
         "bring the server back, raise --spool-size, or free the disk", w->overflowed_cases},
        {"spool_damaged", "entries of the spool were cut short or damaged",
         "unless a crash left them, check the disk", status.spool.damaged_places},
        {"cases_too_large", "cases were dropped, because each passed the limit of one record",
         "a shorter --settle ends conversations sooner", w->oversized_cases},
        {"records_not_stored", "records other than cases were dropped, because the spool had no room",
         "raise --spool-size, or free the disk", w->lost_records},
        {"stream_replaced", "times the stream was deleted, with all that had been written to it",
         "stop those who write to a stream before deleting it", status.replaced_streams},
        {"stream_sent", "cases were acknowledged by the server", NULL, status.sent_cases},
        {"stream_duplicate", "cases were in the stream already", NULL, status.duplicate_cases},
        {"spool_recovered", "cases were left in the spool by an earlier start", NULL,
         status.spool.recovered_cases},
        {"spool_waiting", "cases wait in the spool", NULL, status.spool.waiting_cases},
    };
    memcpy(w->counters, all, sizeof(all));
    return (struct counters){w->counters, COUNTER_COUNT};
}

static bool spool_text(struct stream_writer *w, bool is_case, bool may_wait, struct error *err)
{
    buffer_recycle(&w->frame);
    compress_frame(w->compressor, &w->frame, buffer_slice(&w->text));
    struct outgoing message = {next_id(w, is_case), is_case, buffer_slice(&w->frame)};
    w->text.len = w->opening_bytes;
    if (!sender_put(w->sender, message, may_wait, err))
        return false;
    w->last_id = message.id;
    w->has_room |= is_case;
    return true;
}

static bool spool_record(struct stream_writer *w, struct slice json, struct error *err)
{
    buffer_add(&w->text, json);
    buffer_add_byte(&w->text, '\n');
    return spool_text(w, false, !w->on_trouble, err);
}

/* A case with an identity has an origin that waits to hear of it, and can offer it again: it is never shed.
 */
static bool append(struct store_writer *base, const struct agent_case *c, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    bool may_shed = w->on_trouble && base->identity.len == 0;
    if (!look_at_sender(w, err))
        return false;
    if (!record_write_case(&w->text, c, w->key_id, err)) {
        w->oversized_cases += may_shed;
        return may_shed || fail_while(err, "cannot write to %s", w->address.url);
    }
    if (spool_text(w, true, !may_shed, err))
        return true;
    if (!may_shed)
        return false;
    w->overflowed_cases++;
    if (!w->is_overflowing)
        w->on_trouble(w->address.url, err);
    w->is_overflowing = true;
    w->has_room = false;
    return true;
}

static bool append_record(struct store_writer *base, struct slice json, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    if (periods_update(&w->periods, json, false) || spool_record(w, json, err))
        return true;
    w->lost_records++;
    return w->on_trouble;
}

static void update_account(struct store_writer *base, struct slice account)
{
    periods_update(&((struct stream_writer *)base)->periods, account, true);
}

static void update_own_account(struct stream_writer *w)
{
    AUTO_BUFFER struct buffer account = {0};
    store_write_account(&account, "store", (struct counters){counters(&w->base).items, COUNTER_COUNT - 1});
    update_account(&w->base, buffer_slice(&account));
}

/* If the spool is too full for the first, all wait for the next time. */
static void spool_accounts(struct stream_writer *w)
{
    AUTO_BUFFER struct buffer accounts = {0};
    periods_write(&w->periods, &accounts);
    struct slice rest = buffer_slice(&accounts);
    if (rest.len == 0 || !spool_record(w, slice_cut_line(&rest), &(struct error){0}))
        return;
    while (rest.len)
        w->lost_records += !spool_record(w, slice_cut_line(&rest), &(struct error){0});
    periods_advance(&w->periods);
}

/* Losses do not wait for the end, which a kill would take with it. */
static bool tick(struct store_writer *base, int64_t now_ns, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    if (w->accounts_due_ns == 0)
        w->accounts_due_ns = now_ns + ACCOUNTS_EVERY_NS;
    if (w->on_trouble && now_ns >= w->losses_due_ns) {
        w->losses_due_ns = now_ns + LOSSES_EVERY_NS;
        update_own_account(w);
        if (now_ns >= w->accounts_due_ns || periods_have_new_loss(&w->periods)) {
            w->accounts_due_ns = now_ns + ACCOUNTS_EVERY_NS;
            spool_accounts(w);
        }
    }
    return look_at_sender(w, err);
}

static bool flush(struct store_writer *base, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    bool is_sent = sender_drain(w->sender, INT64_MAX, err);
    look_at_sender(w, &(struct error){0});
    return is_sent;
}

static bool sync_all(struct store_writer *base, struct error *err)
{
    struct stream_writer *w = (struct stream_writer *)base;
    uint64_t lost = w->overflowed_cases + w->oversized_cases;
    bool is_whole = lost == w->lost_at_last_sync;
    w->lost_at_last_sync = lost;
    return is_whole || fail(err, "%s lacks some of what was written to it", w->address.url);
}

/* The first try may have begun before the server was back, or have met a connection that was dead. */
static bool drain_to_close(struct stream_writer *w, struct error *err)
{
    if (w->closing_ns == 0)
        w->closing_ns = w->on_trouble ? clock_monotonic_ns() + CLOSING_NS : INT64_MAX;
    bool is_sent = false;
    for (int tries = 0; !is_sent && !w->has_given_up; w->has_given_up = !is_sent && ++tries == CLOSING_TRIES)
        is_sent = sender_drain(w->sender, w->closing_ns, &w->why_given_up);
    if (is_sent || sender_status(w->sender, err).is_idle)
        return true;
    *err = w->why_given_up;
    return false;
}

static void give_up_waiting(struct store_writer *base)
{
    drain_to_close((struct stream_writer *)base, &(struct error){0});
    update_own_account((struct stream_writer *)base);
}

static bool finish(struct stream_writer *w, struct error *err)
{
    struct sender_status status = sender_status(w->sender, err);
    if (w->periods.stages.count || status.spool.recovered_cases || status.spool.damaged_places ||
        w->overflowed_cases)
        give_up_waiting(&w->base);
    spool_accounts(w);
    if (drain_to_close(w, err))
        return true;
    status = sender_status(w->sender, &(struct error){0});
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
    struct stream_writer *w = (struct stream_writer *)base;
    if (w->is_run)
        w->lost_records += !spool_record(w, END_OF_RUN, &(struct error){0});
    bool is_finished = finish(w, err);
    writer_free(w);
    return is_finished;
}

static void discard(struct store_writer *base)
{
    struct stream_writer *w = (struct stream_writer *)base;
    if (base->cases)
        finish(w, &(struct error){0});
    writer_free(w);
}

static const char *path(const struct store_writer *base)
{
    return ((const struct stream_writer *)base)->address.url;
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

static bool start(struct stream_writer *w, const struct store_target *target, struct error *err)
{
    if (!stream_address_parse(&w->address, &w->arena, target->path, err) ||
        !client_is_possible(&w->address, err) || !check_target(w, target, err) ||
        !(w->sender = sender_start(&w->address, target, err)))
        return false;
    return look_at_sender(w, err);
}

struct store_writer *stream_writer_new(const struct store_target *target, struct error *err)
{
    static const struct writer_kind kind = {.append = append,
                                            .append_record = append_record,
                                            .tick = tick,
                                            .flush = flush,
                                            .sync = sync_all,
                                            .close = close_writer,
                                            .discard = discard,
                                            .path = path,
                                            .counters = counters,
                                            .update_account = update_account,
                                            .give_up_waiting = give_up_waiting};
    struct stream_writer *w = must_alloc(sizeof(*w));
    w->base = (struct store_writer){&kind, .redacted = true};
    w->key_id = arena_copy(&w->arena, target->key_id);
    w->on_trouble = target->on_trouble;
    w->is_run = target->provenance.len;
    w->compressor = compressor_new();

    parcel_write_opening(&w->text, target);
    w->opening_bytes = w->text.len;
    if (start(w, target, err))
        return &w->base;
    writer_free(w);
    return NULL;
}
