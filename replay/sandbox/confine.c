/* Takes away what would let the agent undo the boundary, or step around it. */
#include "replay/sandbox/inside.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

// clang-format off
static const int forbidden_calls[] = {
    /* namespaces and mounts */
    SCMP_SYS(unshare), SCMP_SYS(setns), SCMP_SYS(mount), SCMP_SYS(umount2), SCMP_SYS(pivot_root),
    SCMP_SYS(chroot), SCMP_SYS(open_tree), SCMP_SYS(move_mount), SCMP_SYS(fsopen), SCMP_SYS(fspick),
    SCMP_SYS(mount_setattr), SCMP_SYS(open_by_handle_at),
    /* other processes */
    SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv), SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd),
    /* what no namespace divides */
    SCMP_SYS(add_key), SCMP_SYS(keyctl), SCMP_SYS(request_key), SCMP_SYS(syslog), SCMP_SYS(quotactl),
    SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(fanotify_init),
};

/* A filter cannot see what these are asked to do. Told that they do not exist, runtimes use the older calls. */
static const int opaque_calls[] = {
    SCMP_SYS(clone3), SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register),
};
// clang-format on

static bool deny(scmp_filter_ctx filter, int call, int code, const struct scmp_arg_cmp *condition)
{
    errno =
        -seccomp_rule_add_array(filter, SCMP_ACT_ERRNO((uint32_t)code), call, condition != NULL, condition);
    return errno == 0;
}

/* Some families, such as vsock, reach past a network namespace. */
static bool deny_foreign_sockets(scmp_filter_ctx filter, int call)
{
    bool ok = deny(filter, call, EAFNOSUPPORT, &SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
    for (scmp_datum_t family = 0; family < AF_NETLINK; family++)
        if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
            ok = ok && deny(filter, call, EAFNOSUPPORT, &SCMP_A0(SCMP_CMP_EQ, family));
    return ok;
}

static bool add_rules(scmp_filter_ctx filter)
{
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(forbidden_calls); i++)
        ok = ok && deny(filter, forbidden_calls[i], EPERM, NULL);
    for (size_t i = 0; i < COUNT_OF(opaque_calls); i++)
        ok = ok && deny(filter, opaque_calls[i], ENOSYS, NULL);
    /* The kernel reads only the low half of an ioctl's request, so only that half is compared. */
    return ok && deny_foreign_sockets(filter, SCMP_SYS(socket)) &&
           deny(filter, SCMP_SYS(socketpair), EAFNOSUPPORT, &SCMP_A0(SCMP_CMP_NE, AF_UNIX)) &&
           deny(filter, SCMP_SYS(clone), EPERM, &SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER)) &&
           deny(filter, SCMP_SYS(ioctl), EPERM, &SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCSTI)) &&
           deny(filter, SCMP_SYS(ioctl), EPERM, &SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCLINUX));
}

/* Also sets no_new_privs. */
static bool filter_system_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return false;
    int code = add_rules(filter) ? -seccomp_load(filter) : errno;
    seccomp_release(filter);
    errno = code;
    return code == 0;
}

static bool keep_only(uint32_t capabilities)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {{.effective = capabilities, .permitted = capabilities}};
    return syscall(SYS_capset, &header, sets) == 0;
}

/* So that user 0 gets no capability back from an exec. */
static bool make_root_ordinary(void)
{
    unsigned long capability = 0;
    while (prctl(PR_CAPBSET_DROP, capability) == 0)
        capability++;
    return errno == EINVAL &&
           prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED | SECBIT_NO_SETUID_FIXUP) == 0;
}

static bool become(struct identity agent)
{
    /* An ordinary user may not shed groups, since a group can also deny access. */
    return (setgroups(0, NULL) == 0 || errno == EPERM) && setgid(agent.gid) == 0 && setuid(agent.uid) == 0;
}

bool confine_init(struct identity agent, struct error *err)
{
    /* A process that is not dumpable shows neither its memory nor its descriptors in /proc. */
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0 && make_root_ordinary() && become(agent) &&
        prctl(PR_SET_DUMPABLE, 0) == 0 && keep_only(1U << CAP_NET_ADMIN) && filter_system_calls())
        return true;
    int code = errno;
    error_set_errno(err, "cannot drop privileges");
    return blame_machine(err, code, "the kernel needs CONFIG_SECCOMP_FILTER");
}

bool confine_agent(struct error *err)
{
    return keep_only(0) || fail_errno(err, "cannot drop the agent's capabilities");
}
