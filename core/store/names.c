#include "core/store/names.h"

#include "core/base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#define STAMP_FORMAT "%Y%m%dT%H%M%S"

enum { US_PER_SECOND = 1000000 };

bool is_timed_name(const char *name)
{
    static const char shape[] = "########T######.######Z.jsonl.zst";
    for (size_t i = 0; i < sizeof(shape); i++)
        if (shape[i] == '#' ? name[i] < '0' || name[i] > '9' : name[i] != shape[i])
            return false;
    return true;
}

static int64_t time_in_name_us(const char *name)
{
    struct tm utc = {0};
    const char *rest = is_timed_name(name) ? strptime(name, STAMP_FORMAT ".", &utc) : NULL;
    return rest ? (int64_t)timegm(&utc) * US_PER_SECOND + strtol(rest, NULL, 10) : 0;
}

static int64_t next_time_us(const char *folder)
{
    int64_t next_us = clock_wall_ns() / 1000;
    DIR *listing = opendir(folder);
    if (!listing)
        return next_us;
    for (struct dirent *entry; (entry = readdir(listing));) {
        int64_t taken_us = time_in_name_us(entry->d_name);
        next_us = taken_us < next_us ? next_us : taken_us + 1;
    }
    closedir(listing);
    return next_us;
}

const char *path_in_folder(struct arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, slice_ends_with(slice_of(folder), S("/")) ? "" : "/", name)
        .ptr;
}

const char *next_timed_path(struct arena *arena, const char *folder)
{
    int64_t time_us = next_time_us(folder);
    time_t seconds = time_us / US_PER_SECOND;
    struct tm utc;
    char stamp[TIMED_NAME_SIZE];
    strftime(stamp, sizeof(stamp), STAMP_FORMAT, gmtime_r(&seconds, &utc));
    return path_in_folder(
        arena, folder, arena_printf(arena, "%s.%06dZ.jsonl.zst", stamp, (int)(time_us % US_PER_SECOND)).ptr);
}

static bool rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS, for one, lacks that flag. */
    if ((errno != EINVAL && errno != ENOSYS) || link(from, to) != 0)
        return false;
    unlink(from);
    return true;
}

const char *give_timed_name(struct arena *arena, const char *folder, const char *path)
{
    for (;;) {
        AUTO_ARENA struct arena scratch = {0};
        const char *named = next_timed_path(&scratch, folder);
        if (rename_without_replacing(path, named))
            return arena_copy(arena, slice_of(named)).ptr;
        if (errno != EEXIST)
            return NULL;
    }
}

bool has_writer(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}

/* A writer takes its lock before the first byte, and gives the name up before the lock. */
bool is_abandoned(const char *path)
{
    if (!slice_starts_with(slice_of(basename(path)), S(WAITING_PREFIX)))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat info;
    return fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0 && !has_writer(fd) &&
           access(path, F_OK) == 0;
}
