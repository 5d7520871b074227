/* Assembles the file system that the agent sees. */
#include "replay/sandbox/trust.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
static const char *const shared_scratch[] = {"/tmp", "/var/tmp", "/dev/shm"};
static const struct link usual_links[] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"}, {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"}, {"/dev/ptmx", "pts/ptmx"},
};
/* These describe the host, and user 0 can read them with no capability. */
static const char *const host_details[] = {
    "/proc/cmdline",    "/proc/keys",       "/proc/timer_list",  "/proc/vmallocinfo",
    "/proc/kpageflags", "/proc/kpagecount", "/proc/kpagecgroup",
};

static bool list_host_mounts(struct mounts *m)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return mount_failed(m, "read", "/proc/self/mounts");
    for (const struct mntent *entry; (entry = getmntent(table));)
        *list_push(m->view->arena, &m->host_mounts) =
            arena_copy(m->view->arena, slice_of(entry->mnt_dir)).ptr;
    endmntent(table);
    return true;
}

/* The stage can be mounted on any folder: the pivot moves it away again, and uncovers what was there. */
static bool enter_stage(struct mounts *m)
{
    return (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
            mount("tmpfs", "/dev", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") == 0 &&
            mkdir("/dev" OLD_ROOT, 0755) == 0 && syscall(SYS_pivot_root, "/dev", "/dev" OLD_ROOT) == 0 &&
            chdir("/") == 0 && mkdir(NEW_ROOT, 0755) == 0 &&
            mount("tmpfs", NEW_ROOT, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") == 0) ||
           mount_failed(m, "make a new", "root");
}

static bool write_etc(struct mounts *m)
{
    struct arena *arena = m->view->arena;
    const char *user = m->agent.uid ? "agent" : "root";
    /* "localhost" is not also ::1: a client that tried that first would find the sink, not a server on
     * 127.0.0.1. */
    return mount_text(m, "/etc/hosts", S("127.0.0.1 localhost " SANDBOX_HOSTNAME "\n::1 ip6-localhost\n")) &&
           mount_text(m, "/etc/hostname", S(SANDBOX_HOSTNAME "\n")) &&
           mount_text(m, "/etc/resolv.conf", S("nameserver 127.0.0.1\n")) &&
           mount_text(m, "/etc/nsswitch.conf", S("passwd: files\ngroup: files\nhosts: files dns\n")) &&
           mount_text(m, "/etc/group", arena_printf(arena, "%s:x:%u:\n", user, m->agent.gid)) &&
           mount_text(m, "/etc/passwd",
                      arena_printf(arena, "%s:x:%u:%u::%s:/bin/sh\n", user, m->agent.uid, m->agent.gid,
                                   m->view->home));
}

static bool mount_kernel_folder(struct mounts *m, const char *type, const char *path, unsigned long flags,
                                const char *options)
{
    const char *target = in_new_root(m, path);
    return (make_folders(m, target) &&
            mount(type, target, type, MS_NOSUID | MS_NOEXEC | flags, options) == 0) ||
           mount_failed(m, "mount", path);
}

/* /proc is read-only because /proc/sys asks only for user 0, not for a capability. */
static bool mount_proc_and_dev(struct mounts *m)
{
    bool ok = mount_kernel_folder(m, "proc", "/proc", MS_RDONLY | MS_NODEV, NULL) &&
              mount_kernel_folder(m, "devpts", "/dev/pts", 0, "newinstance,ptmxmode=666");
    for (size_t i = 0; i < COUNT_OF(host_details); i++)
        if (access(in_new_root(m, host_details[i]), F_OK) == 0)
            ok = ok && mount_file(m, "/dev/null", host_details[i]);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        ok = ok && mount_file(m, devices[i], devices[i]);
    for (size_t i = 0; i < COUNT_OF(usual_links); i++)
        ok = ok && mount_link(m, usual_links[i].path, usual_links[i].target);
    return ok;
}

/* Outer things first, so that each mount lands on top of those around it. */
static bool mount_view(struct mounts *m)
{
    bool ok = true;
    EACH (path, m->view->system)
        ok = ok && mount_tree(m, *path, false);
    for (size_t i = 0; i < COUNT_OF(shared_scratch); i++)
        ok = ok && mount_scratch(m, shared_scratch[i]);
    if (m->view->has_services) /* where Debian's build puts its socket */
        ok = ok && mount_scratch(m, "/var/run/postgresql");
    ok = ok && mount_scratch(m, m->view->home);
    EACH (path, m->view->installed)
        ok = ok && mount_tree(m, *path, false);
    ok = ok && mount_tree(m, m->view->project, true);
    EACH (link, m->view->links)
        ok = ok && mount_link(m, link->path, link->target);
    return ok;
}

/* Pivoting onto "." stacks the stage on the new root. Unmounting it takes the host's files with it. */
static bool leave_stage(struct mounts *m)
{
    return (make_read_only(NEW_ROOT) && chdir(NEW_ROOT) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
            umount2(".", MNT_DETACH) == 0 && chdir(m->view->project) == 0) ||
           mount_failed(m, "enter", m->view->project);
}

static bool open_door(struct mounts *m, int *door, const char *folder)
{
    *door = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *door >= 0 || mount_failed(m, "open", folder);
}

bool root_build(const struct view *view, struct identity agent, int doors[DOOR_COUNT], struct error *err)
{
    struct mounts m = {.view = view, .agent = agent, .err = err};
    mode_t users_umask = umask(022);
    bool ok = list_host_mounts(&m) && enter_stage(&m) && write_etc(&m) && mount_proc_and_dev(&m) &&
              mount_view(&m) && trust_mount(&m) && open_door(&m, &doors[DOOR_LAYERS], LAYERS) &&
              leave_stage(&m) && open_door(&m, &doors[DOOR_PROC], "/proc");
    umask(users_umask);
    return ok;
}
