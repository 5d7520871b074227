#include "report/gate.h"

const char *const stage_names[] = {"offline", "shadow", "draft", "limited", "autonomous", NULL};

struct decision decide(struct arena *arena UNUSED, const struct scorecard *card UNUSED,
                       const struct gate_result *gate UNUSED)
{
    return (struct decision){DECISION_UNSURE};
}
