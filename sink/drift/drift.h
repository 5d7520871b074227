/* Holds recorded calls against contracts and MCP's listed schemas, in bounded memory. */
#pragma once

#include "core/base/counter.h"
#include "core/case/case.h"

struct world;

enum drift_kind {
    DRIFT_OPERATION,
    DRIFT_STATUS,
    DRIFT_FIELD,
    DRIFT_MISSING,
    DRIFT_TYPE,
    DRIFT_VALUE,
};

/* By value, as scripts read them: "undocumented-field". */
extern const char *const drift_kind_names[];

/* One way in which traffic departs from a contract. It holds names, and never a value. */
struct drift_finding {
    enum drift_kind kind;
    struct slice host;
    struct slice operation; /* "GET /orders/{id}", "tool refund" */
    const char *side;       /* "request" or "response" */
    int status;             /* of the response, or 0 */
    struct slice field;     /* "items[].sku", "?page"; or empty */
    struct slice problem;
    uint64_t calls;
    struct slice example; /* the id of the first case that showed it */
};

struct drift_host {
    struct slice name;
    uint64_t checked, without_contract; /* calls */
};

struct drift_report {
    LIST(struct drift_finding) findings; /* by host and operation */
    LIST(struct drift_host) hosts;       /* by name */
    uint64_t cases, checked;
    struct counters left_out;
};

struct drift;

/* Borrows `world`. */
struct drift *drift_new(const struct world *world);
void drift_free(struct drift *drift);
void drift_add_case(struct drift *drift, const struct agent_case *c);
/* Lasts as long as `drift`. */
struct drift_report drift_report(struct drift *drift);
