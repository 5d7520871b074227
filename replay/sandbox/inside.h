/* The steps by which a sandbox's init builds the boundary around itself. */
#pragma once

#include "replay/sandbox/channel.h"

#include <sys/types.h>

#define SANDBOX_HOSTNAME "understudy"

/* On understudy's own packets, which the firewall leaves alone. Setting it takes a capability. */
enum { OWN_MARK = 1 };

/* Whom the agent runs as. */
struct identity {
    uid_t uid;
    gid_t gid;
};

/* Makes every address local, and opens the doors that are sockets. */
MUST_CHECK bool network_build(int doors[DOOR_COUNT], struct error *err);
/* Leads whatever has no listener inside to the doors. */
MUST_CHECK bool firewall_build(bool with_ipv6, struct error *err);
/* Sends netlink requests and waits for `acks` acknowledgements. Sets errno on failure. */
MUST_CHECK bool netlink_request(int protocol, const void *requests, size_t size, size_t acks);

struct view;
/* Replaces the root with `view`, enters the project, and opens DOOR_PROC and DOOR_LAYERS. */
MUST_CHECK bool root_build(const struct view *view, struct identity agent, int doors[DOOR_COUNT],
                           struct error *err);

/* Leaves init only what it needs to mark sockets, and filters its system calls and its children's. */
MUST_CHECK bool confine_init(struct identity agent, struct error *err);
/* Gives up the last capability. */
MUST_CHECK bool confine_agent(struct error *err);

/* The life of process 1. */
_Noreturn void init_run(const struct order *order, struct identity agent);
/* Tells understudy why nothing runs. */
_Noreturn void give_up(const struct error *err);
/* Blames the machine for `err`, with the fix for a kernel that refused the step with `code`. Is false. */
bool blame_machine(struct error *err, int code, const char *fix_otherwise);
