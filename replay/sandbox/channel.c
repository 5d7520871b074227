#include "replay/sandbox/channel.h"

#include "core/base/buffer.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* An order is a row of C strings, each led by one of these. */
enum {
    TAG_COMMAND = 'c',
    TAG_ENV = 'e',
    TAG_HIDDEN = 'x',
    TAG_SERVICE = 'v',
    TAG_CLOCK = 'k',
    TAG_MOUNT = 'm',
    TAG_FOLDER = 'f',
    TAG_MAX_PROCESSES = 'n',
    TAG_HOME = 'h',
    TAG_SUDO_HOME = 's',
    TAG_AUTHORITY = 'a'
};

static void add_string(struct buffer *out, char tag, const char *text)
{
    buffer_add_byte(out, tag);
    buffer_add(out, slice_at(text, strlen(text) + 1));
}

int order_write(const struct order *order, struct error *err)
{
    AUTO_BUFFER struct buffer out = {0};
    add_string(&out, TAG_HOME, order->home);
    add_string(&out, TAG_SUDO_HOME, order->sudo_home);
    if (order->authority)
        add_string(&out, TAG_AUTHORITY, order->authority);
    if (order->clock_library)
        add_string(&out, TAG_CLOCK, order->clock_library);
    EACH (word, order->services)
        add_string(&out, TAG_SERVICE, *word);
    EACH (word, order->command)
        add_string(&out, TAG_COMMAND, *word);
    EACH (variable, order->env)
        add_string(&out, TAG_ENV, *variable);
    if (order->folder)
        add_string(&out, TAG_FOLDER, order->folder);
    buffer_printf(&out, "%c%" PRIu64 "%c", TAG_MAX_PROCESSES, order->max_processes, '\0');
    EACH (path, order->mounts)
        add_string(&out, TAG_MOUNT, *path);
    EACH (path, order->hidden)
        add_string(&out, TAG_HIDDEN, *path);

    AUTO_CLOSE int fd = memfd_create("order", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, out.ptr, out.len) == (ssize_t)out.len)
        return take_fd(&fd);
    error_set_errno(err, "cannot describe the sandbox");
    return -1;
}

static void end_with_null(struct arena *arena, string_list *list)
{
    *list_push(arena, list) = NULL;
    list->count--;
}

bool order_read(int fd, struct arena *arena, struct order *order, struct error *err)
{
    struct stat info;
    if (fstat(fd, &info) != 0)
        return fail_errno(err, "cannot read the sandbox's description");
    char *text = arena_alloc(arena, (size_t)info.st_size + 1);
    if (pread(fd, text, (size_t)info.st_size, 0) != info.st_size)
        return fail_errno(err, "cannot read the sandbox's description");

    *order = (struct order){0};
    for (const char *at = text; at < text + info.st_size; at += strlen(at) + 1) {
        if (*at == TAG_HOME)
            order->home = at + 1;
        else if (*at == TAG_SUDO_HOME)
            order->sudo_home = at + 1;
        else if (*at == TAG_AUTHORITY)
            order->authority = at + 1;
        else if (*at == TAG_CLOCK)
            order->clock_library = at + 1;
        else if (*at == TAG_SERVICE)
            *list_push(arena, &order->services) = at + 1;
        else if (*at == TAG_COMMAND)
            *list_push(arena, &order->command) = at + 1;
        else if (*at == TAG_ENV)
            *list_push(arena, &order->env) = at + 1;
        else if (*at == TAG_FOLDER)
            order->folder = at + 1;
        else if (*at == TAG_MAX_PROCESSES)
            order->max_processes = strtoull(at + 1, NULL, 10);
        else if (*at == TAG_MOUNT)
            *list_push(arena, &order->mounts) = at + 1;
        else if (*at == TAG_HIDDEN)
            *list_push(arena, &order->hidden) = at + 1;
    }
    end_with_null(arena, &order->command);
    end_with_null(arena, &order->env);
    return (order->home && order->sudo_home && order->command.count) ||
           fail(err, "there is no command to run");
}

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(DOOR_COUNT * sizeof(int))];
};

bool channel_send(int channel, const void *message, size_t size, const int *fds, size_t fd_count)
{
    assert(fd_count <= DOOR_COUNT);
    union rights rights = {0};
    struct msghdr packet = {.msg_iov = &(struct iovec){(void *)message, size}, .msg_iovlen = 1};
    if (fd_count) {
        rights.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool channel_receive(int channel, void *message, size_t size, int *fds, size_t fd_count)
{
    assert(fd_count <= DOOR_COUNT);
    for (size_t i = 0; i < fd_count; i++)
        fds[i] = -1;
    union rights rights = {0};
    struct msghdr packet = {
        .msg_iov = &(struct iovec){message, size},
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = CMSG_LEN(fd_count * sizeof(int)),
    };
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &packet, MSG_CMSG_CLOEXEC)) != (ssize_t)size)
        return false;
    if (fd_count && CMSG_FIRSTHDR(&packet) && rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, rights.bytes + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
    return true;
}
