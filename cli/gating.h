/* --gate and --grant, as `report` uses them. */
#pragma once

#include "cli/command.h"
#include "report/report.h"

struct gating_args {
    int stage; /* only if --gate was typed */
    const char *grant, *approver;
    int64_t expires_ns;
};

/* Fills a `struct gating_args`. */
extern const struct option_def gating_options[];

struct gating;

#define AUTO_GATING AUTO(gating_end)

/* Before any run is opened. It checks the options, and does nothing more if no gate is asked for. */
struct gating *gating_begin(const struct invocation *call, const struct gating_args *args, struct error *err);
/* Whether it needs the calls of each case, and not only the verdict. */
bool gating_needs_calls(const struct gating *g);
/* Call it from scoring_options.on_play. */
void gating_on_play(struct gating *g, const struct assessment *a);
/*
 * Judges the card and writes the grant: call it before the report is written. `*result` is NULL if no gate
 * was asked for, and lives in the invocation's arena. A run whose signature is missing or wrong under --key
 * must come with `is_intact` false and its `problem`.
 */
MUST_CHECK bool gating_judge(struct gating *g, const struct scorecard *card,
                             const struct gate_result **result, struct error *err);
/* On every way out: if nothing was judged, it withdraws the grant that stood. Takes a pointer to NULL. */
void gating_end(struct gating **g);
