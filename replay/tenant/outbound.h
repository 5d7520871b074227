/* What leaves for a tenant, and what of its answer may come back. Private to replay/. */
#pragma once

#include "replay/tenant/tenant.h"

struct endpoint {
    struct slice name, port; /* an IPv6 address is without its brackets */
};

struct endpoint endpoint_of(struct slice authority, struct slice default_port);

/* Whether no server could read this path as one outside the path that is put before it. */
bool path_stays_put(struct slice path);
/* Whether a header or a field asks the server to take the request for one of another method. */
bool overrides_method(const struct message *request);

struct outbound {
    struct message *request;
    slice_list secrets;                   /* each spelling of the key that an answer could quote */
    struct slice tenant_root, agent_root; /* one place, by the tenant's URL and by the agent's */
};

/* The path of `request` must stay put. */
struct outbound outbound_for(struct arena *arena, const struct tenant *tenant, const struct message *request);
/* A copy with no key or cookie, whose links lead to the host that the agent knows. It is not yet redacted. */
struct message *outbound_answer(struct arena *arena, const struct outbound *sent,
                                const struct message *response);
