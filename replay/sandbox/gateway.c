#include "replay/sandbox/outside.h"

#include <errno.h>
#include <stdio.h>

/* Only DNS queries are read, and their question fits. */
enum { DATAGRAM_BYTES = 512, DNS_PORT = 53 };

union control {
    struct cmsghdr header;
    char bytes[2 * CMSG_SPACE(sizeof(union address))];
};

/* The doors serve both families, and present IPv4 as ::ffff:a.b.c.d. */
static union address unmapped(union address a)
{
    if (a.any.sa_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&a.v6.sin6_addr))
        return a;
    union address plain = {.v4 = {.sin_family = AF_INET, .sin_port = a.v6.sin6_port}};
    memcpy(&plain.v4.sin_addr, &a.v6.sin6_addr.s6_addr[12], sizeof(plain.v4.sin_addr));
    return plain;
}

static struct destination destination_of(const struct gateway *g, const union address *a)
{
    struct destination to = {.port = address_port(a)};
    const char *name =
        a->any.sa_family == AF_INET ? dns_name_of(&g->dns, ntohl(a->v4.sin_addr.s_addr)) : NULL;
    if (name)
        snprintf(to.host, sizeof(to.host), "%s", name);
    else
        uv_ip_name(&a->any, to.host, sizeof(to.host));
    return to;
}

bool gateway_take_connection(struct gateway *g, int door)
{
    int fd = accept4(door, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return errno == ECONNABORTED || errno == EINTR;
    union address meant = {0}; /* a transparent socket's own address is the one that was asked for */
    getsockname(fd, &meant.any, &(socklen_t){sizeof(meant)});
    meant = unmapped(meant);
    struct destination to = destination_of(g, &meant);
    g->events->on_connection(g->user, fd, &to);
    return true;
}

static union address original_destination(struct msghdr *packet)
{
    union address meant = {0};
    for (struct cmsghdr *c = CMSG_FIRSTHDR(packet); c; c = CMSG_NXTHDR(packet, c))
        if ((c->cmsg_level == SOL_IP && c->cmsg_type == IP_ORIGDSTADDR) ||
            (c->cmsg_level == SOL_IPV6 && c->cmsg_type == IPV6_ORIGDSTADDR))
            memcpy(&meant, CMSG_DATA(c), min_size(sizeof(meant), c->cmsg_len - CMSG_LEN(0)));
    return unmapped(meant);
}

/* A resolver believes only a reply that comes from the server that it asked. */
static void reply_as(int door, const union address *server, const struct msghdr *query, struct buffer *reply)
{
    bool ipv4 = server->any.sa_family == AF_INET;
    struct in_pktinfo from4 = {.ipi_spec_dst = server->v4.sin_addr};
    struct in6_pktinfo from6 = {.ipi6_addr = server->v6.sin6_addr};
    size_t size = ipv4 ? sizeof(from4) : sizeof(from6);
    union control control = {0};
    control.header.cmsg_len = CMSG_LEN(size);
    control.header.cmsg_level = ipv4 ? SOL_IP : SOL_IPV6;
    control.header.cmsg_type = ipv4 ? IP_PKTINFO : IPV6_PKTINFO;
    memcpy(control.bytes + CMSG_LEN(0), ipv4 ? (void *)&from4 : (void *)&from6, size);
    struct msghdr packet = {
        .msg_name = query->msg_name,
        .msg_namelen = query->msg_namelen,
        .msg_iov = &(struct iovec){reply->ptr, reply->len},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_SPACE(size),
    };
    sendmsg(door, &packet, 0); /* if this fails, the resolver asks again */
}

bool gateway_take_datagram(struct gateway *g, int door)
{
    char bytes[DATAGRAM_BYTES];
    union address sender;
    union control control;
    struct msghdr packet = {
        .msg_name = &sender,
        .msg_namelen = sizeof(sender),
        .msg_iov = &(struct iovec){bytes, sizeof(bytes)},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    ssize_t len = recvmsg(door, &packet, 0);
    if (len < 0)
        return false;
    union address meant = original_destination(&packet);
    AUTO_BUFFER struct buffer reply = {0};
    if (address_port(&meant) == DNS_PORT && dns_answer(&g->dns, slice_at(bytes, (size_t)len), &reply)) {
        reply_as(door, &meant, &packet, &reply);
    } else if (g->events->on_datagram) {
        struct destination to = destination_of(g, &meant);
        g->events->on_datagram(g->user, &to);
    }
    return true;
}
