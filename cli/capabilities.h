/* Linux keeps capabilities for each thread. These functions set errno when they fail. */
#pragma once

#include "core/base/attributes.h"

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CAPABILITY(name) (UINT64_C(1) << (name))

/* The most that is left. No program that is run later gains more. */
struct powers {
    bool changes_user;
    uid_t uid;
    gid_t gid;
    uint64_t kept;
    uint64_t bounding; /* only CAP_SETPCAP can narrow this; without it, no_new_privs does the same job */
};

/* Binds this thread, and those that it starts later. */
MUST_CHECK bool powers_limit(const struct powers *powers);

/* Makes all of this thread's capabilities effective, or none. */
MUST_CHECK bool capabilities_put_in_effect(bool all);
/* Whether `setcap` has given this program's file any. */
bool program_has_capabilities(void);
