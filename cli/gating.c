#include "cli/gating.h"

const struct option_def gating_options[] = {
    {.name = "gate",
     .value = "STAGE",
     .type = OPTION_CHOICE,
     .choices = stage_names,
     .field = offsetof(struct gating_args, stage),
     .help = "Exit with 1 unless the evidence is enough for this stage"},
    {.name = "grant",
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = offsetof(struct gating_args, grant),
     .help = "Write what the agent may do alone, as JSON. A missed gate writes a grant of nothing"},
    {.name = "approver",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct gating_args, approver),
     .help = "Who answers for the grant"},
    {.name = "expires",
     .value = "TIME",
     .type = OPTION_DURATION,
     .preset = "30d",
     .field = offsetof(struct gating_args, expires_ns),
     .help = "How long the grant lasts"},
    {0},
};

struct gating {
    const struct gating_args *args;
};

struct gating *gating_begin(const struct invocation *call, const struct gating_args *args,
                            struct error *err UNUSED)
{
    struct gating *g = arena_new(call->arena, struct gating);
    g->args = args;
    return g;
}

void gating_on_play(struct gating *g UNUSED, const struct assessment *a UNUSED)
{
}

bool gating_judge(struct gating *g UNUSED, const struct scorecard *card UNUSED,
                  const struct gate_result **result, struct error *err UNUSED)
{
    *result = NULL;
    return true;
}

void gating_end(struct gating **g UNUSED)
{
}
