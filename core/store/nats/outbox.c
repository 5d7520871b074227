#include "core/store/nats/outbox.h"

#include "core/base/clock.h"
#include "core/store/io.h"
#include "core/store/stream.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { MAX_SEGMENT_BYTES = 1024 * 1024, MIN_SEGMENTS = 8, MAX_KEPT_BYTES = 1024 * 1024, MAX_WRITERS = 1024 };

#define SEGMENT_ENDING ".spool"

/* A file of entries. It is removed once all of them are sent. */
struct segment {
    struct segment *next;
    char name[32];
    uint64_t bytes, waiting_cases;
};

struct outbox {
    struct arena arena;
    const char *path;
    int folder; /* our own, locked */
    uint64_t max_bytes, last_number;
    struct outbox_tally tally;
    struct segment *first, *last;
    int writing; /* the last segment, or -1 if it takes no more */
    struct buffer written;

    int reading;          /* the first segment, or -1 */
    uint64_t read_bytes;  /* of it, that are dealt with */
    struct buffer loaded; /* some of it */
    struct slice ahead;   /* in `loaded`, from `read_bytes` on */
    struct entry peeked;
};

const char *stream_spool_folder(struct arena *arena, const char *named)
{
    if (named && *named)
        return named;
    const char *service = getenv("STATE_DIRECTORY"), *state = getenv("XDG_STATE_HOME"),
               *home = getenv("HOME");
    if (service && service[0] == '/')
        return arena_printf(arena, "%.*s/spool", (int)strcspn(service, ":"), service).ptr;
    if (state && state[0] == '/')
        return arena_printf(arena, "%s/understudy/spool", state).ptr;
    if (home && home[0] == '/')
        return arena_printf(arena, "%s/.local/state/understudy/spool", home).ptr;
    return NULL;
}

void stream_spool_make(const char *folder)
{
    AUTO_ARENA struct arena scratch = {0};
    for (const char *slash = folder; (slash = strchr(slash + 1, '/'));)
        mkdir(arena_copy(&scratch, slice_at(folder, (size_t)(slash - folder))).ptr, S_IRWXU);
    mkdir(folder, S_IRWXU);
}

/* Whatever is found there gets published, so nobody else may be able to put anything in. */
static int open_private_folder(const char *path, struct error *err)
{
    bool exists = mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
    AUTO_CLOSE int fd = exists ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW) : -1;
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        error_set_errno(err, "cannot use %s as a spool", path);
    else if (info.st_uid != geteuid() || (info.st_mode & (S_IWGRP | S_IWOTH)))
        error_set(err, "cannot use %s as a spool: another user can write to it", path);
    else
        return take_fd(&fd);
    return -1;
}

/* -1 with EWOULDBLOCK if its writer lives. */
static int lock_slot(int parent, unsigned slot, bool creates)
{
    char name[16];
    snprintf(name, sizeof(name), "%u", slot);
    if (creates && mkdirat(parent, name, S_IRWXU) != 0 && errno != EEXIST)
        return -1;
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 ? take_fd(&fd) : -1;
}

static bool segment_number(const char *name, uint64_t *number)
{
    struct slice text = slice_of(name);
    return text.len == 20 + strlen(SEGMENT_ENDING) && slice_ends_with(text, S(SEGMENT_ENDING)) &&
           slice_to_u64(slice_head(text, 20), number);
}

static int is_segment(const struct dirent *entry)
{
    uint64_t number;
    return segment_number(entry->d_name, &number);
}

static void each_segment(struct outbox *o, int folder,
                         void (*visit)(struct outbox *, int folder, const char *name))
{
    struct dirent **entries;
    int count = scandirat(folder, ".", &entries, is_segment, versionsort);
    for (int i = 0; i < count; i++) {
        visit(o, folder, entries[i]->d_name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

/* One whose name is taken stays for a later start. */
static void take_over(struct outbox *o, int folder, const char *name)
{
    if (faccessat(o->folder, name, F_OK, 0) != 0)
        renameat(folder, name, o->folder, name);
}

static struct segment *add_segment(struct outbox *o, const char *name)
{
    struct segment *segment = must_alloc(sizeof(*segment));
    snprintf(segment->name, sizeof(segment->name), "%.31s", name);
    segment_number(name, &o->last_number);
    *(o->last ? &o->last->next : &o->first) = segment;
    return o->last = segment;
}

static void recover(struct outbox *o, int folder, const char *name)
{
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    AUTO_BUFFER struct buffer content = {0};
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0 || info.st_size > 2 * (off_t)MAX_PARCEL_BYTES ||
        !read_exactly(fd, 0, (size_t)info.st_size, &content)) {
        o->tally.damaged_places++;
        return;
    }
    struct segment *segment = add_segment(o, name);
    o->tally.bytes += segment->bytes = content.len;
    for (struct slice rest = buffer_slice(&content); rest.len;) {
        struct entry entry = entry_read(rest);
        segment->waiting_cases += entry.message.is_case && !entry.is_sent;
        rest = slice_from(rest, entry.len);
    }
    o->tally.waiting_cases += segment->waiting_cases;
    o->tally.recovered_cases += segment->waiting_cases;
}

static bool claim_folder(struct outbox *o, struct error *err)
{
    AUTO_CLOSE int parent = open_private_folder(o->path, err);
    if (parent < 0)
        return false;
    unsigned slot = 0;
    while ((o->folder = lock_slot(parent, slot++, true)) < 0)
        if (errno != EWOULDBLOCK || slot == MAX_WRITERS)
            return fail_errno(err, "cannot use %s as a spool", o->path);
    for (; slot < MAX_WRITERS; slot++) {
        AUTO_CLOSE int other = lock_slot(parent, slot, false);
        if (other < 0 && errno == ENOENT)
            break;
        if (other >= 0)
            each_segment(o, other, take_over);
    }
    each_segment(o, o->folder, recover);
    return true;
}

struct outbox *outbox_open(const char *folder, const struct stream_address *address, uint64_t max_bytes,
                           struct error *err)
{
    struct outbox *o = must_alloc(sizeof(*o));
    *o = (struct outbox){.folder = -1, .writing = -1, .reading = -1, .max_bytes = max_bytes};
    folder = stream_spool_folder(&o->arena, folder);
    if (!folder)
        error_set(err, "no folder to spool cases in: neither XDG_STATE_HOME nor HOME is set");
    else
        o->path = arena_printf(&o->arena, "%s%s%s+%u+%s", folder,
                               slice_ends_with(slice_of(folder), S("/")) ? "" : "/", address->host,
                               address->port, address->name)
                      .ptr;
    if (folder)
        stream_spool_make(folder);
    if (folder && claim_folder(o, err))
        return o;
    error_hint(err, "name a folder of this user's own with --spool");
    outbox_close(o);
    return NULL;
}

const char *outbox_path(const struct outbox *o)
{
    return o->path;
}

const struct outbox_tally *outbox_tally(const struct outbox *o)
{
    return &o->tally;
}

bool outbox_is_empty(const struct outbox *o)
{
    return !o->first || (o->first == o->last && o->read_bytes == o->first->bytes);
}

/* An empty one gives its file up when that is in the way. */
bool outbox_has_room(const struct outbox *o, struct outgoing message)
{
    /* Cases leave some over, for the account that tells of those that found none. */
    uint64_t kept_bytes = message.is_case ? min_size(MAX_KEPT_BYTES, o->max_bytes / MIN_SEGMENTS) : 0;
    return (outbox_is_empty(o) ? 0 : o->tally.bytes) + ENTRY_HEAD_BYTES + message.frame.len + kept_bytes <=
           o->max_bytes;
}

static void remove_first(struct outbox *o)
{
    struct segment *segment = o->first;
    unlinkat(o->folder, segment->name, 0);
    close_if_open(&o->reading);
    o->read_bytes = o->ahead.len = 0;
    o->tally.bytes -= segment->bytes;
    o->tally.waiting_cases -= segment->waiting_cases;
    o->first = segment->next;
    if (o->last == segment) {
        o->last = NULL;
        close_if_open(&o->writing);
    }
    free(segment);
}

/* Named by the time, so that files from several writers fall into order; but never backwards. */
static bool begin_segment(struct outbox *o)
{
    close_if_open(&o->writing);
    if (o->first && outbox_is_empty(o))
        remove_first(o);
    uint64_t now = (uint64_t)clock_wall_ns();
    char name[32];
    snprintf(name, sizeof(name), "%020" PRIu64 SEGMENT_ENDING,
             now > o->last_number ? now : o->last_number + 1);
    o->writing =
        openat(o->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return o->writing >= 0 && add_segment(o, name);
}

static bool write_entry(struct outbox *o, struct error *err)
{
    bool fits = o->writing >= 0 && o->tally.bytes + o->written.len <= o->max_bytes &&
                o->last->bytes + o->written.len <= min_size(MAX_SEGMENT_BYTES, o->max_bytes / MIN_SEGMENTS);
    if (!fits && !begin_segment(o))
        return fail_errno(err, "cannot spool to %s", o->path);
    if (!write_all(o->writing, buffer_slice(&o->written))) {
        error_set_errno(err, "cannot spool to %s", o->path);
        if (ftruncate(o->writing, (off_t)o->last->bytes) != 0)
            close_if_open(&o->writing);
        return false;
    }
    return true;
}

bool outbox_put(struct outbox *o, struct outgoing message, struct error *err)
{
    buffer_recycle(&o->written);
    entry_write(&o->written, message);
    if (!write_entry(o, err)) {
        if (!o->first || !outbox_is_empty(o))
            return false;
        remove_first(o); /* on a full disk, what has been sent may be all that is in the way */
        if (!write_entry(o, err))
            return false;
    }
    o->last->bytes += o->written.len;
    o->last->waiting_cases += message.is_case;
    o->tally.bytes += o->written.len;
    o->tally.waiting_cases += message.is_case;
    return true;
}

static bool load(struct outbox *o)
{
    if (o->reading < 0)
        o->reading = openat(o->folder, o->first->name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    buffer_recycle(&o->loaded);
    if (o->reading < 0 ||
        !read_exactly(o->reading, o->read_bytes, o->first->bytes - o->read_bytes, &o->loaded))
        return false;
    o->ahead = buffer_slice(&o->loaded);
    return true;
}

static void pass(struct outbox *o)
{
    o->read_bytes += o->peeked.len;
    o->ahead = slice_from(o->ahead, o->peeked.len);
}

bool outbox_peek(struct outbox *o, struct outgoing *message)
{
    while (!outbox_is_empty(o)) {
        if (o->read_bytes == o->first->bytes) {
            remove_first(o);
        } else if (o->ahead.len == 0 && !load(o)) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
                return false; /* the file is not at fault */
            o->tally.damaged_places += max_size(o->first->waiting_cases, 1);
            remove_first(o);
        } else {
            o->peeked = entry_read(o->ahead);
            *message = o->peeked.message;
            if (o->peeked.is_intact && !o->peeked.is_sent)
                return true;
            o->tally.damaged_places += !o->peeked.is_intact;
            pass(o);
        }
    }
    return false;
}

void outbox_pop(struct outbox *o)
{
    /* Without the mark it would only be sent again, under the same id. */
    (void)!pwrite(o->reading, &(char){ENTRY_SENT}, 1, (off_t)(o->read_bytes + ENTRY_STATE_AT));
    bool was_counted = o->peeked.message.is_case && o->first->waiting_cases;
    o->first->waiting_cases -= was_counted;
    o->tally.waiting_cases -= was_counted;
    pass(o);
}

void outbox_close(struct outbox *o)
{
    if (!o)
        return;
    if (o->first && outbox_is_empty(o))
        remove_first(o);
    if (o->writing >= 0)
        fdatasync(o->writing);
    for (struct segment *segment = o->first, *next; segment; segment = next) {
        next = segment->next;
        free(segment);
    }
    close_if_open(&o->reading);
    close_if_open(&o->writing);
    close_if_open(&o->folder);
    buffer_free(&o->written);
    buffer_free(&o->loaded);
    arena_free(&o->arena);
    free(o);
}
