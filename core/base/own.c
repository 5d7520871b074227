#include "core/base/own.h"

#include "core/base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <pthread.h>

enum { MAX_DIALS = 256, MAX_LISTENING_ENDS = 64 };

/* A port is soon another's, so a dial explains only a SYN of its own time. */
#define SYN_BEFORE_NS (250 * NS_PER_MS) /* by which a packet's stamp may be wrong */
#define SYN_AFTER_NS (2 * NS_PER_SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct dial {
    struct own_end client, server;
    int fd; /* which its owner may have closed since */
    int64_t began_ns, ended_ns;
    bool is_claimed;
} dials[MAX_DIALS];
static SLIST_HEAD(, own_dialing) dialings;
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

union socket_address {
    struct sockaddr_in6 v6;
    struct sockaddr_in v4;
    struct sockaddr any;
};

/* Both are zero for what is not an Internet socket. */
static struct own_end local_end(int fd)
{
    union socket_address address = {0};
    bool is_known = getsockname(fd, &address.any, &(socklen_t){sizeof(address)}) == 0 &&
                    (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6);
    return is_known ? end_of(&address) : (struct own_end){0};
}

/* Unlike getpeername(), this answers during the handshake too; but it refuses room to spare. */
static struct own_end remote_end(int fd)
{
    union socket_address address = {0};
    bool is_known =
        local_end(fd).port &&
        (getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &address, &(socklen_t){sizeof(address.v6)}) == 0 ||
         getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &address, &(socklen_t){sizeof(address.v4)}) == 0);
    return is_known ? end_of(&address) : (struct own_end){0};
}

static bool ends_equal(const struct own_end *a, const struct own_end *b)
{
    return a->port == b->port && memcmp(a->address, b->address, sizeof(a->address)) == 0;
}

static bool is_between(const struct dial *dial, struct own_end client, struct own_end server)
{
    return ends_equal(&dial->client, &client) && ends_equal(&dial->server, &server);
}

static bool is_open(const struct dial *dial)
{
    return dial->server.port && is_between(dial, local_end(dial->fd), remote_end(dial->fd));
}

/* With the lock held. It takes the place of the oldest that is closed. */
static void add_dial(int fd, struct own_end server, int64_t began_ns)
{
    for (size_t passed = 0; passed < MAX_DIALS && is_open(&dials[dial_count % MAX_DIALS]); passed++)
        dial_count++;
    dials[dial_count++ % MAX_DIALS] =
        (struct dial){local_end(fd), server, fd, began_ns, clock_monotonic_ns()};
}

int own_connect(int fd, const struct sockaddr *to, socklen_t len)
{
    has_any = true;
    pthread_mutex_lock(&lock); /* first, since capture may have the SYN before connect() returns */
    int64_t began_ns = clock_monotonic_ns();
    int result = connect(fd, to, len), code = errno;
    add_dial(fd, end_of(to), began_ns);
    pthread_mutex_unlock(&lock);
    errno = code;
    return result;
}

static bool is_noted(int fd)
{
    for (size_t i = 0; i < min_size(dial_count, MAX_DIALS); i++)
        if (dials[i].fd == fd && is_open(&dials[i]))
            return true;
    return false;
}

/* With the lock held. The server alone would not do, since production may use the same one. */
static void find_sockets(const struct own_dialing *dialing)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        uint64_t fd;
        if (!slice_to_u64(slice_of(entry->d_name), &fd))
            continue;
        struct own_end server = remote_end((int)fd);
        if (server.port == dialing->port && !is_noted((int)fd))
            add_dial((int)fd, server, dialing->began_ns);
    }
    closedir(listing);
}

void own_dialing_begin(struct own_dialing *dialing, uint16_t port)
{
    has_any = true;
    *dialing = (struct own_dialing){port, clock_monotonic_ns()};
    pthread_mutex_lock(&lock);
    SLIST_INSERT_HEAD(&dialings, dialing, link);
    pthread_mutex_unlock(&lock);
}

void own_dialing_end(struct own_dialing *dialing)
{
    pthread_mutex_lock(&lock);
    find_sockets(dialing);
    SLIST_REMOVE(&dialings, dialing, own_dialing, link);
    pthread_mutex_unlock(&lock);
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

/* One that is still open may be met again, after capture has forgotten it. */
static bool explains(const struct dial *dial, int64_t seen_ns)
{
    return seen_ns >= dial->began_ns - SYN_BEFORE_NS &&
           ((!dial->is_claimed && seen_ns < dial->ended_ns + SYN_AFTER_NS) || is_open(dial));
}

bool own_claim(struct own_end client, struct own_end server, int64_t seen_ns)
{
    if (!has_any)
        return false;
    bool found = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < listening_count && !found; i++)
        found = ends_equal(&listening[i], &server);
    for (const struct own_dialing *dialing = SLIST_FIRST(&dialings); dialing;
         dialing = SLIST_NEXT(dialing, link))
        if (dialing->port == server.port)
            find_sockets(dialing);
    for (size_t i = 0; i < min_size(dial_count, MAX_DIALS) && !found; i++) {
        found = is_between(&dials[i], client, server) && explains(&dials[i], seen_ns);
        dials[i].is_claimed |= found;
    }
    pthread_mutex_unlock(&lock);
    return found;
}
