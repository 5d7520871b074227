/* The keys of a host's entry that describe its test tenant. */
#pragma once

#include "cli/config_section.h"

enum { TENANT_KEY_COUNT = 8 };

extern const struct host_key tenant_keys[TENANT_KEY_COUNT];

/* For world_host_keys. */
#define TENANT_KEYS \
    &tenant_keys[0], &tenant_keys[1], &tenant_keys[2], &tenant_keys[3], &tenant_keys[4], &tenant_keys[5], \
        &tenant_keys[6], &tenant_keys[7]
