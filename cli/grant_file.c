#include "cli/grant_file.h"

#include "core/base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MAX_GRANT_BYTES = 64 * 1024 * 1024 };

static bool holds_grant(const char *path, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    FILE *file = size <= MAX_GRANT_BYTES ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char *text = arena_bytes(&arena, size);
    const struct json *root = json_parse(&arena, slice_at(text, fread(text, 1, size, file)), NULL);
    fclose(file);
    return slice_equal(json_text(&arena, json_get(root, "type")), S("grant"));
}

bool grant_file_check(const char *path, bool *exists, struct error *err)
{
    struct stat old;
    *exists = stat(path, &old) == 0;
    if (!*exists)
        return errno == ENOENT || fail_errno(err, "cannot use %s for the grant", path);
    if (S_ISREG(old.st_mode) && (old.st_size == 0 || holds_grant(path, (size_t)old.st_size)))
        return true;
    error_set(err, "%s exists, and cannot be read as a grant", path);
    return fail_hint(err, "--grant replaces only a grant: name another file, or remove this one");
}

static bool write_new(const char *path, struct slice text, const struct stat *old)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return false;
    bool written = (!old || fchmod(fileno(file), old->st_mode & 0777) == 0) &&
                   fwrite(text.ptr, 1, text.len, file) == text.len && fflush(file) == 0 &&
                   fsync(fileno(file)) == 0;
    return fclose(file) == 0 && written;
}

bool grant_file_replace(const char *path, struct slice text, struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FREE char *real = realpath(path, NULL); /* the runtime may read a link's target */
    const char *target = real ? real : path;
    const char *temporary = arena_printf(&arena, "%s.%d.tmp", target, (int)getpid()).ptr;
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (write_new(temporary, text, exists ? &old : NULL) && rename(temporary, target) == 0)
        return true;
    error_set_errno(err, "cannot write the grant %s", path);
    unlink(temporary);
    if (!exists)
        return fail_hint(err, "name a file in a folder that exists, and that you can write to");
    if (unlink(target) == 0 || truncate(target, 0) == 0)
        return fail_hint(err, "the older grant was removed, so nothing is granted");
    return fail_hint(err, "THE OLDER GRANT STILL STANDS: remove it yourself");
}
