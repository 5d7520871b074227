/* Finds and reaches the agent's servers. Unlike /proc/net/tcp, sock_diag need not walk the host's
 * connections. */
#include "replay/sandbox/outside.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <poll.h>

/* Over loopback a handshake ends within connect(), unless the agent's backlog is full. */
enum { CONNECT_TIMEOUT_MS = 1500 };

struct search {
    struct arena *arena;
    address_list *found;
};

static int note_listener(const struct nlmsghdr *message, void *user)
{
    const struct search *search = user;
    const struct inet_diag_msg *socket = mnl_nlmsg_get_payload(message);
    if (ntohs(socket->id.idiag_sport) == DOOR_PORT)
        return MNL_CB_OK;
    union address *a = list_push(search->arena, search->found);
    if (socket->idiag_family == AF_INET) {
        a->v4 = (struct sockaddr_in){AF_INET, socket->id.idiag_sport, {socket->id.idiag_src[0]}};
    } else {
        a->v6 = (struct sockaddr_in6){AF_INET6, socket->id.idiag_sport};
        memcpy(&a->v6.sin6_addr, socket->id.idiag_src, sizeof(a->v6.sin6_addr));
    }
    return MNL_CB_OK;
}

static bool find_in_family(int door, uint8_t family, struct search *search)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
        {.sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN},
    };
    if (send(door, &request, sizeof(request), 0) < 0)
        return false;
    int state = MNL_CB_OK;
    while (state == MNL_CB_OK) {
        _Alignas(struct nlmsghdr) char reply[8192];
        ssize_t len = TEMP_FAILURE_RETRY(recv(door, reply, sizeof(reply), 0));
        state = len < 0 ? MNL_CB_ERROR : mnl_cb_run(reply, (size_t)len, 0, 0, note_listener, search);
    }
    return state == MNL_CB_STOP;
}

bool listeners_find(int door, struct arena *arena, address_list *found)
{
    struct search search = {arena, found};
    return find_in_family(door, AF_INET, &search) && find_in_family(door, AF_INET6, &search);
}

/* Linux takes a connection to 0.0.0.0 or :: to mean loopback, so a listener's own address always serves. */
static bool connect_now(int fd, const union address *to)
{
    if (connect(fd, &to->any, sizeof(*to)) != 0 && errno != EINPROGRESS)
        return false;
    int code = ETIMEDOUT;
    if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLOUT}, 1, CONNECT_TIMEOUT_MS)) > 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof(code)});
    errno = code;
    return code == 0;
}

static bool connect_to(const struct launch *l, const union address *to, int *fd, struct error *err)
{
    int family = to->any.sa_family;
    if (!channel_send(l->channel, &family, sizeof(family), NULL, 0) ||
        !channel_receive(l->channel, &family, sizeof(family), fd, 1))
        return fail(err, "the agent has ended");
    if (*fd < 0)
        errno = EMFILE;
    return (*fd >= 0 && connect_now(*fd, to)) ||
           fail_errno(err, "cannot connect to the agent's port %u", address_port(to));
}

/* Each family costs a walk through the kernel's table of listeners, so the second is asked only if need be.
 */
int listeners_connect(const struct launch *l, uint16_t port, struct error *err)
{
    static const uint8_t families[] = {AF_INET, AF_INET6};
    error_set(err, "the agent does not listen on port %u", port);
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        AUTO_ARENA struct arena arena = {0};
        address_list listeners = {0};
        if (!find_in_family(l->doors[DOOR_PORTS], families[i], &(struct search){&arena, &listeners})) {
            error_set_errno(err, "cannot list the agent's ports");
            return -1;
        }
        EACH (listener, listeners) {
            AUTO_CLOSE int fd = -1;
            if (address_port(listener) == port && connect_to(l, listener, &fd, err))
                return take_fd(&fd);
        }
    }
    return -1;
}
