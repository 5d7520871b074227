/*
 * For a command that cannot be run again. Frames that the disk refuses wait in memory, up to a limit past
 * which cases are dropped and counted. docs/storage.md has the rules.
 */
#include "core/base/clock.h"
#include "core/store/link.h"
#include "core/store/series.h"
#include "core/store/writer_kind.h"

#include <inttypes.h>
#include <openssl/evp.h>

#define RETRY_EVERY_NS (250 * NS_PER_MS)
#define LOSSES_EVERY_NS (10 * NS_PER_SECOND)
#define STEADY_LOSSES_EVERY_NS (300 * NS_PER_SECOND)

enum { MAX_HELD_BYTES = 16 * 1024 * 1024, MAX_NOTES_BYTES = 4 * 1024 * 1024, COUNTER_COUNT = 11 };

struct held_frame {
    struct held_frame *next;
    struct frame frame;
};

struct lasting_writer {
    struct store_writer base;
    struct series series;
    struct slice key_id;
    void (*on_trouble)(const char *path, const struct error *trouble); /* if NULL, trouble is a failure */

    struct frame_maker cases;
    struct frame_maker notes; /* other records: apart, so that they fit the room kept for the end */
    struct held_frame *oldest, *newest;
    size_t held_bytes;

    bool in_trouble;
    struct error trouble;
    int64_t retry_ns, losses_due_ns, losses_pause_ns;

    uint64_t cases_not_stored, cases_too_large, records_not_stored, outages;
    uint64_t lost_at_last_sync;
    struct counter counters[COUNTER_COUNT];
};

static struct counters counters(struct store_writer *base)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    const struct series *s = &w->series;
    const struct counter all[COUNTER_COUNT] = {
        {"cases_not_stored", "cases were dropped, because the output could not be written",
         "make room on its disk, or limit a folder with --retain-size", w->cases_not_stored},
        {"cases_too_large", "cases were dropped, because each passed the limit of one record",
         "a shorter --settle ends conversations sooner", w->cases_too_large},
        {"cases_not_synced", "cases were written, but may not have reached the disk",
         "check the disk, and the output with `understudy verify`", s->cases_in_doubt},
        {"records_not_stored",
         "records other than cases were dropped, because the output could not be written",
         "make room on its disk", w->records_not_stored},
        {"files_not_sealed", "files failed or were removed before they could be sealed",
         "check the disk, and the output with `understudy verify`", s->files_unsealed},
        {"files_not_removed", "files were due for removal, and could not be removed",
         "check the permissions of the output folder", s->retention.failures},
        {"output_outages", "times, the output could not be written for a while", NULL, w->outages},
        {"files_rotated", "files were sealed to make way for the next", NULL, s->files_rotated},
        {"files_removed", "old files were removed", NULL, s->retention.files_removed},
        {"cases_removed", "cases were in those files", NULL, s->retention.cases_removed},
        {"bytes_removed", "bytes were in those files", NULL, s->retention.bytes_removed},
    };
    memcpy(w->counters, all, sizeof(all));
    return (struct counters){w->counters, COUNTER_COUNT};
}

static void update_own_account(struct lasting_writer *w)
{
    AUTO_BUFFER struct buffer account = {0};
    store_write_account(&account, "store", counters(&w->base));
    periods_update(&w->series.periods, buffer_slice(&account), true);
}

static size_t weight(const struct held_frame *held)
{
    return sizeof(*held) + held->frame.bytes.capacity + held->frame.ids.capacity;
}

static void close_frame(struct lasting_writer *w)
{
    if (w->cases.text.len == 0)
        return;
    struct held_frame *held = must_alloc(sizeof(*held));
    maker_finish(&w->cases, &held->frame);
    /* It was given room for text that does not compress at all. */
    struct buffer *bytes = &held->frame.bytes;
    bytes->capacity = bytes->len + LINK_BYTES;
    bytes->ptr = must_realloc(bytes->ptr, bytes->capacity);
    *(w->newest ? &w->newest->next : &w->oldest) = held;
    w->newest = held;
    w->held_bytes += weight(held);
}

static void release_oldest(struct lasting_writer *w)
{
    struct held_frame *held = w->oldest;
    w->held_bytes -= weight(held);
    w->oldest = held->next;
    w->newest = w->oldest ? w->newest : NULL;
    frame_free(&held->frame);
    free(held);
}

static bool write_notes(struct lasting_writer *w, struct error *err)
{
    struct slice text = buffer_slice(&w->notes.text);
    if (text.len == 0)
        return true;
    AUTO(frame_free) struct frame frame = {0};
    compress_frame(w->notes.compressor, &frame.bytes, text);
    if (!series_add(&w->series, &frame, err))
        return false;
    w->notes.text.len = 0;
    w->notes.due_ns = 0;
    return true;
}

static bool rotate_if_due(struct lasting_writer *w, struct error *err)
{
    if (!series_is_due_to_rotate(&w->series))
        return true;
    update_own_account(w);
    return series_rotate(&w->series, err);
}

/* Losses do not wait for the end of the file, which a kill would take with it. One that goes on and on
 * is stored less often, or its accounts would outgrow the cases. */
static bool write_losses_if_due(struct lasting_writer *w, struct error *err)
{
    struct series *s = &w->series;
    if (!w->in_trouble && s->now_ns < w->losses_due_ns)
        return true;
    update_own_account(w);
    bool has_loss = periods_have_new_loss(&s->periods);
    if (has_loss && !series_add_accounts(s, err))
        return false;
    int64_t pause_ns = has_loss && w->losses_pause_ns ? 2 * w->losses_pause_ns : LOSSES_EVERY_NS;
    w->losses_pause_ns = pause_ns < STEADY_LOSSES_EVERY_NS ? pause_ns : STEADY_LOSSES_EVERY_NS;
    w->losses_due_ns = s->now_ns + w->losses_pause_ns;
    return true;
}

static bool write_what_waits(struct lasting_writer *w, bool syncs, struct error *err)
{
    /* While the next file cannot be made, this one grows on. */
    bool rotates = true;
    while (w->oldest) {
        rotates = rotates && rotate_if_due(w, err);
        if (!series_add(&w->series, &w->oldest->frame, err))
            return false;
        release_oldest(w);
    }
    return write_notes(w, err) && write_losses_if_due(w, err) && series_settle(&w->series, syncs, err) &&
           rotate_if_due(w, err);
}

static void catch_up(struct lasting_writer *w, bool syncs)
{
    struct error err;
    w->retry_ns = w->series.now_ns + RETRY_EVERY_NS;
    if (write_what_waits(w, syncs, &err)) {
        /* After a failed sync nothing waits, and only a frame that is taken shows that the disk works. */
        if (w->in_trouble && !w->series.is_broken) {
            w->in_trouble = false;
            if (w->on_trouble)
                w->on_trouble(w->series.path, NULL);
        }
        return;
    }
    w->trouble = err;
    w->trouble.machine = true;
    if (w->on_trouble)
        error_hint(&w->trouble,
                   "the frames written so far are whole. Writing resumes once it can: until then "
                   "16 MiB of cases wait in memory, and the rest are dropped and counted");
    if (w->in_trouble)
        return;
    w->in_trouble = true;
    w->outages++;
    if (w->on_trouble)
        w->on_trouble(w->series.path, &w->trouble);
}

static bool is_well(const struct lasting_writer *w, struct error *err)
{
    if (w->in_trouble)
        *err = w->trouble;
    return !w->in_trouble;
}

static uint64_t losses(const struct lasting_writer *w)
{
    return w->cases_not_stored + w->cases_too_large + w->series.cases_in_doubt + w->records_not_stored;
}

static bool append(struct store_writer *base, const struct agent_case *c, struct error *err)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    if (!w->on_trouble && !is_well(w, err))
        return false;
    if (w->held_bytes >= MAX_HELD_BYTES) {
        w->cases_not_stored++;
        return true;
    }
    if (!maker_add_case(&w->cases, c, w->key_id, err)) {
        if (!w->on_trouble)
            return fail_while(err, "cannot write to %s", w->series.path);
        w->cases_too_large++;
    }
    uint64_t file_bytes = w->series.rotation.file_bytes;
    if (maker_is_full(&w->cases) || (file_bytes && w->cases.text.len >= file_bytes)) {
        close_frame(w);
        if (!w->in_trouble)
            catch_up(w, false);
    }
    return true;
}

static bool append_record(struct store_writer *base, struct slice json, struct error *err UNUSED)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    if (periods_update(&w->series.periods, json, false))
        return true;
    if (w->notes.text.len >= MAX_NOTES_BYTES && !w->in_trouble)
        catch_up(w, false);
    if (w->notes.text.len >= MAX_NOTES_BYTES)
        w->records_not_stored++;
    else
        maker_add_record(&w->notes, json);
    return true;
}

static void update_account(struct store_writer *base, struct slice account)
{
    struct series *s = &((struct lasting_writer *)base)->series;
    if (s->is_folder)
        periods_update(&s->periods, account, true);
}

static bool tick(struct store_writer *base, int64_t now_ns, struct error *err)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    w->series.now_ns = now_ns;
    retention_tick(&w->series.retention, now_ns);
    if (maker_is_due(&w->cases, now_ns))
        close_frame(w);
    if (!w->in_trouble || now_ns >= w->retry_ns)
        catch_up(w, false);
    return w->on_trouble || is_well(w, err);
}

static bool flush(struct store_writer *base, struct error *err)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    close_frame(w);
    catch_up(w, false);
    return w->on_trouble || is_well(w, err);
}

static bool sync_all(struct store_writer *base, struct error *err)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    catch_up(w, true);
    if (!is_well(w, err))
        return false;
    bool is_whole = losses(w) == w->lost_at_last_sync;
    w->lost_at_last_sync = losses(w);
    return is_whole || fail(err, "%s lacks some of what was written to it", w->series.path);
}

static void give_up_waiting(struct store_writer *base)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    /* The last accounts are not worth a file of their own. */
    w->series.rotation = (struct store_rotation){0};
    close_frame(w);
    catch_up(w, false);
    /* A smaller frame may fit where the first does not. */
    for (struct error ignored; w->oldest; release_oldest(w))
        if (!series_add(&w->series, &w->oldest->frame, &ignored))
            w->cases_not_stored += w->oldest->frame.cases;
}

static void writer_free(struct lasting_writer *w)
{
    while (w->oldest)
        release_oldest(w);
    maker_free(&w->cases);
    maker_free(&w->notes);
    series_free(&w->series);
    free(w);
}

static bool finish(struct store_writer *base, struct error *err)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    uint64_t known = losses(w);
    give_up_waiting(base);
    series_release_room(&w->series);
    if (!write_notes(w, err))
        for (struct slice rest = buffer_slice(&w->notes.text); rest.len; slice_cut_line(&rest))
            w->records_not_stored++;
    update_own_account(w);
    bool sealed = series_finish(&w->series, err);
    if (sealed && losses(w) > known) {
        error_set(err, "%s is sealed, but lacks its last %" PRIu64 " records", w->series.path,
                  losses(w) - known);
        error_hint(err, "`understudy verify --account` says why");
        err->machine = true;
        sealed = false;
    }
    writer_free(w);
    return sealed;
}

static void discard(struct store_writer *base)
{
    struct lasting_writer *w = (struct lasting_writer *)base;
    EVP_PKEY_free(TAKE(w->series.signing_key));
    if (w->series.chain)
        EVP_PKEY_free(TAKE(w->series.chain->signing_key));
    if (base->cases > 0)
        (void)!finish(base, &(struct error){0});
    else
        writer_free(w);
}

static const char *path(const struct store_writer *base)
{
    return ((const struct lasting_writer *)base)->series.path;
}

struct store_writer *lasting_writer_new(const struct store_target *target, struct error *err)
{
    static const struct writer_kind kind = {.append = append,
                                            .append_record = append_record,
                                            .tick = tick,
                                            .flush = flush,
                                            .sync = sync_all,
                                            .close = finish,
                                            .discard = discard,
                                            .path = path,
                                            .counters = counters,
                                            .update_account = update_account,
                                            .give_up_waiting = give_up_waiting};
    struct lasting_writer *w = must_alloc(sizeof(*w));
    w->base = (struct store_writer){&kind, .redacted = target->redacted};
    w->key_id = arena_copy(&w->series.arena, target->key_id);
    w->on_trouble = target->on_trouble;
    if (series_open(&w->series, target, err))
        return &w->base;
    writer_free(w);
    return NULL;
}
