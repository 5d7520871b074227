/* Reading across files: folders, look-ups by id, and the account of damage. */
#include "core/base/file.h"
#include "core/store/fixture_file.h"
#include "core/store/frames.h"
#include "core/store/io.h"
#include "core/store/names.h"
#include "core/store/nats/snapshot.h"

#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

struct store_reader {
    struct arena arena;
    const char *path;
    LIST(const char *) paths;
    size_t opened;             /* of the paths */
    struct fixture_file *file; /* NULL between files */
    struct snapshot *stream;   /* in place of any file, or NULL */
    struct findings findings;

    bool selected; /* then only these are left to give */
    LIST(struct agent_case *) selection;
    size_t given;
};

/* By its name, so that a damaged fixture is not passed over; or by its content, whatever its name. */
static bool is_fixture_in_folder(const char *path)
{
    struct slice name = slice_of(path);
    struct stat info;
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return false;
    if (slice_is_one_of(slice_from(name, slice_find_last_byte(name, '.')), ".zst .jsonl .ndjson"))
        return true;
    AUTO_CLOSE int fd = open_regular_file(path);
    AUTO_BUFFER struct buffer magic = {0};
    return fd >= 0 && read_exactly(fd, 0, 4, &magic) && starts_like_frame(buffer_slice(&magic));
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool list_folder(struct store_reader *r, struct error *err)
{
    struct dirent **entries;
    int count = scandir(r->path, &entries, NULL, by_name);
    if (count < 0)
        return fail_errno(err, "cannot list %s", r->path);
    bool is_awaited = false;
    for (int i = 0; i < count; i++) {
        is_awaited |= slice_starts_with(slice_of(entries[i]->d_name), S(WAITING_PREFIX));
        const char *path = path_in_folder(&r->arena, r->path, entries[i]->d_name);
        if (entries[i]->d_name[0] == '.' ? is_abandoned(path) : is_fixture_in_folder(path))
            *list_push(&r->arena, &r->paths) = path;
        free(entries[i]);
    }
    free(entries);
    if (r->paths.count)
        return true;
    error_set(err, "the folder %s holds no fixture", r->path);
    if (is_awaited)
        return fail_hint(err, "a command is writing to it, and has had no case yet");
    return fail_hint(err, "a fixture's name ends in .zst or .jsonl; subfolders are not searched");
}

static bool open_stream(struct store_reader *r, const char *url, struct error *err)
{
    if (!(r->stream = snapshot_open(url, &r->findings, err)))
        return false;
    *list_push(&r->arena, &r->paths) = r->path = snapshot_url(r->stream);
    r->opened = 1;
    return true;
}

struct store_reader *store_open(const char *path, struct error *err)
{
    AUTO_STORE_READER struct store_reader *r = must_alloc(sizeof(*r));
    if (is_stream_url(path))
        return open_stream(r, path, err) ? TAKE(r) : NULL;
    r->path = arena_copy(&r->arena, slice_of(path)).ptr;
    struct stat info;
    if (strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return list_folder(r, err) ? TAKE(r) : NULL;
    *list_push(&r->arena, &r->paths) = r->path;
    r->opened = 1;
    r->file = fixture_file_open(r->path, (extent_list){0}, &r->findings, err);
    return r->file ? TAKE(r) : NULL;
}

struct store_reader *store_open_tail(const char *url, uint64_t messages, struct error *err)
{
    struct store_reader *r = store_open(url, err);
    if (r && r->stream)
        snapshot_keep_last(r->stream, messages);
    return r;
}

/* In a folder, a file that is refused is damage: the others are still read. */
static void open_file(struct store_reader *r, const char *path, extent_list wanted)
{
    struct error refusal;
    r->file = fixture_file_open(path, wanted, &r->findings, &refusal);
    if (!r->file)
        note_damage(&r->findings, &refusal);
}

static struct agent_case *next_in_file(struct store_reader *r)
{
    if (r->stream)
        return snapshot_next(r->stream);
    struct agent_case *c = r->file ? fixture_file_next(r->file) : NULL;
    if (!c)
        fixture_file_close(TAKE(r->file));
    return c;
}

struct agent_case *store_next(struct store_reader *r)
{
    if (r->selected)
        return r->given < r->selection.count ? r->selection.items[r->given++] : NULL;
    struct agent_case *c;
    while (!(c = next_in_file(r)) && r->opened < r->paths.count)
        open_file(r, r->paths.items[r->opened++], (extent_list){0});
    return c;
}

struct search {
    struct store_reader *reader;
    struct slice typed;
    bool found, exact;
    struct slice id, rival; /* the best so far, and another that starts the same */
    extent_list frames;     /* of the file at hand */
};

static void drop_selection(struct store_reader *r)
{
    for (size_t i = r->given; i < r->selection.count; i++)
        case_free(r->selection.items[i]);
    r->selection.count = r->given = 0;
}

/* Whether `id` is the one sought, as far as is known yet. */
static bool consider(struct search *s, struct slice id)
{
    if (!slice_starts_with(id, s->typed))
        return false;
    if (!s->found || (!s->exact && id.len == s->typed.len)) {
        drop_selection(s->reader);
        s->found = true;
        s->exact = id.len == s->typed.len;
        s->id = arena_copy(&s->reader->arena, id);
    }
    if (slice_equal(id, s->id))
        return true;
    if (s->rival.len == 0)
        s->rival = arena_copy(&s->reader->arena, id);
    return false;
}

static void consider_indexed(void *user, struct slice id, struct extent frame)
{
    struct search *s = user;
    if (consider(s, id) && s->frames.items[s->frames.count - 1].offset != frame.offset)
        *list_push(&s->reader->arena, &s->frames) = frame;
}

static int by_offset(const void *a, const void *b)
{
    uint64_t first = ((const struct extent *)a)->offset, second = ((const struct extent *)b)->offset;
    return (first > second) - (first < second);
}

static void search_file(struct search *s, const char *path)
{
    struct store_reader *r = s->reader;
    s->frames.count = 0;
    list_push(&r->arena, &s->frames)->offset = 0; /* the header */
    AUTO_CLOSE int fd = open_regular_file(path);
    if (fd >= 0 && index_search(fd, s->typed, consider_indexed, s)) {
        qsort(s->frames.items, s->frames.count, sizeof(s->frames.items[0]), by_offset);
        fixture_file_close(TAKE(r->file));
        if (s->frames.count > 1)
            open_file(r, path, s->frames);
    } else if (!r->file && !r->stream) {
        open_file(r, path, (extent_list){0});
    }
    if (r->file)
        fixture_file_narrow(r->file, s->typed);
    for (struct agent_case *c; (c = next_in_file(r));) {
        if (consider(s, c->id))
            *list_push(&r->arena, &r->selection) = c;
        else
            case_free(c);
    }
}

bool store_select(struct store_reader *r, struct slice id, struct error *err)
{
    assert(!r->selected && r->findings.tally.cases == 0);
    r->selected = true;
    struct search s = {.reader = r, .typed = id};
    EACH (path, r->paths)
        search_file(&s, *path);
    if (!s.exact && s.rival.len) {
        drop_selection(r);
        error_set(err, "more than one case in %s starts with '%.*s', such as %s and %s", r->path, FMT(id),
                  s.id.ptr, s.rival.ptr);
        return fail_hint(err, "give more of the id");
    }
    if (r->selection.count)
        return true;
    if (!store_intact(r, err))
        return fail_while(err, "no case '%.*s' could be read", FMT(id));
    error_set(err, "%s has no case '%.*s'", r->path, FMT(id));
    return fail_hint(err, "'understudy ls %s' lists the ids", r->path);
}

uint64_t store_case_count(const struct store_reader *r)
{
    if (r->selected)
        return r->selection.count;
    uint64_t count = 0;
    EACH (path, r->paths) {
        AUTO_CLOSE int fd = open_regular_file(*path);
        struct link seal;
        if (fd < 0 || !index_read_seal(fd, &seal))
            return 0;
        count += seal.cases;
    }
    return count;
}

bool store_intact(const struct store_reader *r, struct error *err)
{
    uint64_t places = r->findings.tally.damaged_places;
    if (places == 0)
        return true;
    *err = r->findings.damage.items[0];
    if (places > 1)
        error_prefix(err, "the first of %" PRIu64 " faults, which 'understudy verify' lists", places);
    return false;
}

const struct error *store_damage(const struct store_reader *r, size_t index)
{
    return index < r->findings.damage.count ? &r->findings.damage.items[index] : NULL;
}

struct slice store_provenance(const struct store_reader *r)
{
    return buffer_slice(&r->findings.provenance);
}

slice_list store_provenances(const struct store_reader *r)
{
    return r->findings.provenances;
}

struct slice store_digest(const struct store_reader *r)
{
    return r->paths.count == 1 ? r->findings.digest : S("");
}

slice_list store_accounts(const struct store_reader *r)
{
    return r->findings.accounts;
}

const char *store_file(const struct store_reader *r, size_t index)
{
    return index < r->paths.count ? r->paths.items[index] : NULL;
}

const struct store_tally *store_tally(const struct store_reader *r)
{
    return &r->findings.tally;
}

void store_reader_free(struct store_reader *r)
{
    if (!r)
        return;
    drop_selection(r);
    fixture_file_close(r->file);
    snapshot_close(r->stream);
    buffer_free(&r->findings.provenance);
    arena_free(&r->findings.arena);
    arena_free(&r->arena);
    free(r);
}

void store_reader_free_pointed_to(struct store_reader **r)
{
    store_reader_free(*r);
}
