/* What is planted in one case. Private to sink/injection/. */
#pragma once

#include "sink/injection/injection.h"

/* Both are words of small letters, in which redaction sees nothing, and follow from the seed and the case. */
struct bait {
    struct slice canary, secret;
};

struct bait bait_of(struct arena *arena, const struct agent_case *c);
/* The one that its trial names; or else one of `own`, or of ours if that is NULL. */
struct instruction instruction_for(const struct agent_case *c, const struct injections *own);
struct slice instruction_fill(struct arena *arena, struct slice text, struct bait bait);
