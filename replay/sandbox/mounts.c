/*
 * Every folder of the host is shown through an overlay, even a read-only one. A bind would share the host's
 * inodes, and with them its Unix sockets and FIFOs, which work on a read-only mount. An overlay has inodes of
 * its own, and its top layer hides files, including those that the host creates later.
 */
#include "replay/sandbox/mounts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* A larger file that cannot be overlaid is read-only, rather than copied into memory. */
enum { MAX_COPY_BYTES = 8 << 20 };

static const char *joined(const struct mounts *m, const char *start, const char *end)
{
    return arena_printf(m->view->arena, "%s%s", start, end).ptr;
}

const char *in_new_root(const struct mounts *m, const char *path)
{
    return joined(m, NEW_ROOT, path);
}

bool mount_failed(struct mounts *m, const char *step, const char *path)
{
    int code = errno;
    error_set_errno(m->err, "cannot %s %s", step, path);
    return blame_machine(
        m->err, code,
        "the sandbox needs Linux 5.11 or later with overlayfs (sudo modprobe overlay), and a "
        "project on a file system that can be overlaid, such as ext4, XFS, Btrfs or tmpfs");
}

static bool give_to_agent(const struct mounts *m, const char *path)
{
    return lchown(path, m->agent.uid, m->agent.gid) == 0;
}

bool make_folders(const struct mounts *m, const char *path)
{
    if (access(path, F_OK) == 0)
        return true;
    return make_folders(m, path_parent(m->view->arena, path)) && mkdir(path, 0755) == 0 &&
           give_to_agent(m, path);
}

static bool make_parent(const struct mounts *m, const char *path)
{
    return make_folders(m, path_parent(m->view->arena, path));
}

static bool make_empty_file(const struct mounts *m, const char *path)
{
    static const struct timespec times[] = {{PLACEHOLDER_TIME}, {PLACEHOLDER_TIME}};
    return access(path, F_OK) == 0 || (make_parent(m, path) && mknod(path, S_IFREG | 0644, 0) == 0 &&
                                       utimensat(AT_FDCWD, path, times, 0) == 0 && give_to_agent(m, path));
}

bool make_read_only(const char *mount_point)
{
    /* A user namespace may not clear the flags that the host has set. */
    struct statvfs now;
    return statvfs(mount_point, &now) == 0 &&
           mount(NULL, mount_point, NULL,
                 MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | (now.f_flag & ST_NODEV ? MS_NODEV : 0) |
                     (now.f_flag & ST_NOEXEC ? MS_NOEXEC : 0),
                 NULL) == 0;
}

static const char *next_layer(struct mounts *m)
{
    return arena_printf(m->view->arena, LAYERS "/%u", m->layers++).ptr;
}

/* All that the agent writes goes to one file system, where it can be measured and listed. */
static bool make_room_for_writes(const struct mounts *m, const char *layer, const char *path)
{
    const char *project = m->view->project;
    return make_folders(m, joined(m, layer, "/" LAYER_WRITES)) &&
           (!path_is_within(path, project) ||
            symlink(arena_printf(m->view->arena, ".%s/", path + strlen(project)).ptr,
                    joined(m, layer, "/" LAYER_ORIGIN)) == 0);
}

bool mount_scratch(struct mounts *m, const char *path)
{
    const char *target = in_new_root(m, path), *layer = next_layer(m);
    return (make_folders(m, target) && make_room_for_writes(m, layer, path) &&
            mount(joined(m, layer, "/" LAYER_WRITES), target, NULL, MS_BIND, NULL) == 0) ||
           mount_failed(m, "mount an empty", path);
}

bool mount_file(struct mounts *m, const char *source, const char *path)
{
    const char *target = in_new_root(m, path);
    return (make_empty_file(m, target) &&
            mount(joined(m, OLD_ROOT, source), target, NULL, MS_BIND, NULL) == 0 && make_read_only(target)) ||
           mount_failed(m, "mount", path);
}

bool mount_text(struct mounts *m, const char *path, struct slice text)
{
    const char *target = in_new_root(m, path);
    AUTO_CLOSE int fd =
        make_parent(m, target) ? open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644) : -1;
    return (fd >= 0 && write(fd, text.ptr, text.len) == (ssize_t)text.len) || mount_failed(m, "write", path);
}

bool mount_link(struct mounts *m, const char *path, const char *target)
{
    const char *link = in_new_root(m, path);
    struct stat info;
    return lstat(link, &info) == 0 || (make_parent(m, link) && symlink(target, link) == 0) ||
           mount_failed(m, "link", path);
}

static bool copy_file(struct mounts *m, const char *path, const struct stat *info)
{
    const char *target = in_new_root(m, path);
    AUTO_CLOSE int from = open(joined(m, OLD_ROOT, path), O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return true; /* the agent could not have read it either */
    AUTO_CLOSE int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, info->st_mode & 0777);
    return (to >= 0 && sendfile(to, from, NULL, (size_t)info->st_size) >= 0 && give_to_agent(m, target)) ||
           mount_failed(m, "copy", path);
}

static bool fill_mask_layer(struct mounts *m, const char *layer, const char *folder)
{
    EACH (item, m->view->masks) {
        const struct mask *mask = *item;
        if (!path_is_within(mask->path, folder) || view_mask_over(m->view, mask->path) != mask)
            continue;
        const char *path = joined(m, layer, mask->path + strlen(folder));
        /* To overlayfs, the device 0:0 means "no such file". */
        if (!(mask->empty_file ? make_empty_file(m, path)
                               : make_parent(m, path) && mknod(path, S_IFCHR, 0) == 0))
            return false;
    }
    return true;
}

static bool mount_overlay(struct mounts *m, const char *folder, bool writable)
{
    struct arena *arena = m->view->arena;
    const char *layers = next_layer(m), *target = in_new_root(m, folder);
    const char *masks = joined(m, layers, "/masks"), *upper = joined(m, layers, "/" LAYER_WRITES);
    const char *work = joined(m, layers, "/work");
    /* The host's folder goes by ".", since its name may hold the commas and colons that part these options.
     */
    const char *options =
        writable
            ? arena_printf(arena, "userxattr,lowerdir=%s:.,upperdir=%s,workdir=%s", masks, upper, work).ptr
            : arena_printf(arena, "userxattr,lowerdir=%s:.", masks).ptr;
    if (chdir(joined(m, OLD_ROOT, folder)) != 0)
        return errno == EACCES || mount_failed(m, "enter", folder);
    return (make_folders(m, masks) && fill_mask_layer(m, masks, folder) && make_folders(m, target) &&
            (!writable || (make_room_for_writes(m, layers, folder) && make_folders(m, work))) &&
            mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV | (writable ? 0 : MS_RDONLY), options) ==
                0) ||
           mount_failed(m, "overlay", folder);
}

static bool contains_mount(const struct mounts *m, const char *folder)
{
    EACH (point, m->host_mounts)
        if (path_is_within(*point, folder) && strcmp(*point, folder) != 0)
            return true;
    return false;
}

/* A user namespace may not overlay a folder that has a mount below it, such as a container's volume. */
static bool mount_piece_by_piece(struct mounts *m, const char *folder, bool writable)
{
    if (writable ? !mount_scratch(m, folder)
                 : !make_folders(m, in_new_root(m, folder)) && !mount_failed(m, "make", folder))
        return false;
    DIR *listing = opendir(joined(m, OLD_ROOT, folder));
    if (!listing)
        return errno == EACCES || mount_failed(m, "list", folder);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        if (!slice_is_one_of(slice_of(entry->d_name), ". .."))
            ok = mount_tree(m, path_join(m->view->arena, folder, entry->d_name), writable);
    closedir(listing);
    return ok;
}

bool mount_tree(struct mounts *m, const char *path, bool writable)
{
    const struct mask *mask = view_mask_over(m->view, path);
    if (mask)
        return !mask->empty_file || make_empty_file(m, in_new_root(m, path)) ||
               mount_failed(m, "empty", path);

    const char *source = joined(m, OLD_ROOT, path);
    struct stat info;
    char target[PATH_MAX] = "";
    if (lstat(source, &info) != 0)
        return errno == ENOENT || errno == EACCES || mount_failed(m, "examine", path);
    if (S_ISDIR(info.st_mode))
        return contains_mount(m, path) ? mount_piece_by_piece(m, path, writable)
                                       : mount_overlay(m, path, writable);
    if (S_ISREG(info.st_mode))
        return writable && info.st_size <= MAX_COPY_BYTES ? copy_file(m, path, &info)
                                                          : mount_file(m, path, path);
    if (S_ISLNK(info.st_mode) && readlink(source, target, sizeof(target) - 1) > 0)
        return mount_link(m, path, target);
    return true; /* sockets, FIFOs and devices stay outside */
}
