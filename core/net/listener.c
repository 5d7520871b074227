#include "core/net/listener.h"

#include <errno.h>
#include <netdb.h>

enum { ACCEPT_PAUSE_MS = 100 };

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static bool read_address(struct arena *arena, struct listener *l, struct slice text, struct error *err)
{
    size_t colon = slice_find_last_byte(text, ':');
    struct slice host = slice_head(text, colon == NOT_FOUND ? 0 : colon);
    uint64_t port = 0;
    if (!slice_to_u64(slice_from(text, colon == NOT_FOUND ? 0 : colon + 1), &port) || port > UINT16_MAX) {
        error_set(err, "it does not end in a port from 0 to 65535");
        return fail_hint(err, "write 9000 for loopback, or an address and a port: 10.0.0.5:9000, [::1]:9000");
    }
    if (slice_ends_with(host, S("]")) && slice_skip(&host, S("[")))
        host.len--;
    /* The name may lead to ::1 first, where a client that takes it for 127.0.0.1 would find nothing. */
    l->host =
        host.len && !slice_equal_nocase(host, S("localhost")) ? arena_copy(arena, host).ptr : "127.0.0.1";
    l->port = (uint16_t)port;
    return true;
}

static bool bind_socket(struct arena *arena, struct listener *l, struct error *err)
{
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failed = getaddrinfo(l->host, arena_printf(arena, "%u", l->port).ptr, &hints, &found);
    if (failed) {
        error_set(err, "%s", gai_strerror(failed));
        return fail_hint(err, "give an address of this host, or only a port for loopback");
    }
    union socket_address bound = {0};
    AUTO_CLOSE int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool listening = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                     bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
                     getsockname(fd, &bound.any, &(socklen_t){sizeof(bound)}) == 0;
    if (!listening)
        error_set_errno(err, "the system refuses");
    freeaddrinfo(found);
    if (!listening)
        return fail_hint(err, "give an address of this host, and a free port above 1023 or 0 for any");
    bool is_v4 = bound.any.sa_family == AF_INET;
    l->port = ntohs(is_v4 ? bound.v4.sin_port : bound.v6.sin6_port);
    l->is_loopback = is_v4 ? ntohl(bound.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                           : IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr);
    l->fd = take_fd(&fd);
    return true;
}

struct listener *listener_open(struct arena *arena, const char *address, struct error *err)
{
    struct listener *l = arena_new(arena, struct listener);
    if (!read_address(arena, l, slice_of(address), err) || !bind_socket(arena, l, err)) {
        error_prefix(err, "cannot listen on '%s'", address);
        return NULL;
    }
    l->address = arena_printf(arena, strchr(l->host, ':') ? "[%s]:%u" : "%s:%u", l->host, l->port).ptr;
    return l;
}

static void on_arrival(uv_poll_t *poll, int status, int events);

static void resume_accepting(uv_timer_t *timer)
{
    struct listener *l = timer->data;
    uv_poll_start(&l->arrivals, UV_READABLE, on_arrival);
}

static void on_arrival(uv_poll_t *poll, int status UNUSED, int events UNUSED)
{
    struct listener *l = poll->data;
    for (int fd; (fd = accept4(l->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;)
        l->on_connection(l->user, l, fd);
    /* The connection stays in the backlog, and would wake the loop without end. */
    if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        l->pauses++;
        uv_poll_stop(poll);
        uv_timer_start(&l->pause, resume_accepting, ACCEPT_PAUSE_MS, 0);
    }
}

void listener_start(struct listener *l, uv_loop_t *loop, connection_taker *on_connection, void *user)
{
    l->on_connection = on_connection;
    l->user = user;
    uv_timer_init(loop, &l->pause);
    uv_poll_init(loop, &l->arrivals, l->fd);
    l->pause.data = l->arrivals.data = l;
    uv_poll_start(&l->arrivals, UV_READABLE, on_arrival);
}

void listener_close(struct listener *l)
{
    if (!l)
        return;
    if (l->arrivals.data) {
        uv_close((uv_handle_t *)&l->arrivals, NULL);
        uv_close((uv_handle_t *)&l->pause, NULL);
    }
    l->arrivals.data = NULL;
    close_if_open(&l->fd);
}
