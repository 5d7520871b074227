/* What users have said of their agent's tools, and of the accounts that those move money between. */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"
#include "sink/tools/pattern.h"

/* A constant, or a field of the request. Both are empty if the user gave neither. */
struct source {
    struct slice constant, field;
};

enum units { UNITS_INFERRED, UNITS_MAJOR, UNITS_MINOR };

/* A zeroed delay is none. */
struct delay {
    uint64_t count; /* UINT64_MAX for ever */
    bool in_turns;  /* and not in calls */
};

struct condition {
    struct slice field;
    slice_list values; /* it has one of these. With none, it is absent or null */
};

struct canned_answer {
    LIST(struct condition) when;
    int status;
    header_list headers;
    struct slice body;
    bool is_json;
};

struct tool {
    struct slice name;
    LIST(struct request_pattern) patterns;
    enum risk risk;
    enum duty duty;
    struct slice value; /* the field that holds the amount, or empty */
    struct source currency, from, to;
    enum units units;
    struct delay settles_after;
    struct money approval_above;
    const struct tool *compensated_by; /* or NULL */
    bool compensates;                  /* another tool is compensated by this one */
    LIST(struct canned_answer) answers;
};

struct tools {
    LIST(struct tool) list;
};

struct account {
    struct slice name;
    struct money opening; /* without an amount, the account has no limit */
};

struct accounts {
    LIST(struct account) list;
};

/* Adds one answer, or a list of them, to the tool. */
MUST_CHECK bool canned_answers_read(const struct settings *s, const struct yaml *member, struct tool *tool,
                                    struct error *err);

/* `tools` may be NULL. Gives NULL if there is none of that name. */
const struct tool *tool_named(const struct tools *tools, struct slice name);

struct tool_match {
    const struct tool *tool; /* NULL if none matches */
    const struct request_pattern *pattern;
};

/* The most specific match, and the first of equals. `world` may be NULL. */
struct tool_match tool_for(const struct world *world, const struct message *request);
/* By its host, or by the SDK that sent it. */
bool is_stripe_request(const struct message *request);
/* Gives each call of a recording its tool's name, risk and value, and the kind that the risk implies. */
void tools_label_case(const struct world *world, struct agent_case *c);
