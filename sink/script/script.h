/* A model that says what a scenario has written down, in the dialect in which it is asked. */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"
#include "core/wire/dialect.h"

#define DOUBT_SCRIPT_ENDED "script-ended"       /* the agent asked for more replies than there are */
#define DOUBT_SCRIPT_UNSPOKEN "script-unspoken" /* or in a dialect that cannot be written */

struct model_script {
    LIST(struct model_reply) replies; /* their calls have no ids */
};

/* `section` is a scenario's `model`. */
const struct model_script *model_script_read(const struct settings *s, const struct yaml *section,
                                             struct error *err);
/* Answers a call to a model, and counts the reply in `served`. `script` may be NULL. */
bool model_script_answers(const struct model_script *script, size_t *served, struct agent_case *candidate,
                          struct call *call);
