#include "core/net/own.h"

#include "core/base/clock.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <pthread.h>

enum { MAX_DIALS = 256, MAX_LISTENING_ENDS = 64 };

/* A port is soon another's, so a dial explains only a SYN of its own time. */
#define SYN_WITHIN_NS (2 * NS_PER_SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct dial {
    struct own_end client, server;
    int64_t time_ns; /* 0 once it is claimed */
} dials[MAX_DIALS];
static struct own_end listening[MAX_LISTENING_ENDS];
static size_t dial_count, listening_count;
static _Atomic bool has_any;

static struct own_end end_of(const void *address)
{
    struct own_end end = {.address = {[10] = 0xFF, 0xFF}};
    const struct sockaddr_in *v4 = address;
    const struct sockaddr_in6 *v6 = address;
    if (v4->sin_family == AF_INET6)
        memcpy(end.address, &v6->sin6_addr, 16);
    else
        memcpy(end.address + 12, &v4->sin_addr, 4);
    end.port = ntohs(v4->sin_port); /* both families have it there */
    return end;
}

static struct own_end local_end(int fd)
{
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } address;
    memset(&address, 0, sizeof(address));
    if (getsockname(fd, &address.any, &(socklen_t){sizeof(address)}) != 0)
        return (struct own_end){0};
    return end_of(&address);
}

static bool ends_equal(const struct own_end *a, const struct own_end *b)
{
    return a->port == b->port && memcmp(a->address, b->address, sizeof(a->address)) == 0;
}

int own_connect(int fd, const struct sockaddr *to, socklen_t len)
{
    has_any = true;
    pthread_mutex_lock(&lock); /* first, since capture may have the SYN before connect() returns */
    int result = connect(fd, to, len), code = errno;
    dials[dial_count++ % MAX_DIALS] = (struct dial){local_end(fd), end_of(to), clock_wall_ns()};
    pthread_mutex_unlock(&lock);
    errno = code;
    return result;
}

static void add_listening(struct own_end end, uint16_t port)
{
    end.port = port;
    pthread_mutex_lock(&lock);
    if (listening_count < MAX_LISTENING_ENDS)
        listening[listening_count++] = end;
    pthread_mutex_unlock(&lock);
    has_any = true;
}

void own_note_listener(int fd)
{
    struct own_end bound = local_end(fd);
    struct own_end any_v6 = {.port = bound.port}, any_v4 = {{[10] = 0xFF, 0xFF}, bound.port};
    add_listening(bound, bound.port);
    struct ifaddrs *all;
    if ((!ends_equal(&bound, &any_v4) && !ends_equal(&bound, &any_v6)) || getifaddrs(&all) != 0)
        return;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        int family = one->ifa_addr ? one->ifa_addr->sa_family : AF_UNSPEC;
        if (family == AF_INET || (family == AF_INET6 && ends_equal(&bound, &any_v6)))
            add_listening(end_of(one->ifa_addr), bound.port);
    }
    freeifaddrs(all);
}

bool own_claim(struct own_end client, struct own_end server, int64_t opened_ns)
{
    if (!has_any)
        return false;
    bool found = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < listening_count && !found; i++)
        found = ends_equal(&listening[i], &server);
    for (size_t i = 0; i < min_size(dial_count, MAX_DIALS) && !found; i++) {
        struct dial *dial = &dials[i];
        found = ends_equal(&dial->client, &client) && ends_equal(&dial->server, &server) &&
                llabs(opened_ns - dial->time_ns) < SYN_WITHIN_NS;
        if (found)
            dial->time_ns = 0;
    }
    pthread_mutex_unlock(&lock);
    return found;
}
