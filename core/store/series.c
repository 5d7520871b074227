#include "core/store/series.h"

#include "core/base/clock.h"
#include "core/store/names.h"

#include <dirent.h>
#include <errno.h>
#include <openssl/evp.h>
#include <sys/stat.h>

#define SYNC_EVERY_NS (5 * NS_PER_SECOND)

/* Retention removes whole files, so each must be small beside what it keeps. */
enum { MIN_RETAINED_FILES = 4 };

static bool lacks_room(int failure)
{
    return failure == ENOSPC || failure == EDQUOT;
}

/* `target` is NULL for the next file of a folder. After a failure, errno says why. */
static struct chain *begin_file(struct series *s, const struct store_target *target, struct error *err)
{
    struct chain *c = chain_new(s->redacted, s->signing_key);
    c->keeps_room = true;
    if ((target ? output_file_open(&c->file, target, err)
                : output_file_open_waiting(&c->file, s->path, err)) &&
        chain_add(c, &s->header, err))
        return c;
    int failure = c->file.failure;
    chain_free(c, false);
    errno = failure;
    return NULL;
}

/* Under a name like the others, they are in plain sight, and retention removes them in their turn. */
static void name_abandoned_files(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        AUTO_ARENA struct arena scratch = {0};
        const char *path = path_in_folder(&scratch, folder, entry->d_name);
        if (is_abandoned(path))
            give_timed_name(&scratch, folder, path);
    }
    closedir(listing);
}

static void take_limits(struct series *s, struct store_rotation limits)
{
    uint64_t share = limits.retain_bytes / MIN_RETAINED_FILES + 1;
    if (limits.retain_bytes && (!limits.file_bytes || limits.file_bytes > share))
        limits.file_bytes = share;
    if (limits.retain_age_ns && (!limits.file_age_ns || limits.file_age_ns > limits.retain_age_ns))
        limits.file_age_ns = limits.retain_age_ns;
    s->rotation = limits;
    s->retention = (struct retention){s->path, limits.retain_bytes, limits.retain_age_ns};
}

bool series_open(struct series *s, const struct store_target *target, struct error *err)
{
    AUTO(maker_free) struct frame_maker maker = {0};
    maker_add_header(&maker, target);
    maker_finish(&maker, &s->header);
    s->path = arena_copy(&s->arena, slice_of(target->path)).ptr;
    s->is_folder = output_place(s->path) == PLACE_FOLDER;
    s->redacted = target->redacted;
    s->now_ns = s->synced_ns = clock_monotonic_ns();
    if (target->signing_key && EVP_PKEY_up_ref(target->signing_key) != 1)
        abort();
    s->signing_key = target->signing_key;
    if (s->is_folder) {
        take_limits(s, target->rotation);
        name_abandoned_files(s->path);
    }
    s->chain = begin_file(s, s->is_folder ? NULL : target, err);
    return s->chain || (s->is_folder && lacks_room(errno));
}

static bool is_removed(const struct output_file *file)
{
    struct stat info;
    return fstat(file->fd, &info) == 0 && info.st_nlink == 0;
}

static bool add_frame(struct series *s, struct frame *frame, struct error *err)
{
    if (!chain_add(s->chain, frame, err)) {
        /* A file that has never taken a frame is no worse than the next would be. */
        s->is_broken |= s->chain->file.spoiled || (s->is_used && !lacks_room(s->chain->file.failure));
        return false;
    }
    if (!s->is_used)
        s->used_since_ns = s->now_ns;
    s->is_used = s->is_unsynced = true;
    s->is_broken = false;
    return true;
}

static bool add_accounts(struct series *s, struct error *err)
{
    AUTO_BUFFER struct buffer lines = {0};
    AUTO(maker_free) struct frame_maker maker = {0};
    AUTO(frame_free) struct frame frame = {0};
    periods_write(&s->periods, &lines);
    if (lines.len == 0)
        return true;
    maker_add_record(&maker, slice_head(buffer_slice(&lines), lines.len - 1));
    maker_finish(&maker, &frame);
    if (!add_frame(s, &frame, err))
        return false;
    periods_advance(&s->periods);
    return true;
}

/* The kernel reports a failed write-back only once, and does not try those pages again. */
static void note_sync(struct series *s, bool worked)
{
    s->cases_in_doubt += worked ? 0 : s->chain->last_link.cases - s->synced_cases;
    s->synced_cases = s->chain->last_link.cases;
    s->synced_ns = s->now_ns;
    s->is_unsynced = false;
    s->is_broken |= !worked;
}

static bool end_file(struct series *s, struct error *err)
{
    struct chain *c = s->chain;
    c->keeps_room = false;
    bool is_there = !is_removed(&c->file);
    /* Without its accounts, a sealed file would hide the losses of its time. */
    bool sealed = is_there ? add_accounts(s, err) && output_file_reveal(&c->file, err) && chain_seal(c, err)
                           : fail(err, "%s was removed while it was being written", c->file.path);
    note_sync(s,
              sealed || (is_there && !c->file.sync_failed && output_file_sync(&c->file, &(struct error){0})));
    s->files_unsealed += !sealed && s->is_used;
    chain_free(TAKE(s->chain), s->is_used || sealed);
    s->is_used = s->is_broken = false;
    s->synced_cases = 0;
    return sealed;
}

bool series_rotate(struct series *s, struct error *err)
{
    struct chain *next = begin_file(s, NULL, err);
    if (!next)
        return false;
    /* Accounts that it cannot take go into the next, and the failure is counted. */
    if (s->chain)
        s->files_rotated += end_file(s, &(struct error){0});
    s->chain = next;
    retention_apply(&s->retention, s->now_ns);
    return true;
}

static bool have_file(struct series *s, struct error *err)
{
    if (!s->chain)
        return series_rotate(s, err);
    if (!s->is_folder)
        return !is_removed(&s->chain->file) ||
               fail(err, "%s was removed while it was being written", s->path);
    return (!s->is_broken && !is_removed(&s->chain->file)) || series_rotate(s, err);
}

bool series_add(struct series *s, struct frame *frame, struct error *err)
{
    return have_file(s, err) && add_frame(s, frame, err);
}

bool series_add_accounts(struct series *s, struct error *err)
{
    return have_file(s, err) && add_accounts(s, err);
}

bool series_is_due_to_rotate(const struct series *s)
{
    const struct store_rotation *limits = &s->rotation;
    return s->is_used && ((limits->file_bytes && s->chain->file.size >= limits->file_bytes) ||
                          (limits->file_age_ns && s->now_ns - s->used_since_ns >= limits->file_age_ns));
}

bool series_settle(struct series *s, bool at_once, struct error *err)
{
    if (!s->chain)
        return have_file(s, err);
    struct output_file *file = &s->chain->file;
    if (s->is_used && file->folder) {
        if (is_removed(file))
            return series_rotate(s, err);
        if (!output_file_reveal(file, err))
            return false;
    }
    if (!s->is_unsynced)
        return true;
    if (file->replaces && s->chain->last_link.cases)
        return output_file_commit(file, err);
    if (!at_once && s->now_ns - s->synced_ns < SYNC_EVERY_NS)
        return true;
    bool synced = output_file_sync(file, err);
    note_sync(s, synced);
    return synced;
}

void series_release_room(struct series *s)
{
    if (s->chain)
        s->chain->keeps_room = false;
}

bool series_finish(struct series *s, struct error *err)
{
    /* A broken file that no other can replace may yet take its seal. */
    if (!have_file(s, err) && !s->chain)
        return false;
    bool sealed = end_file(s, err);
    retention_apply(&s->retention, s->now_ns);
    return sealed;
}

void series_free(struct series *s)
{
    chain_free(s->chain, false);
    EVP_PKEY_free(s->signing_key);
    frame_free(&s->header);
    retention_free(&s->retention);
    periods_free(&s->periods);
    arena_free(&s->arena);
}
