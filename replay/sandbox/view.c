#include "replay/sandbox/view.h"

#include "replay/sandbox/recordings.h"
#include "replay/sandbox/trust.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MAX_LINK_HOPS = 40, FUTURE_ROTATIONS = 9 };

// clang-format off
static const char *const system_paths[] = {
    "/usr", "/bin", "/sbin", "/lib*", "/opt", "/nix/store",
    /* Of /etc, only what runtimes read and what holds no secret. */
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/os-release",
    "/etc/debian_version", "/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/fonts",
    "/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies",
    "/etc/python3*", "/etc/java*", "/etc/php",
};
// clang-format on

bool path_is_within(const char *path, const char *folder)
{
    size_t len = strlen(folder);
    return strncmp(path, folder, len) == 0 && (len == 1 || path[len] == '/' || path[len] == '\0');
}

const char *path_join(struct arena *arena, const char *folder, const char *name)
{
    return name[0] == '/' ? name : arena_printf(arena, "%s/%s", folder[1] ? folder : "", name).ptr;
}

const char *path_parent(struct arena *arena, const char *path)
{
    size_t slash = slice_find_last_byte(slice_of(path), '/');
    return arena_copy(arena, slice_head(slice_of(path), max_size(slash, 1))).ptr;
}

const char *path_real(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? arena_copy(arena, slice_of(real)).ptr : NULL;
}

/* Resolves as much of an absolute path as exists. */
static const char *path_real_so_far(struct arena *arena, const char *path)
{
    const char *real = path_real(arena, path);
    if (real)
        return real;
    const char *parent = path_real_so_far(arena, path_parent(arena, path)), *name = strrchr(path, '/') + 1;
    if (strcmp(name, "..") == 0)
        return path_parent(arena, parent);
    return *name && strcmp(name, ".") != 0 ? path_join(arena, parent, name) : parent;
}

static bool list_covers(const string_list *list, const char *path)
{
    EACH (shown, *list)
        if (path_is_within(path, *shown))
            return true;
    return false;
}

static bool is_shown(const struct view *view, const char *path)
{
    return path_is_within(path, view->project) || list_covers(&view->installed, path) ||
           (list_covers(&view->system, path) && !path_is_within(path, view->home));
}

/* realpath(), but it notes each link on the way. */
static const char *follow(struct view *view, const char *from, struct slice path, int *hops)
{
    const char *at = slice_starts_with(path, S("/")) ? "/" : from;
    while (at && path.len) {
        struct slice name = slice_cut(&path, '/');
        if (name.len == 0 || slice_equal(name, S(".")))
            continue;
        if (slice_equal(name, S(".."))) {
            at = path_parent(view->arena, at);
            continue;
        }
        const char *next = path_join(view->arena, at, arena_copy(view->arena, name).ptr);
        char text[PATH_MAX];
        ssize_t len = readlink(next, text, sizeof(text));
        if (len <= 0) {
            at = next;
            continue;
        }
        struct slice target = arena_copy(view->arena, slice_at(text, (size_t)len));
        if (!is_shown(view, next))
            *list_push(view->arena, &view->links) = (struct link){next, target.ptr};
        at = ++*hops > MAX_LINK_HOPS ? NULL : follow(view, at, target, hops);
    }
    return at;
}

const char *view_show(struct view *view, string_list *list, const char *path)
{
    if (access(path, F_OK) != 0)
        return NULL;
    const char *real = follow(view, view->project, slice_of(path), &(int){0});
    if (real && !is_shown(view, real) && !path_is_within(view->home, real))
        *list_push(view->arena, list) = real;
    return real;
}

static void show_system(struct view *view)
{
    for (size_t i = 0; i < COUNT_OF(system_paths); i++) {
        glob_t found;
        if (glob(system_paths[i], 0, NULL, &found) != 0)
            continue;
        for (size_t j = 0; j < found.gl_pathc; j++) {
            const char *real = view_show(view, &view->system, found.gl_pathv[j]);
            /* A service's home may lie in /opt or /usr. An empty one is mounted over it. */
            if (real && real[1] && path_is_within(view->home, real) && !list_covers(&view->system, real))
                *list_push(view->arena, &view->system) = real;
        }
        globfree(&found);
    }
}

static void add_mask(struct view *view, const char *path, bool empty_file)
{
    if (view_mask_over(view, path))
        return;
    struct mask *mask = arena_new(view->arena, struct mask);
    *mask = (struct mask){path, empty_file};
    *list_push(view->arena, &view->masks) = mask;
    map_put(&view->masks_by_path, slice_of(path), mask);
}

const struct mask *view_mask_over(const struct view *view, const char *path)
{
    const struct mask *mask = NULL;
    for (const char *end = path; *end && !mask;) {
        end = strchrnul(end + 1, '/');
        mask = map_get(&view->masks_by_path, slice_at(path, (size_t)(end - path)));
    }
    return mask;
}

static bool holds_secrets(struct slice name)
{
    if (slice_starts_with_nocase(name, S(".env.")) || slice_starts_with_nocase(name, S(".env-")) ||
        slice_starts_with_nocase(name, S(".env_")))
        return !slice_is_one_of(slice_from(name, 5), "example sample template");
    return slice_ends_with_nocase(name, S(".env")) ||
           slice_is_one_of(name, ".envrc .flaskenv .dev.vars .netrc .npmrc .pypirc .pgpass .git-credentials");
}

static void empty_file(struct view *view, const char *path)
{
    const char *real = path_real(view->arena, path);
    struct stat info;
    if (!real || stat(real, &info) != 0 || S_ISDIR(info.st_mode)) /* some call their virtualenv ".env" */
        return;
    add_mask(view, path, true);
    if (S_ISREG(info.st_mode))
        add_mask(view, real, true);
}

static bool is_plain_file(DIR *listing, const struct dirent *entry)
{
    struct stat info;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_REG;
    return fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode);
}

static void empty_secrets(struct view *view, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct slice name = slice_of(entry->d_name);
        if (holds_secrets(name))
            empty_file(view, path_join(view->arena, folder, entry->d_name));
        else if (is_plain_file(listing, entry) && is_recording(dirfd(listing), entry->d_name))
            add_mask(view, path_join(view->arena, folder, entry->d_name), false);
        if (slice_equal(name, S("site-packages")))
            trust_find_in_packages(view, path_join(view->arena, folder, entry->d_name));
        else if (slice_equal(name, S("certifi"))) /* as `pip install --target` leaves it */
            trust_find_in_packages(view, folder);
        /* Installed packages are most of a project's files, and none of its secrets. */
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            slice_is_one_of(name, ". .. node_modules site-packages __pycache__"))
            continue;
        const char *path = path_join(view->arena, folder, entry->d_name);
        struct stat info;
        if (slice_equal(name, S(".git")))
            empty_file(view, path_join(view->arena, path, "config")); /* CI systems leave their token here */
        else if (entry->d_type == DT_DIR || (lstat(path, &info) == 0 && S_ISDIR(info.st_mode)))
            empty_secrets(view, path);
    }
    closedir(listing);
}

void view_show_code(struct view *view, const char *folder)
{
    const char *real = view_show(view, &view->installed, folder);
    if (real && !path_is_within(real, view->project) && !path_is_within(view->home, real))
        empty_secrets(view, real);
}

/* Those that rotation has made, and those that it is likely to make while the agent runs. */
static void hide_rotated_copies(struct view *view, const char *path)
{
    const char *folder = path_parent(view->arena, path);
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_rotated_copy(slice_of(entry->d_name), slice_of(strrchr(path, '/') + 1)) &&
            is_plain_file(listing, entry))
            add_mask(view, path_join(view->arena, folder, entry->d_name), false);
    closedir(listing);
    if (strlen(strrchr(path, '/')) + strlen(".0.gz") > NAME_MAX)
        return;
    for (int i = 0; i <= FUTURE_ROTATIONS; i++) {
        add_mask(view, arena_printf(view->arena, "%s.%d", path, i).ptr, false);
        add_mask(view, arena_printf(view->arena, "%s.%d.gz", path, i).ptr, false);
    }
}

static bool hide(struct view *view, const char *path, struct error *err)
{
    const char *real = path_real_so_far(view->arena, path_join(view->arena, view->project, path));
    if (path_is_within(view->project, real)) {
        error_set(err, "%s must be hidden from the agent, but the working directory is in it", real);
        return fail_hint(
            err, "keep fixtures, runs and keys in a folder of their own, or name the files one by one");
    }
    add_mask(view, real, false);
    struct stat info;
    if (stat(real, &info) != 0 || S_ISREG(info.st_mode))
        hide_rotated_copies(view, real);
    return true;
}

/* Why `real` cannot be mounted, or NULL. */
static const char *mount_obstacle(const struct view *view, const char *real, const char *sudo_home)
{
    struct stat info;
    if (path_is_within(view->home, real) || path_is_within(sudo_home, real))
        return "the agent would see all of your home";
    if (path_is_within(real, "/proc") || path_is_within(real, "/sys") ||
        slice_is_one_of(slice_of(real), "/dev /etc /tmp"))
        return "the sandbox keeps that folder to itself";
    if (stat(real, &info) != 0 || !(S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)))
        return "a socket, FIFO or device would lead out of the sandbox";
    return view_mask_over(view, real) ? "it is hidden from the agent" : NULL;
}

static bool show_mount(struct view *view, const struct order *order, const char *path, struct error *err)
{
    const char *real = path_real(view->arena, path);
    if (!real) {
        error_set_errno(err, "cannot mount %s", path);
        return fail_hint(err,
                         "--mount takes one file or folder, which the agent sees read-only at the same path");
    }
    const char *obstacle = mount_obstacle(view, real, path_real_so_far(view->arena, order->sudo_home));
    if (obstacle) {
        error_set(err, "cannot mount %s: %s", path, obstacle);
        return fail_hint(err, "mount only the files or folders that the agent needs to read");
    }
    view_show_code(view, path);
    return true;
}

bool view_plan(struct view *view, const struct order *order, struct error *err)
{
    view->project = path_real(view->arena, ".");
    if (!view->project)
        return fail_errno(err, "cannot find the working directory");
    view->home = path_real_so_far(view->arena, order->home);
    if (path_is_within(view->home, view->project) ||
        path_is_within(path_real_so_far(view->arena, order->sudo_home), view->project)) {
        error_set(err, "the agent would see all of %s, since that is the working directory", view->project);
        return fail_hint(err, "put the agent in a folder of its own, and run understudy from there");
    }
    EACH (path, order->hidden)
        if (**path && !hide(view, *path, err))
            return false;
    empty_secrets(view, view->project);
    show_system(view);
    follow(view, "/", slice_of(order->home), &(int){0});
    view_show_command(view, order);
    EACH (path, order->mounts)
        if (!show_mount(view, order, *path, err))
            return false;
    return !order->authority || trust_plan(view, order->authority, err);
}

void view_name_emptied(const struct view *view, char *text, size_t size)
{
    size_t len = 0;
    text[0] = '\0';
    EACH (mask, view->masks) {
        const char *name = (*mask)->path;
        if (path_is_within(name, view->project))
            name += strlen(view->project) + 1;
        if ((*mask)->empty_file && len + strlen(name) + sizeof(", ") <= size)
            len += (size_t)snprintf(text + len, size - len, "%s%s", len ? ", " : "", name);
    }
    for (size_t i = 0; i < len; i++)
        if ((uint8_t)text[i] < ' ' || (uint8_t)text[i] > '~')
            text[i] = '?';
}
