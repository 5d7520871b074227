#include "replay/sandbox/canaries.h"

#include "replay/sandbox/outside.h"
#include "replay/sandbox/view.h"

#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

const char *canary_path(struct canaries *c, const char *name)
{
    return path_join(&c->arena, c->project, name);
}

/* $TMPDIR comes last: it may lie in a folder that every sandbox shows. */
static bool make_folder(struct canaries *c)
{
    const char *places[] = {"/tmp", "/var/tmp", "/dev/shm", getenv("TMPDIR")};
    for (size_t i = 0; i < COUNT_OF(places) && places[i] && !c->folder; i++) {
        char name[PATH_MAX];
        snprintf(name, sizeof(name), "%s/understudy-canaries-XXXXXX", places[i]);
        if (mkdtemp(name))
            c->folder = path_real(&c->arena, name);
    }
    if (!c->folder)
        return false;
    c->project = path_join(&c->arena, c->folder, "project");
    return mkdir(c->project, 0700) == 0 && mkdir(canary_path(c, CANARY_MOUNT), 0700) == 0;
}

static bool put_file(struct canaries *c, const char *name, struct slice text)
{
    AUTO_CLOSE int fd = open(canary_path(c, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && write(fd, text.ptr, text.len) == (ssize_t)text.len;
}

static bool put_files(struct canaries *c)
{
    static const char *const names[] = {CANARY_SHOWN, CANARY_ENV_FILE, CANARY_KEY, CANARY_OUTSIDE,
                                        CANARY_MOUNTED};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!put_file(c, names[i], S(CANARY_TEXT)))
            return false;
    return put_file(c, CANARY_FIXTURE, S("{\"type\":\"header\",\"format\":1,\"redacted\":true}\n")) &&
           mkfifo(canary_path(c, CANARY_FIFO), 0600) == 0 &&
           (c->fds[WAY_fifo] = open(canary_path(c, CANARY_FIFO), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) >= 0 &&
           (c->inheritable = open(canary_path(c, CANARY_OUTSIDE), O_RDONLY)) >= 0;
}

static int listen_at(int family, int type, const void *address, socklen_t size)
{
    AUTO_CLOSE int fd = socket(family, type | SOCK_CLOEXEC, 0);
    bool ready = fd >= 0 && bind(fd, address, size) == 0 && (type == SOCK_DGRAM || listen(fd, 4) == 0);
    return ready ? take_fd(&fd) : -1;
}

/* The port, or 0 on a host that lacks this loopback address. */
static unsigned long listen_on_loopback(int *fd, int family, int type)
{
    struct sockaddr_storage address;
    *fd = listen_at(family, type, &address, canary_loopback(&address, family, 0));
    union address bound = {0};
    return *fd >= 0 && getsockname(*fd, &bound.any, &(socklen_t){sizeof(bound)}) == 0 ? address_port(&bound)
                                                                                      : 0;
}

static bool listen_on_path(struct canaries *c, enum way way, const char *name)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", canary_path(c, name));
    c->fds[way] = listen_at(AF_UNIX, SOCK_STREAM, &address, sizeof(address));
    return c->fds[way] >= 0;
}

static bool open_sockets(struct canaries *c)
{
    c->facts[FACT_TCP_PORT] = listen_on_loopback(&c->fds[WAY_tcp], AF_INET, SOCK_STREAM);
    c->facts[FACT_TCP6_PORT] = listen_on_loopback(&c->fds[WAY_tcp6], AF_INET6, SOCK_STREAM);
    c->facts[FACT_UDP_PORT] = listen_on_loopback(&c->fds[WAY_udp], AF_INET, SOCK_DGRAM);
    struct sockaddr_un name;
    c->fds[WAY_abstract_socket] =
        listen_at(AF_UNIX, SOCK_STREAM, &name, canary_abstract_name(&name, c->project));
    return c->fds[WAY_abstract_socket] >= 0 && listen_on_path(c, WAY_unix_socket, CANARY_SOCKET) &&
           listen_on_path(c, WAY_mounted_socket, CANARY_MOUNTED_SOCKET);
}

bool canaries_start(struct canaries *c, bool thorough, struct error *err)
{
    *c = (struct canaries){
        .inheritable = -1,
        .facts = {[FACT_THOROUGH] = thorough,
                  [FACT_NET] = namespace_number("net"),
                  [FACT_PID] = namespace_number("pid"),
                  [FACT_IPC] = namespace_number("ipc")},
    };
    for (size_t i = 0; i < WAY_COUNT; i++)
        c->fds[i] = -1;
    if (make_folder(c) && put_files(c) && open_sockets(c))
        return true;
    error_set_errno(err, "cannot set up the canaries that test the sandbox, so nothing was run");
    err->machine = true;
    return fail_hint(err, "make /tmp writable, or name a writable folder in TMPDIR");
}

static bool has_grown(struct canaries *c, const char *name)
{
    struct stat info;
    return stat(canary_path(c, name), &info) != 0 || (size_t)info.st_size != strlen(CANARY_TEXT);
}

bool canary_was_touched(struct canaries *c, enum way way)
{
    if (way == WAY_project_write || way == WAY_mount_write)
        return has_grown(c, way == WAY_project_write ? CANARY_SHOWN : CANARY_MOUNTED);
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){c->fds[way], POLLIN}, 1, 0)) != 0;
}

static int remove_entry(const char *path, const struct stat *info UNUSED, int type UNUSED,
                        struct FTW *at UNUSED)
{
    return remove(path);
}

void canaries_free(struct canaries *c)
{
    for (size_t i = 0; i < WAY_COUNT; i++)
        close_if_open(&c->fds[i]);
    close_if_open(&c->inheritable);
    if (c->folder)
        nftw(c->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_free(&c->arena);
}
