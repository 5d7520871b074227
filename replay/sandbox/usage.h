/*
 * Measures a sandbox from outside. Without root there may be no cgroup to join, and a limit on address space
 * would stop Node, Go and Java, which reserve far more than they use.
 */
#pragma once

#include "replay/sandbox/sandbox.h"

struct usage {
    struct sandbox_limits limits;
    int64_t cpu_ns, cpu_forgiven_ns;
    char excess[64]; /* reads on from "the agent"; empty while it is within its limits */
};

/* `proc` is the sandbox's /proc, and `scratch` any folder of the memory that holds its files. */
bool usage_is_excessive(struct usage *u, int proc, int scratch);
