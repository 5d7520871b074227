/* The agent may still be running, and chose these names: no link is followed, and no open can block. */
#include "replay/sandbox/changes.h"

#include "core/base/buffer.h"
#include "replay/sandbox/channel.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum { MAX_DEPTH = 64, CHUNK_BYTES = 16384, CAREFULLY = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

struct walk {
    struct buffer path; /* from the project */
    sandbox_change_fn *on_change;
    void *user;
};

static DIR *list_folder(int folder)
{
    int fd = openat(folder, ".", CAREFULLY | O_DIRECTORY);
    return fd < 0 ? NULL : fdopendir(fd);
}

static bool same_content(int upper, int host, const char *name)
{
    AUTO_CLOSE int ours = openat(upper, name, CAREFULLY);
    AUTO_CLOSE int theirs = openat(host, name, CAREFULLY);
    char a[CHUNK_BYTES], b[CHUNK_BYTES];
    for (ssize_t len; ours >= 0 && theirs >= 0 && (len = read(ours, a, sizeof(a))) >= 0;) {
        if (read(theirs, b, sizeof(b)) != len || memcmp(a, b, (size_t)len) != 0)
            return false;
        if (len == 0)
            return true;
    }
    return false;
}

static bool same_target(int upper, int host, const char *name)
{
    char a[PATH_MAX] = "", b[PATH_MAX] = "";
    return readlinkat(upper, name, a, sizeof(a) - 1) == readlinkat(host, name, b, sizeof(b) - 1) &&
           strcmp(a, b) == 0;
}

/* A file that was only opened for writing is in the layer too. */
static bool is_unchanged(int upper, int host, const char *name, const struct stat *now,
                         const struct stat *was)
{
    if (S_ISREG(now->st_mode) && now->st_size == 0 && now->st_mtime == PLACEHOLDER_TIME)
        return true;
    if ((now->st_mode ^ was->st_mode) & (S_IFMT | S_IXUSR) || now->st_size != was->st_size)
        return false;
    return S_ISLNK(now->st_mode) ? same_target(upper, host, name)
                                 : S_ISREG(now->st_mode) && same_content(upper, host, name);
}

static void report(struct walk *w, const char *how)
{
    w->on_change(w->user, buffer_slice(&w->path), how);
}

static void walk_folder(struct walk *w, int upper, int host, int depth);

static void enter(struct walk *w, int upper, int host, const char *name, int depth)
{
    AUTO_CLOSE int ours = depth < MAX_DEPTH ? openat(upper, name, CAREFULLY | O_DIRECTORY) : -1;
    AUTO_CLOSE int theirs = host < 0 ? -1 : openat(host, name, CAREFULLY | O_DIRECTORY);
    buffer_add_byte(&w->path, '/');
    if (ours < 0) {
        report(w, theirs < 0 ? "created" : "modified");
        return;
    }
    if (theirs >= 0 && fgetxattr(ours, "user.overlay.opaque", NULL, 0) > 0) { /* removed, and made again */
        report(w, "deleted");
        close_if_open(&theirs);
    }
    walk_folder(w, ours, theirs, depth + 1);
}

static void compare(struct walk *w, int upper, int host, const char *name, int depth)
{
    struct stat now, was;
    if (fstatat(upper, name, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    if (S_ISDIR(now.st_mode))
        enter(w, upper, host, name, depth);
    else if (S_ISCHR(now.st_mode)) /* how overlayfs notes it */
        report(w, "deleted");
    else if (host < 0 || fstatat(host, name, &was, AT_SYMLINK_NOFOLLOW) != 0)
        report(w, "created");
    else if (!is_unchanged(upper, host, name, &now, &was))
        report(w, "modified");
}

static void walk_folder(struct walk *w, int upper, int host, int depth)
{
    DIR *listing = list_folder(upper);
    if (!listing)
        return;
    size_t folder_len = w->path.len;
    for (const struct dirent *entry; (entry = readdir(listing)); w->path.len = folder_len) {
        if (slice_is_one_of(slice_of(entry->d_name), ". .. __pycache__"))
            continue;
        buffer_add(&w->path, slice_of(entry->d_name));
        compare(w, upper, host, entry->d_name, depth);
    }
    closedir(listing);
}

static void walk_layer(struct walk *w, int layers, const char *name)
{
    AUTO_CLOSE int layer = openat(layers, name, CAREFULLY | O_DIRECTORY);
    char origin[PATH_MAX] = "";
    if (layer < 0 || readlinkat(layer, LAYER_ORIGIN, origin, sizeof(origin) - 1) < 0)
        return;
    AUTO_CLOSE int upper = openat(layer, LAYER_WRITES, CAREFULLY | O_DIRECTORY);
    AUTO_CLOSE int host = open(origin, CAREFULLY | O_DIRECTORY);
    w->path.len = 0;
    buffer_add(&w->path, slice_of(origin + strlen("./")));
    if (upper >= 0)
        walk_folder(w, upper, host, 0);
}

void changes_list(int layers, sandbox_change_fn *on_change, void *user)
{
    DIR *listing = list_folder(layers);
    if (!listing)
        return;
    struct walk w = {.on_change = on_change, .user = user};
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_digit(entry->d_name[0]))
            walk_layer(&w, layers, entry->d_name);
    closedir(listing);
    buffer_free(&w.path);
}
