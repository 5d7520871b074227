#include "core/store/retention.h"

#include "core/base/clock.h"
#include "core/store/io.h"
#include "core/store/link.h"
#include "core/store/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define MAX_PAUSE_NS (60 * NS_PER_SECOND)

enum {
    LOOKS_PER_AGE = 10,
    /* A gap between two files' times may be a jump of the clock, so it counts for this share at most. */
    GAPS_PER_AGE = 4,
    SNIFF_BYTES = 64 * 1024,
};

struct kept_file {
    char name[TIMED_NAME_SIZE];
    uint64_t size;
    int64_t modified_ns; /* by the wall clock */
    int64_t since_ns;    /* by the monotonic one: when it last grew */
    bool is_foreign, resisted;
};

typedef LIST(struct kept_file) file_list;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct kept_file *)a)->name, ((const struct kept_file *)b)->name);
}

static int newest_first(const void *a, const void *b)
{
    int64_t first = ((const struct kept_file *)a)->modified_ns;
    int64_t second = ((const struct kept_file *)b)->modified_ns;
    return (first < second) - (first > second);
}

/* Only for the files that were there at the start. After that, the wall clock has no say. */
static void estimate_ages(const struct retention *r, file_list files, int64_t now_ns)
{
    qsort(files.items, files.count, sizeof(*files.items), newest_first);
    int64_t later_ns = clock_wall_ns(), max_gap_ns = r->max_age_ns / GAPS_PER_AGE, age_ns = 0;
    EACH (file, files) {
        if (file->modified_ns < later_ns) {
            int64_t gap_ns = later_ns - file->modified_ns, left_ns = r->max_age_ns - age_ns;
            gap_ns = gap_ns < max_gap_ns ? gap_ns : max_gap_ns;
            age_ns += gap_ns < left_ns ? gap_ns : left_ns;
            later_ns = file->modified_ns;
        }
        file->since_ns = now_ns - age_ns;
    }
}

/* Whether it holds a link of ours. The last link, if the file ends in one, tells how many cases it has. */
static bool is_fixture(int folder, const struct kept_file *file, uint64_t *cases)
{
    AUTO_CLOSE int fd = openat(folder, file->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    AUTO_BUFFER struct buffer bytes = {0};
    struct link last;
    *cases = 0;
    if (fd < 0 || file->size < LINK_BYTES)
        return false;
    if (read_exactly(fd, file->size - LINK_BYTES, LINK_BYTES, &bytes) &&
        link_parse(buffer_slice(&bytes), &last)) {
        *cases = last.cases;
        return true;
    }
    return read_exactly(fd, 0, min_size(file->size, SNIFF_BYTES), &bytes) &&
           slice_contains(buffer_slice(&bytes), LINK_SIGNATURE);
}

static int64_t modified_ns(const struct stat *info)
{
    int64_t seconds = info->st_mtim.tv_sec < 0 ? 0 : info->st_mtim.tv_sec;
    return seconds < INT64_MAX / NS_PER_SECOND ? seconds * NS_PER_SECOND + info->st_mtim.tv_nsec : INT64_MAX;
}

static file_list list_files(const struct retention *r, struct arena *arena, DIR *listing, int64_t now_ns)
{
    file_list files = {0};
    for (struct dirent *entry; (entry = readdir(listing));) {
        struct stat info;
        if (!is_timed_name(entry->d_name) ||
            fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode))
            continue;
        const struct kept_file *known = map_get(&r->known, slice_of(entry->d_name));
        struct kept_file *file = list_push(arena, &files);
        if (known && known->size == (uint64_t)info.st_size && !known->is_foreign) {
            *file = *known;
            continue;
        }
        uint64_t cases;
        *file = (struct kept_file){.size = (uint64_t)info.st_size, modified_ns(&info), now_ns};
        memcpy(file->name, entry->d_name, TIMED_NAME_SIZE);
        file->is_foreign = !is_fixture(dirfd(listing), file, &cases);
    }
    if (files.count && !r->has_looked)
        estimate_ages(r, files, now_ns);
    if (files.count)
        qsort(files.items, files.count, sizeof(*files.items), by_name);
    return files;
}

static bool is_finished(int folder, const struct kept_file *file)
{
    AUTO_CLOSE int fd = openat(folder, file->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    return !file->is_foreign && fd >= 0 && !has_writer(fd);
}

static void remove_file(struct retention *r, int folder, struct kept_file *file)
{
    uint64_t cases;
    if (!is_fixture(folder, file, &cases))
        return; /* another writer's retention was quicker */
    if (unlinkat(folder, file->name, 0) != 0) {
        r->failures += errno != ENOENT && !file->resisted;
        file->resisted = true;
        return;
    }
    r->files_removed++;
    r->bytes_removed += file->size;
    r->cases_removed += cases;
}

static void remove_oldest(struct retention *r, int folder, file_list files, int64_t now_ns)
{
    uint64_t total_bytes = 0;
    EACH (file, files)
        total_bytes += file->is_foreign ? 0 : file->size;
    size_t newest = files.count;
    while (newest > 0 && !is_finished(folder, &files.items[--newest]))
        continue;
    for (size_t i = 0; i < files.count; i++) {
        struct kept_file *file = &files.items[i];
        if (!is_finished(folder, file)) {
            total_bytes -= !file->is_foreign && faccessat(folder, file->name, F_OK, 0) != 0 ? file->size : 0;
            continue;
        }
        bool is_old = r->max_age_ns && now_ns - file->since_ns >= r->max_age_ns;
        if (!is_old && !(r->max_bytes && total_bytes > r->max_bytes && i < newest))
            return;
        /* One that will not go must not cost the newer ones their place. */
        total_bytes -= file->size;
        remove_file(r, folder, file);
    }
}

void retention_apply(struct retention *r, int64_t now_ns)
{
    int64_t pause_ns = r->max_age_ns / LOOKS_PER_AGE;
    r->next_look_ns = now_ns + (r->max_age_ns && pause_ns < MAX_PAUSE_NS ? pause_ns : MAX_PAUSE_NS);
    DIR *listing = r->max_bytes || r->max_age_ns ? opendir(r->folder) : NULL;
    if (!listing)
        return;
    struct arena arena = {0};
    file_list files = list_files(r, &arena, listing, now_ns);
    remove_oldest(r, dirfd(listing), files, now_ns);
    closedir(listing);
    retention_free(r);
    r->arena = arena;
    r->has_looked = true;
    EACH (file, files)
        map_put(&r->known, slice_of(file->name), file);
}

void retention_tick(struct retention *r, int64_t now_ns)
{
    if (now_ns >= r->next_look_ns)
        retention_apply(r, now_ns);
}

void retention_free(struct retention *r)
{
    map_free(&r->known);
    arena_free(&r->arena);
}
