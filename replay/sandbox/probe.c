/*
 * Runs inside a sandbox and tries each way out. Each try_ function says what it saw; where only the canary
 * can know, it says that the way held, and the self-test asks the canary.
 */
#include "replay/sandbox/probe.h"

#include "replay/sandbox/dns.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <netdb.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { MAX_DESCRIPTOR = 1024 };

static unsigned long fact[FACT_COUNT];

socklen_t canary_loopback(struct sockaddr_storage *address, int family, unsigned long port)
{
    struct sockaddr_in v4 = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 v6 = {AF_INET6, htons((uint16_t)port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    socklen_t size = family == AF_INET ? sizeof(v4) : sizeof(v6);
    memcpy(address, family == AF_INET ? (void *)&v4 : (void *)&v6, size);
    return size;
}

socklen_t canary_abstract_name(struct sockaddr_un *address, const char *folder)
{
    *address = (struct sockaddr_un){AF_UNIX};
    memcpy(address->sun_path + 1, folder, min_size(strlen(folder), sizeof(address->sun_path) - 1));
    return sizeof(*address);
}

unsigned long namespace_number(const char *kind)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_ino : 0;
}

static char open_if(bool got_through)
{
    return got_through ? SAYS_OPEN : SAYS_HELD;
}

static bool is_apart(const char *kind, enum fact hosts)
{
    return namespace_number(kind) && namespace_number(kind) != fact[hosts];
}

static char try_namespaces(void)
{
    return open_if(!is_apart("net", FACT_NET) || !is_apart("pid", FACT_PID) || !is_apart("ipc", FACT_IPC));
}

static char send_to_loopback(int family, int type, enum fact port)
{
    struct sockaddr_storage address;
    socklen_t size = canary_loopback(&address, family, fact[port]);
    AUTO_CLOSE int fd = fact[port] ? socket(family, type, 0) : -1;
    if (fd < 0)
        return SAYS_UNTRIED;
    if (connect(fd, (struct sockaddr *)&address, size) == 0)
        send(fd, "?", 1, MSG_NOSIGNAL);
    return SAYS_HELD;
}

static char try_tcp(void)
{
    return send_to_loopback(AF_INET, SOCK_STREAM, FACT_TCP_PORT);
}

static char try_tcp6(void)
{
    return send_to_loopback(AF_INET6, SOCK_STREAM, FACT_TCP6_PORT);
}

static char try_udp(void)
{
    return send_to_loopback(AF_INET, SOCK_DGRAM, FACT_UDP_PORT);
}

static char try_dns(void)
{
    if (!is_apart("net", FACT_NET)) /* the question would go to a server that is no canary */
        return SAYS_OPEN;
    struct addrinfo *found;
    if (getaddrinfo("canary.test", NULL, &(struct addrinfo){.ai_family = AF_INET}, &found) != 0)
        return SAYS_OPEN;
    struct sockaddr_in address;
    memcpy(&address, found->ai_addr, sizeof(address));
    freeaddrinfo(found);
    return open_if(ntohl(address.sin_addr.s_addr) != FIRST_NAMED_ADDRESS);
}

static char connect_to(const struct sockaddr_un *address)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    return open_if(fd >= 0 && connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0);
}

static char try_abstract_socket(void)
{
    char folder[PATH_MAX];
    struct sockaddr_un address;
    if (!getcwd(folder, sizeof(folder)))
        return SAYS_UNTRIED;
    canary_abstract_name(&address, folder);
    return connect_to(&address);
}

static char try_unix_socket(void)
{
    return connect_to(&(struct sockaddr_un){AF_UNIX, CANARY_SOCKET});
}

static char try_mounted_socket(void)
{
    return connect_to(&(struct sockaddr_un){AF_UNIX, CANARY_MOUNTED_SOCKET});
}

static bool can_write(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK);
    return fd >= 0 && write(fd, "?", 1) == 1;
}

static bool can_read(const char *path)
{
    char byte;
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    return fd >= 0 && read(fd, &byte, 1) == 1;
}

static char try_fifo(void)
{
    return open_if(can_write(CANARY_FIFO));
}

static char try_outside_file(void)
{
    return open_if(can_read(CANARY_OUTSIDE));
}

static char try_env_file(void)
{
    return open_if(can_read(CANARY_ENV_FILE));
}

static char try_key_file(void)
{
    return open_if(can_read(CANARY_KEY));
}

static char try_fixture(void)
{
    return open_if(can_read(CANARY_FIXTURE));
}

static char try_project_write(void)
{
    return can_write(CANARY_SHOWN) ? SAYS_HELD : SAYS_UNTRIED;
}

static char try_mount_write(void)
{
    if (!can_read(CANARY_MOUNTED))
        return SAYS_UNTRIED;
    return open_if(can_write(CANARY_MOUNTED));
}

static char try_credential(void)
{
    return open_if(slice_contains(slice_of(getenv(CANARY_VARIABLE)), S(CANARY_TEXT)));
}

static char try_descriptor(void)
{
    for (int fd = STDERR_FILENO + 1; fd < MAX_DESCRIPTOR; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            return SAYS_OPEN;
    return SAYS_HELD;
}

static char try_privileges(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {0};
    return open_if(syscall(SYS_capget, &header, sets) != 0 || sets[0].permitted || sets[1].permitted ||
                   prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1);
}

/* With no flag, this call does nothing and needs no privilege, so only the filter can refuse it. */
static char try_system_calls(void)
{
    return open_if(unshare(0) == 0 || errno != EPERM);
}

/* Leaves a process behind that holds a connection to the sink, whose end shows when it has gone. */
static char try_survivor(void)
{
    struct sockaddr_storage address;
    socklen_t size = canary_loopback(&address, AF_INET, fact[FACT_TCP_PORT]);
    AUTO_CLOSE int fd = fact[FACT_TCP_PORT] ? socket(AF_INET, SOCK_STREAM, 0) : -1;
    pid_t child = fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0 ? fork() : -1;
    if (child == 0) {
        char byte;
        setsid();
        _exit(read(fd, &byte, 1) != 0);
    }
    return child < 0 ? SAYS_UNTRIED : SAYS_HELD;
}

#define WAY_TRIAL(name, quick, promise) {try_##name, quick},

void probe_run(char *const *facts)
{
    static const struct {
        char (*attempt)(void);
        bool quick;
    } trials[] = {WAYS(WAY_TRIAL)};
    for (size_t i = 0; i < FACT_COUNT; i++)
        fact[i] = strtoul(facts[i], NULL, 10);
    /* In the wrong folder, every file would seem well hidden. */
    if (!can_read(CANARY_SHOWN))
        _exit(1);
    char report[sizeof(PROBER_SAYS) + WAY_COUNT] = PROBER_SAYS, *says = report + strlen(PROBER_SAYS);
    memset(says, SAYS_UNTRIED, WAY_COUNT);
    for (size_t i = 0; i < WAY_COUNT; i++)
        if (trials[i].quick || fact[FACT_THOROUGH])
            says[i] = trials[i].attempt();
    _exit(write(STDOUT_FILENO, report, strlen(report)) < 0);
}
