#include "cli/gating.h"

#include "cli/grant_file.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "sink/tools/tools.h"

#define LONGEST_GRANT_NS (NS_PER_SECOND * 86400 * 366)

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
    const struct invocation *call;
    const struct gating_args *args;
    const struct gate_rules *rules; /* NULL if no gate was asked for */
    struct gate_evidence evidence;
    bool old_grant_stands;
};

static bool check_options(const struct invocation *call, const struct gating_args *args, struct error *err)
{
    if (!args->grant) {
        if (!args->approver && !option_was_typed(call, "expires"))
            return true;
        error_set(err, "--approver and --expires describe a grant");
        return fail_hint(err, "add --grant FILE");
    }
    if (!option_was_typed(call, "gate")) {
        error_set(err, "only a gate writes a grant");
        return fail_hint(err, "add --gate STAGE");
    }
    if (!args->grant[0] || strcmp(args->grant, "-") == 0)
        return fail(err, "--grant needs the name of a file");
    if (args->stage >= STAGE_LIMITED && slice_trim(slice_of(args->approver)).len == 0) {
        error_set(err, "a grant for the %s stage lets the agent act alone, so somebody must answer for it",
                  stage_names[args->stage]);
        return fail_hint(err, "add --approver NAME");
    }
    return (args->expires_ns > 0 && args->expires_ns <= LONGEST_GRANT_NS) ||
           fail(err, "--expires must be more than 0, and at most 366d");
}

struct gating *gating_begin(const struct invocation *call, const struct gating_args *args, struct error *err)
{
    struct gating *g = arena_new(call->arena, struct gating);
    *g = (struct gating){call, args};
    if (!check_options(call, args, err) ||
        (args->grant && !grant_file_check(args->grant, &g->old_grant_stands, err)))
        return NULL;
    if (option_was_typed(call, "gate"))
        g->rules = call->gates ? call->gates : gate_rules_preset(call->arena);
    if (args->grant)
        g->evidence.keep = (size_t)gate_limit(g->rules, (enum stage)args->stage, RULE_TOOL_CASES).number;
    return g;
}

bool gating_needs_calls(const struct gating *g)
{
    return g->rules && g->args->stage >= STAGE_DRAFT;
}

void gating_on_play(struct gating *g, const struct assessment *a)
{
    if (g->rules)
        gate_evidence_add(&g->evidence, a);
}

static struct grant_terms terms_of(const struct gating *g)
{
    int64_t now_ns = clock_wall_ns();
    struct grant_terms terms = {slice_trim(slice_of(g->args->approver)), now_ns,
                                now_ns + g->args->expires_ns};
    if (g->call->world.tools)
        EACH (tool, g->call->world.tools->list)
            *list_push(g->call->arena, &terms.tools) =
                (struct tool_policy){tool->name, tool->risk, tool->value.len > 0, tool->approval_above};
    return terms;
}

static bool replace_grant(struct gating *g, struct slice text, bool grants_nothing, struct error *err)
{
    bool withdraws = g->old_grant_stands && grants_nothing;
    g->old_grant_stands = false;
    if (!grant_file_replace(g->args->grant, text, err))
        return false;
    if (withdraws) {
        print_styled(stderr, STYLE_WARNING,
                     "understudy: the grant in %s is withdrawn, and now allows nothing", g->args->grant);
        fputc('\n', stderr);
    }
    return true;
}

bool gating_judge(struct gating *g, const struct scorecard *card, const struct gate_result **result,
                  struct error *err)
{
    *result = NULL;
    if (!g->rules)
        return true;
    struct gate_result *gate = arena_new(g->call->arena, struct gate_result);
    *gate = gate_judge(g->call->arena, g->rules, (enum stage)g->args->stage, card, &g->evidence);
    *result = gate;
    if (!g->args->grant)
        return true;
    AUTO_BUFFER struct buffer text = {0};
    struct grant_terms terms = terms_of(g);
    grant_write(&text, &terms, g->rules, gate, card, &g->evidence);
    return replace_grant(g, buffer_slice(&text), !gate->passed, err);
}

void gating_end(struct gating **gating)
{
    struct gating *g = TAKE(*gating);
    if (!g)
        return;
    gate_evidence_free(&g->evidence);
    if (!g->old_grant_stands)
        return;
    AUTO_BUFFER struct buffer text = {0};
    struct grant_terms terms = terms_of(g);
    struct error err;
    grant_write_withdrawal(&text, &terms, (enum stage)g->args->stage);
    if (!replace_grant(g, buffer_slice(&text), true, &err))
        report_error(&err);
}
