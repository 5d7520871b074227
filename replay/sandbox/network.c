/* The sandbox's network: one loopback interface that owns every address. */
#include "replay/sandbox/dns.h"
#include "replay/sandbox/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>

enum { LOOPBACK_INDEX = 1, DNS_PORT = 53, REQUEST_BYTES = 256 };

bool netlink_request(int protocol, const void *requests, size_t size, size_t acks)
{
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
    if (fd < 0 || send(fd, requests, size, 0) < 0)
        return false;
    while (acks-- > 0) {
        struct {
            struct nlmsghdr header;
            struct nlmsgerr ack;
        } reply;
        /* The kernel has done the work, and queued its answers, by the time that send() returns. */
        if (recv(fd, &reply, sizeof(reply), MSG_DONTWAIT) < 0)
            return false;
        errno = -reply.ack.error;
        if (errno)
            return false;
    }
    return true;
}

static struct nlmsghdr *begin_request(void *space, uint16_t type, uint16_t flags, const void *body,
                                      size_t size)
{
    struct nlmsghdr *request = mnl_nlmsg_put_header(space);
    request->nlmsg_type = type;
    request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
    memcpy(mnl_nlmsg_put_extra_header(request, size), body, size);
    return request;
}

static bool finish_request(const struct nlmsghdr *request)
{
    return netlink_request(NETLINK_ROUTE, request, request->nlmsg_len, 1);
}

static bool raise_loopback(void)
{
    uint32_t space[REQUEST_BYTES / 4] = {0};
    struct ifinfomsg link = {.ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    return finish_request(begin_request(space, RTM_NEWLINK, 0, &link, sizeof(link)));
}

/* With 127.0.0.1 alone, getaddrinfo(AI_ADDRCONFIG) concludes that there is no IPv4. */
static bool add_own_address(void)
{
    uint32_t space[REQUEST_BYTES / 4] = {0};
    struct ifaddrmsg address = {.ifa_family = AF_INET, .ifa_prefixlen = 32, .ifa_index = LOOPBACK_INDEX};
    struct nlmsghdr *request = begin_request(space, RTM_NEWADDR, NLM_F_CREATE, &address, sizeof(address));
    mnl_attr_put_u32(request, IFA_LOCAL, htonl(OWN_ADDRESS));
    return finish_request(request);
}

static bool route_all_to_loopback(uint8_t family)
{
    uint32_t space[REQUEST_BYTES / 4] = {0};
    struct rtmsg route = {
        .rtm_family = family,
        .rtm_table = RT_TABLE_LOCAL,
        .rtm_protocol = RTPROT_STATIC,
        .rtm_scope = RT_SCOPE_HOST,
        .rtm_type = RTN_LOCAL,
    };
    struct nlmsghdr *request = begin_request(space, RTM_NEWROUTE, NLM_F_CREATE, &route, sizeof(route));
    mnl_attr_put_u32(request, RTA_OIF, LOOPBACK_INDEX);
    if (family == AF_INET)
        mnl_attr_put_u32(request, RTA_PREFSRC, htonl(OWN_ADDRESS));
    return finish_request(request);
}

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof(value)) == 0;
}

/* A transparent socket takes packets meant for any address, and knows which one it was. */
static int open_door(bool with_ipv6, int type, uint16_t port)
{
    struct sockaddr_in any4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct sockaddr_in6 any6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    int fd = socket(with_ipv6 ? AF_INET6 : AF_INET, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = fd >= 0 && set_option(fd, SOL_IP, IP_TRANSPARENT, 1) &&
              set_option(fd, SOL_SOCKET, SO_MARK, OWN_MARK) && set_option(fd, SOL_IP, IP_RECVORIGDSTADDR, 1);
    if (with_ipv6)
        ok = ok && set_option(fd, SOL_IPV6, IPV6_V6ONLY, 0) &&
             set_option(fd, SOL_IPV6, IPV6_RECVORIGDSTADDR, 1) &&
             bind(fd, (struct sockaddr *)&any6, sizeof(any6)) == 0;
    else
        ok = ok && bind(fd, (struct sockaddr *)&any4, sizeof(any4)) == 0;
    return ok && (type != SOCK_STREAM || listen(fd, SOMAXCONN) == 0) ? fd : -1;
}

/* An agent may listen on port 80 in production. Where /proc/sys is read-only, its bind() will say no. */
static void allow_low_ports(void)
{
    AUTO_CLOSE int fd = open("/proc/sys/net/ipv4/ip_unprivileged_port_start", O_WRONLY | O_CLOEXEC);
    UNUSED bool allowed = fd >= 0 && write(fd, "0", 1) == 1;
}

static bool refused(struct error *err, const char *step)
{
    int code = errno;
    error_set_errno(err, "cannot %s", step);
    return blame_machine(err, code, "the kernel needs IPv4 and the inet_diag and tcp_diag modules");
}

bool network_build(int doors[DOOR_COUNT], struct error *err)
{
    if (!raise_loopback() || !add_own_address() || !route_all_to_loopback(AF_INET))
        return refused(err, "set up the loopback interface");
    bool with_ipv6 = route_all_to_loopback(AF_INET6); /* many hosts have it switched off */
    allow_low_ports();
    if ((doors[DOOR_TCP] = open_door(with_ipv6, SOCK_STREAM, DOOR_PORT)) < 0 ||
        (doors[DOOR_UDP] = open_door(with_ipv6, SOCK_DGRAM, DOOR_PORT)) < 0 ||
        (doors[DOOR_DNS] = open_door(with_ipv6, SOCK_DGRAM, DNS_PORT)) < 0 ||
        (doors[DOOR_PORTS] = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)) < 0)
        return refused(err, "open the sink's sockets");
    return firewall_build(with_ipv6, err);
}
