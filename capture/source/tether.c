#include "capture/source/tether.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

/* Its index is -1 once the interface has been deleted. */
static struct sockaddr_ll bound_to(const struct tether *t)
{
    struct sockaddr_storage any = {0};
    struct sockaddr_ll address;
    (void)getsockname(t->socket, (struct sockaddr *)&any, &(socklen_t){sizeof(any)});
    memcpy(&address, &any, sizeof(address));
    return address;
}

static bool ask(const struct tether *t, unsigned long question, struct ifreq *answer)
{
    memcpy(answer->ifr_name, t->name, sizeof(t->name));
    return ioctl(t->socket, question, answer) == 0;
}

bool tether_open(struct tether *t, const char *name, int packet_socket, struct error *err)
{
    *t = (struct tether){.socket = packet_socket};
    snprintf(t->name, sizeof(t->name), "%s", name);
    t->index = bound_to(t).sll_ifindex;
    t->link_kind = bound_to(t).sll_hatype;
    t->news = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);
    struct sockaddr_nl links = {.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK};
    if (t->news >= 0 && bind(t->news, (struct sockaddr *)&links, sizeof(links)) == 0)
        return true;
    error_set_errno(err, "cannot follow the interface's state");
    err->machine = true;
    return fail_hint(err, "allow AF_NETLINK sockets, or capture on \"any\"");
}

void tether_close(struct tether *t)
{
    close_if_open(&t->news);
}

/* Each message comes in a datagram of its own, and only its head is needed. */
static bool has_been_down(const struct tether *t)
{
    struct {
        struct nlmsghdr header;
        struct ifinfomsg link;
    } news;
    bool was_down = false;
    for (ssize_t len; (len = recv(t->news, &news, sizeof(news), 0)) >= 0 || errno == ENOBUFS;)
        if (len == sizeof(news) && news.link.ifi_index == t->index && !(news.link.ifi_flags & IFF_UP))
            was_down = true;
    return was_down;
}

bool tether_is_loose(const struct tether *t)
{
    struct ifreq named = {0};
    return !ask(t, SIOCGIFINDEX, &named) || named.ifr_ifindex != bound_to(t).sll_ifindex;
}

static bool bind_again(struct tether *t)
{
    struct ifreq named = {0};
    if (!ask(t, SIOCGIFINDEX, &named))
        return false;
    t->index = named.ifr_ifindex;
    struct sockaddr_ll address = {
        .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = t->index};
    return bind(t->socket, (struct sockaddr *)&address, sizeof(address)) == 0;
}

enum tether_state tether_look(struct tether *t)
{
    bool was_down = has_been_down(t), was_loose = tether_is_loose(t);
    if (was_loose && !bind_again(t))
        return TETHER_AWAY;
    struct sockaddr_ll bound = bound_to(t);
    if (bound.sll_ifindex > 0 && bound.sll_hatype && bound.sll_hatype != t->link_kind)
        return TETHER_MISFIT;
    struct ifreq state = {0};
    if (!ask(t, SIOCGIFFLAGS, &state) || !(state.ifr_flags & IFF_UP))
        return TETHER_AWAY;
    return was_down || was_loose ? TETHER_SLIPPED : TETHER_HELD;
}
