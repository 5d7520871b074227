#include "core/store/output_file.h"

#include "core/store/io.h"
#include "core/store/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

static bool cannot_create(const char *path, struct error *err)
{
    error_set_errno(err, "cannot create %s", path);
    if (errno == ENOENT)
        return fail_hint(err, "its folder does not exist: make it first, or name another place with -o");
    return fail_hint(err, "name another place with -o");
}

static bool create_new(struct output_file *file)
{
    file->fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    file->created = file->fd >= 0 ? file->path : NULL;
    return file->fd >= 0;
}

static bool make_folder(const char *folder)
{
    return mkdir(folder, 0700) == 0 || errno == EEXIST;
}

static bool add_to_folder(struct output_file *file, const char *folder, struct error *err)
{
    if (!make_folder(folder))
        return cannot_create(folder, err);
    do
        file->path = next_timed_path(&file->arena, folder);
    while (!create_new(file) && errno == EEXIST);
    return file->created || cannot_create(file->path, err);
}

static bool is_input(const struct stat *output, const struct store_target *target)
{
    for (size_t i = 0; i < target->input_count; i++) {
        const char *path = target->inputs[i];
        struct stat input;
        if (!path || (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) != 0)
            continue;
        if (input.st_dev == output->st_dev && input.st_ino == output->st_ino)
            return true;
    }
    return false;
}

static bool is_in_input_folder(struct output_file *file, const struct store_target *target)
{
    AUTO_FREE char *real = realpath(file->path, NULL);
    struct stat folder;
    if (!real)
        return false;
    strrchr(real, '/')[1] = '\0';
    return stat(real, &folder) == 0 && is_input(&folder, target);
}

static bool prepare_replacement(struct output_file *file, const struct stat *old,
                                const struct store_target *target, struct error *err)
{
    if (is_input(old, target) || is_in_input_folder(file, target)) {
        error_set(err, "%s is an input, so it cannot be the output too", file->path);
        return fail_hint(err, "name another file with -o");
    }
    if (!target->force) {
        error_set(err, "%s exists already", file->path);
        return fail_hint(err, "add --force to replace it, or name another file with -o");
    }
    AUTO_FREE char *real = realpath(file->path, NULL);
    if (!real)
        return cannot_create(file->path, err);
    int folder_len = (int)(strrchr(real, '/') - real);
    char *temporary = (char *)arena_printf(&file->arena, "%.*s/.understudy-XXXXXX", folder_len, real).ptr;
    file->fd = mkostemp(temporary, O_CLOEXEC);
    if (file->fd < 0)
        return cannot_create(file->path, err);
    file->created = temporary;
    file->replaces = arena_copy(&file->arena, slice_of(real)).ptr;
    return true;
}

static bool open_stream(struct output_file *file, struct error *err)
{
    bool standard = strcmp(file->path, "-") == 0;
    file->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                        : open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (standard)
        file->path = "standard output";
    if (file->fd < 0)
        return fail_errno(err, "cannot write to %s", file->path);
    if (!isatty(file->fd))
        return true;
    error_set(err, "%s is a terminal, and a fixture is compressed", file->path);
    return fail_hint(err, "name a file with -o, or pipe into 'zstd -dc'");
}

enum output_place output_place(const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (strcmp(path, "-") == 0 || (exists && (S_ISCHR(old.st_mode) || S_ISFIFO(old.st_mode))))
        return PLACE_STREAM;
    return slice_ends_with(slice_of(path), S("/")) || (exists && S_ISDIR(old.st_mode)) ? PLACE_FOLDER
                                                                                       : PLACE_FILE;
}

static bool open_target(struct output_file *file, const struct store_target *target, struct error *err)
{
    struct stat old;
    enum output_place place = output_place(file->path);
    if (place == PLACE_STREAM)
        return open_stream(file, err);
    if (place == PLACE_FOLDER)
        return add_to_folder(file, file->path, err);
    if (stat(file->path, &old) == 0 && S_ISREG(old.st_mode))
        return prepare_replacement(file, &old, target, err);
    return create_new(file) || cannot_create(file->path, err);
}

bool output_file_open(struct output_file *file, const struct store_target *target, struct error *err)
{
    file->fd = -1;
    file->path = arena_copy(&file->arena, slice_of(target->path)).ptr;
    if (is_stream_url(file->path)) {
        error_set(err, "this command writes a file, and a stream takes only cases");
        return fail_hint(err, "name a file with -o");
    }
    if (!open_target(file, target, err))
        return false;
    /* By this lock a reader tells a file that is still being written from one that was cut. */
    if (file->created)
        flock(file->fd, LOCK_EX);
    return true;
}

bool output_file_open_waiting(struct output_file *file, const char *folder, struct error *err)
{
    char *hidden = (char *)path_in_folder(&file->arena, folder, WAITING_PREFIX "XXXXXX");
    file->path = file->folder = arena_copy(&file->arena, slice_of(folder)).ptr;
    file->fd = make_folder(folder) ? mkostemp(hidden, O_CLOEXEC) : -1;
    if (file->fd < 0) {
        file->failure = errno;
        return cannot_create(folder, err);
    }
    file->created = hidden;
    flock(file->fd, LOCK_EX);
    return true;
}

/* Or a power cut could take the name, and with it all that was synced. */
static void sync_folder_of(const char *path)
{
    AUTO_ARENA struct arena scratch = {0};
    size_t slash = slice_find_last_byte(slice_of(path), '/');
    const char *folder = slash == NOT_FOUND ? "." : arena_copy(&scratch, slice_at(path, slash + 1)).ptr;
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        fsync(fd);
}

bool output_file_reveal(struct output_file *file, struct error *err)
{
    if (!file->folder)
        return true;
    const char *named = give_timed_name(&file->arena, file->folder, file->created);
    if (!named)
        return fail_errno(err, "cannot name a file in %s", file->folder);
    file->path = file->created = named;
    file->folder = NULL;
    file->is_name_synced = false;
    return true;
}

static bool cannot_write(struct output_file *file, struct error *err)
{
    file->failure = errno;
    error_set_errno(err, "cannot write to %s", file->path);
    err->machine = true;
    if (file->created)
        error_hint(err, "make room, or name another place with -o; the frames written so far are whole");
    return false;
}

bool output_file_reserve(struct output_file *file, size_t bytes, struct error *err)
{
    file->has_reserved = true;
    if (TEMP_FAILURE_RETRY(fallocate(file->fd, FALLOC_FL_KEEP_SIZE, (off_t)file->size, (off_t)bytes)) == 0)
        return true;
    return (errno != ENOSPC && errno != EDQUOT && errno != EFBIG) || cannot_write(file, err);
}

/* Also gives back the room that was reserved. */
static bool cut_to_size(const struct output_file *file)
{
    off_t size = (off_t)file->size;
    return file->created && ftruncate(file->fd, size) == 0 && lseek(file->fd, size, SEEK_SET) >= 0;
}

bool output_file_append(struct output_file *file, struct slice bytes, struct error *err)
{
    file->spoiled = file->spoiled && !cut_to_size(file);
    if (file->spoiled)
        return fail(err, "cannot write to %s after an earlier failure", file->path);
    if (write_all(file->fd, bytes)) {
        file->size += bytes.len;
        return true;
    }
    cannot_write(file, err);
    file->spoiled = !cut_to_size(file);
    return false;
}

bool output_file_sync(struct output_file *file, struct error *err)
{
    if (!file->created)
        return true;
    file->sync_failed = fdatasync(file->fd) != 0 && errno != EINVAL;
    if (file->sync_failed)
        return fail_errno(err, "cannot write to %s", file->path);
    if (!file->is_name_synced)
        sync_folder_of(file->created);
    file->is_name_synced = true;
    return true;
}

bool output_file_commit(struct output_file *file, struct error *err)
{
    if (!output_file_sync(file, err))
        return false;
    if (!file->replaces)
        return true;
    if (rename(file->created, file->replaces) != 0)
        return fail_errno(err, "cannot replace %s", file->path);
    file->created = TAKE(file->replaces);
    sync_folder_of(file->created);
    return true;
}

void output_file_close(struct output_file *file, bool keep)
{
    if (file->created && (!keep || file->replaces))
        unlink(file->created);
    else if (file->has_reserved)
        cut_to_size(file);
    close_if_open(&file->fd);
    arena_free(&file->arena);
}
