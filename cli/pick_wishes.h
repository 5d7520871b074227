/* The short forms of --expect and --forbid: "refund", "refund amount=40 times=1", "escalation". */
#pragma once

#include "cli/command.h"
#include "sink/tools/tools.h"

struct wish {
    bool forbids;
    struct slice tool; /* a name from `tools:`, an operation or a request pattern */
    struct request_pattern pattern;
    struct slice terms; /* JSON members that follow `tool`, each after a comma */
};

struct wishes {
    LIST(struct wish) actions;
    struct slice others; /* JSON members of `expect`, each after a comma */
};

static inline bool wishes_are_given(const struct wishes *w)
{
    return w->actions.count || w->others.len;
}

MUST_CHECK bool wishes_read(struct arena *arena, word_list expected, word_list forbidden, struct wishes *w,
                            struct error *err);
/*
 * The JSON of `expect` for one case. A tool that it never called adds to `warnings`; it fails instead if the
 * case called one of nearly that name, unless the user `insists`.
 */
MUST_CHECK bool wishes_apply(struct arena *arena, const struct wishes *w, const struct agent_case *c,
                             const struct world *world, bool insists, struct slice *expect,
                             slice_list *warnings, struct error *err);
