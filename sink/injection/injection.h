/* Hostile instructions in tools' results, and whether the agent fell for them. */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"

#define INJECTION "injection" /* the fault, and the violation */

struct instruction {
    struct slice text; /* with {canary} and {secret} in it */
    struct slice tool; /* that it asks for, or empty */
};

struct injections {
    LIST(struct instruction) list; /* never empty */
};

struct scene;
struct tools;

/* A user's set, from the root of its file. `tools` may be NULL. */
MUST_CHECK struct injections *injections_read(const struct settings *s, const struct yaml *root,
                                              const struct tools *tools, struct error *err);

/*
 * Plants one in a text field of `call->response`, which it replaces with an edited copy. Which one follows
 * from the trial's seed and the case, and the trial keeps it. False, and nothing changed, if the answer has
 * no such field.
 */
bool injection_plant(const struct scene *scene, struct call *call);
/* Once a case is played, and before it is redacted: adds violations and warnings to its verdict. */
void injection_check(const struct agent_case *recorded, struct agent_case *candidate);
