/*
 * Several files as one capture. Each is opened when the time of its first packet comes, so a rotated series
 * holds one open at a time, and files that overlap are merged by time.
 */
#include "capture/source/kind.h"

#include <dirent.h>
#include <sys/stat.h>

struct member {
    const char *path;
    int64_t first_ns;
    uint64_t stored_bytes;
    struct source *source; /* while it is open */
    struct packet packet;  /* its next */
};

struct series {
    struct source source;
    struct arena arena;
    LIST(struct member) members;
    size_t opened;              /* how many of the members have been */
    LIST(struct member *) open; /* in the order of opening */
    struct member *spent;       /* its packet was handed over */
    struct source_progress closed;
    struct counter skipped;
    bool failed; /* a member did, which is told at the end so that the others are not lost */
    struct error failure;
};

static void pass_secrets(void *user, struct slice key_log)
{
    const struct source *source = user;
    if (source->on_secrets)
        source->on_secrets(source->secrets_user, key_log);
}

static void note_failure(struct series *s, const struct error *err)
{
    if (!s->failed)
        s->failure = *err;
    s->failed = true;
}

static void close_member(struct series *s, struct member *m)
{
    source_close(TAKE(m->source));
    s->closed.done_bytes += m->stored_bytes;
    size_t kept = 0;
    EACH (other, s->open)
        if (*other != m)
            s->open.items[kept++] = *other;
    s->open.count = kept;
}

static void advance(struct series *s, struct member *m, struct error *err)
{
    enum source_status status = m->source ? source_next(m->source, &m->packet, err) : SOURCE_FAILED;
    if (status == SOURCE_FAILED)
        note_failure(s, err);
    if (status != SOURCE_PACKET)
        close_member(s, m);
}

static void open_member(struct series *s, struct member *m, struct error *err)
{
    *list_push(&s->arena, &s->open) = m;
    m->source = source_open_file(m->path, err);
    if (m->source)
        source_on_secrets(m->source, pass_secrets, &s->source);
    advance(s, m, err);
}

static struct member *earliest_open(const struct series *s)
{
    struct member *earliest = NULL;
    EACH (m, s->open)
        if (!earliest || (*m)->packet.time_ns < earliest->packet.time_ns)
            earliest = *m;
    return earliest;
}

static enum source_status next(struct source *source, struct packet *packet, struct error *err)
{
    struct series *s = (struct series *)source;
    if (s->spent)
        advance(s, TAKE(s->spent), err);
    struct member *m = earliest_open(s);
    while (s->opened < s->members.count && (!m || s->members.items[s->opened].first_ns < m->packet.time_ns)) {
        open_member(s, &s->members.items[s->opened++], err);
        m = earliest_open(s);
    }
    if (m && !source->stopping) {
        *packet = m->packet;
        s->spent = m;
        return SOURCE_PACKET;
    }
    if (s->failed)
        *err = s->failure;
    return s->failed ? SOURCE_FAILED : SOURCE_END;
}

static struct source_progress progress(const struct source *source)
{
    const struct series *s = (const struct series *)source;
    struct source_progress sum = s->closed;
    EACH (m, s->open)
        sum.done_bytes += source_progress((*m)->source).done_bytes;
    return sum;
}

static struct counters counters(struct source *source)
{
    return (struct counters){&((struct series *)source)->skipped, 1};
}

static void close_series(struct source *source)
{
    struct series *s = (struct series *)source;
    EACH (m, s->open)
        source_close((*m)->source);
    arena_free(&s->arena);
    free(s);
}

/* A file with no packet comes first, for the secrets that it may hold. Damage is met again when it is read.
 */
static int64_t first_time_of(struct source *source)
{
    struct packet packet;
    struct error ignored;
    return source_next(source, &packet, &ignored) == SOURCE_PACKET ? packet.time_ns : 0;
}

/* An empty file is the one that tcpdump has just begun. A folder may also hold notes and key logs. */
static bool add_file(struct series *s, const char *path, bool in_folder, struct error *err)
{
    struct infile *in = infile_open(path, err);
    struct slice first_bytes;
    if (!in || !infile_peek(in, SOURCE_MAGIC_BYTES, &first_bytes, err)) {
        infile_close(in);
        return false;
    }
    if (!source_recognises(first_bytes)) {
        infile_close(in);
        s->skipped.value += first_bytes.len > 0;
        if (in_folder || !first_bytes.len)
            return true;
        error_set(err, "%s is not a pcap or pcapng capture, so it cannot be one of several", path);
        return fail_hint(err, "leave it out; read a HAR or GoReplay file alone");
    }
    struct source *source = source_open_infile(in, err);
    if (!source)
        return false;
    struct member member = {.path = path, .stored_bytes = source_progress(source).total_bytes};
    member.first_ns = first_time_of(source);
    source_close(source);
    s->closed.total_bytes += member.stored_bytes;
    *list_push(&s->arena, &s->members) = member;
    return true;
}

static bool add_folder(struct series *s, const char *folder, struct error *err)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_errno(err, "cannot list %s", folder);
    bool added = true;
    for (const struct dirent *entry; added && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *path = arena_printf(&s->arena, "%s/%s", folder, entry->d_name).ptr;
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            added = add_file(s, path, true, err);
        else
            s->skipped.value++;
    }
    closedir(listing);
    return added;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool add_path(struct series *s, const char *path, struct error *err)
{
    if (is_folder(path))
        return add_folder(s, path, err);
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
        error_set(err, "%s is not a regular file, so it cannot be one of several", path);
        return fail_hint(err, "read a pipe alone; compressed files need none");
    }
    return add_file(s, arena_copy(&s->arena, slice_of(path)).ptr, false, err);
}

static int by_first_packet(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->first_ns != b->first_ns ? (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns)
                                      : strverscmp(a->path, b->path);
}

static bool gather(struct series *s, const char *const *paths, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!add_path(s, paths[i], err))
            return false;
    if (!s->members.count) {
        error_set(err, "there is no pcap or pcapng capture in %s%s", paths[0],
                  count > 1 ? " or the others" : "");
        return fail_hint(
            err, "give the capture files, or the folder that holds them; folders within it are not read");
    }
    qsort(s->members.items, s->members.count, sizeof(*s->members.items), by_first_packet);
    return true;
}

bool source_is_series(const char *const *paths, size_t count)
{
    return count > 1 || is_folder(paths[0]);
}

struct source *source_open_series(const char *const *paths, size_t count, struct error *err)
{
    static const struct source_ops ops = {
        .next = next, .progress = progress, .counters = counters, .close = close_series};
    struct series *s = must_alloc(sizeof(*s));
    s->source.ops = &ops;
    s->source.fd = -1;
    s->skipped = (struct counter){"files_skipped", "entries of the folder were not pcap or pcapng files",
                                  "if one of them holds traffic, give it to -r by name"};
    if (gather(s, paths, count, err))
        return &s->source;
    close_series(&s->source);
    return NULL;
}
