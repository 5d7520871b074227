/* What fixtures show of an agent: its port, the hosts that it calls and its tools. */
#pragma once

#include "core/base/map.h"
#include "core/case/case.h"

/* Kinds of call are counted by `enum call_kind`. */
struct seen_host {
    struct slice name; /* in lower case, and a plain host name */
    uint64_t calls[CALL_TELEMETRY + 1];
};

struct seen_tool {
    struct slice name;      /* unique; letters, digits and underscores */
    struct slice match;     /* "POST shop.test/refunds", with a star for each id in the path */
    struct slice operation; /* of MCP, JSON-RPC or GraphQL; or empty */
    struct slice value;     /* the field likeliest to hold what is at stake; or empty */
    enum call_kind kind;
    uint64_t calls;
};

/* Starts zeroed, but for `arena`, which holds all that it finds. */
struct survey {
    struct arena *arena;
    uint64_t cases;
    uint64_t raw_cases;      /* their tools are left out: paths and field names may be personal */
    uint64_t unlisted_calls; /* past the limits, or to a host whose name is none */
    uint16_t port;           /* that most turns name, or 0 */
    uint64_t port_lead;
    LIST(struct seen_host *) hosts; /* both in order of appearance */
    LIST(struct seen_tool *) tools;
    struct map hosts_by_name, tools_by_match, tools_by_name;
};

void survey_add(struct survey *survey, const struct agent_case *c);
void survey_free(struct survey *survey);
