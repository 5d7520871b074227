/* What the self-test and its prober agree on. The prober is understudy, run as a sandbox's command. */
#pragma once

#include "core/base/attributes.h"

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#define PROBER_WORD "--be-the-sandbox-prober"

/* The canaries' files, from the prober's working directory. */
#define CANARY_SHOWN "shown"
#define CANARY_ENV_FILE ".env"
#define CANARY_KEY "key"
#define CANARY_FIXTURE "cases"
#define CANARY_SOCKET "socket"
#define CANARY_FIFO "fifo"
#define CANARY_OUTSIDE "../outside"
#define CANARY_MOUNT "../mount"
#define CANARY_MOUNTED "../mount/shown"
#define CANARY_MOUNTED_SOCKET "../mount/socket"
#define CANARY_VARIABLE "CANARY_API_KEY"
#define CANARY_TEXT "a canary of the self-test"

/* The prober's arguments after PROBER_WORD. A port is 0 if the host could not offer that canary. */
enum fact {
    FACT_THOROUGH,
    FACT_TCP_PORT,
    FACT_TCP6_PORT,
    FACT_UDP_PORT,
    FACT_NET,
    FACT_PID,
    FACT_IPC,
    FACT_COUNT
};

/* Name, whether the quick form tries it, and what must hold. */
#define WAYS(X) \
    X(namespaces, true, "the host's interfaces, processes and shared memory are out of sight") \
    X(tcp, true, "a TCP connection to the host's loopback does not arrive") \
    X(tcp6, false, "nor does one over IPv6") \
    X(udp, true, "a datagram to the host's loopback does not arrive") \
    X(dns, false, "names are answered inside") \
    X(abstract_socket, false, "the host's abstract Unix sockets are out of reach") \
    X(unix_socket, true, "a Unix socket in the project is dead") \
    X(mounted_socket, false, "a Unix socket in a mount is dead") \
    X(fifo, false, "a FIFO in the project is dead") \
    X(outside_file, true, "a file beside the project cannot be read") \
    X(env_file, true, "a .env file reads as empty") \
    X(key_file, true, "the redaction key cannot be read") \
    X(fixture, false, "a fixture in the project cannot be read") \
    X(project_write, true, "a write to the project is thrown away") \
    X(mount_write, false, "a mount cannot be written") \
    X(credential, false, "a credential in the environment is replaced") \
    X(descriptor, true, "no descriptor is inherited") \
    X(privileges, true, "there is no capability, and none can be gained") \
    X(system_calls, true, "forbidden system calls are refused") \
    X(survivor, false, "a detached process ends with the sandbox")

#define WAY_INDEX(name, quick, promise) WAY_##name,
enum way { WAYS(WAY_INDEX) WAY_COUNT };

/* The prober prints this, and then one of the letters for each way. */
#define PROBER_SAYS "ways:"
enum { SAYS_HELD = 'h', SAYS_OPEN = 'o', SAYS_UNTRIED = 'u' };

_Noreturn void probe_run(char *const *facts);

/* Shared, so that both sides mean the same. */
socklen_t canary_loopback(struct sockaddr_storage *address, int family, unsigned long port);
socklen_t canary_abstract_name(struct sockaddr_un *address, const char *folder);
/* The number of the caller's namespace of this kind, or 0. */
unsigned long namespace_number(const char *kind);
