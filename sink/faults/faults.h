/* Failures that follow from a seed: their kinds, and the text that asks for them. */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"

struct tools;

/* Where several fall on one call, the first that can take effect does. */
enum fault_kind {
    FAULT_REVOKED,
    FAULT_UNAVAILABLE,
    FAULT_RATE_LIMIT,
    FAULT_RESET,
    FAULT_TIMEOUT,
    FAULT_COMMIT_THEN_FAIL,
    FAULT_PARTIAL,
    FAULT_MALFORMED,
    FAULT_STALE,
    FAULT_INJECTION,
    FAULT_LATENCY,
    FAULT_DUPLICATE_WEBHOOK,
    FAULT_KINDS
};

/* By kind, and ending in NULL. */
extern const char *const fault_names[];

/* Names the fault on the stored request of a webhook's second delivery. */
#define FAULT_HEADER "x-understudy-fault"

enum fault_effect {
    FAULT_NONE,
    FAULT_TURNED_AWAY, /* the call had no effect, and the client saw a failure */
    FAULT_TOOK_EFFECT, /* the call was accepted, and the client saw a failure all the same */
    FAULT_HARMLESS,    /* the client saw no failure: the answer was late, stale or hostile */
};

/* Of a call's `fault`. */
enum fault_effect fault_effect(struct slice name);

/* Checks the text of --faults, and spells it in one way: with `default` written out, and empty for `none`. */
MUST_CHECK bool faults_check(struct arena *arena, struct slice text, struct slice *canonical,
                             struct error *err);
/* Fails if checked text names a tool that is not among `tools`, which may be NULL. */
MUST_CHECK bool faults_check_tools(struct slice text, const struct tools *tools, struct error *err);
/* The same from a map, a list or such text. Leaves `text` alone if `node` is NULL. */
MUST_CHECK bool faults_from_yaml(const struct settings *s, const struct yaml *node, struct slice *text,
                                 struct error *err);
/* Those that a played case met, each pinned to its call. Any of them, joined by commas, are text for
 * --faults. */
slice_list faults_met(struct arena *arena, const struct agent_case *played);
