/* The calls of one case that go to test tenants. Private to replay/. */
#pragma once

#include "core/case/compare.h"
#include "core/net/net.h"
#include "redact/redact.h"
#include "replay/shift.h"
#include "replay/tenant/tenant.h"

#define DOUBT_TENANT_UNREACHABLE "tenant-unreachable"

struct tenant_calls {
    const struct world *world; /* may be NULL */
    struct sink *sink;
    struct redactor *redactor;
    struct agent_case *candidate;
    struct shift *shift;
    LIST(const struct message *) as_recorded; /* the requests of those that production made too */
    size_t in_flight;
    int64_t returned_ns; /* monotonic: when the last one did */
};

/*
 * False if the request is the sink's to answer. Otherwise it is added to the candidate's last turn, whose
 * arena must come to hold it, and `plan` says what becomes of it.
 */
bool tenant_decide(struct tenant_calls *calls, struct message *request, struct relay_plan *plan);
/* Once no call is in flight: casts a doubt if one failed for good. */
void tenant_conclude(struct tenant_calls *calls);
/* For a verdict: a tenant gives what an action creates another id than production's server did. */
void tenant_learn_ids(const struct comparison *sides);
