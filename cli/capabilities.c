#include "cli/capabilities.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool narrow(uint64_t permitted, uint64_t effective)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {0};
    if (syscall(SYS_capget, &header, sets) != 0)
        return false;
    for (int half = 0; half < 2; half++) {
        sets[half].permitted &= (uint32_t)(permitted >> 32 * half);
        sets[half].effective = sets[half].permitted & (uint32_t)(effective >> 32 * half);
        sets[half].inheritable = 0; /* which empties the ambient set too */
    }
    return syscall(SYS_capset, &header, sets) == 0;
}

bool capabilities_put_in_effect(bool all)
{
    return narrow(UINT64_MAX, all ? UINT64_MAX : 0);
}

bool program_has_capabilities(void)
{
    return getxattr("/proc/self/exe", "security.capability", NULL, 0) > 0;
}

bool powers_limit(const struct powers *powers)
{
    for (unsigned long capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
        if (!(powers->bounding & CAPABILITY(capability)) && prctl(PR_CAPBSET_DROP, capability) != 0 &&
            errno != EPERM)
            return false;
    if (powers->changes_user && (setresgid(powers->gid, powers->gid, powers->gid) != 0 ||
                                 setresuid(powers->uid, powers->uid, powers->uid) != 0))
        return false;
    return narrow(powers->kept, powers->kept) && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}
