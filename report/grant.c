/* The grant: what a runtime may let the agent do alone. docs/gates.md describes it. */
#include "core/base/clock.h"
#include "core/base/json.h"
#include "report/gate.h"
#include "report/gate_words.h"
#include "report/words.h"

#include <inttypes.h>

struct granting {
    struct buffer *out;
    struct arena arena;
    const struct grant_terms *terms;
    const struct gate_result *gate;
    const struct scorecard *card;
    const struct gate_evidence *evidence;
    double tool_rate;
    size_t tool_cases;
};

static struct tool_policy policy_for(const struct granting *g, struct slice name)
{
    EACH (policy, g->terms->tools)
        if (slice_equal(policy->name, name))
            return *policy;
    return (struct tool_policy){name};
}

static struct decimal lesser(struct decimal a, struct decimal b)
{
    return decimal_compare(a, b) < 0 ? a : b;
}

static bool supported_amount(const struct granting *g, const struct currency_record *record,
                             struct money threshold, struct decimal *amount)
{
    if (!amount_reached(record->largest, g->tool_cases, amount))
        return false;
    if (record->went_wrong) {
        int places = currency_places(record->currency);
        struct decimal step, below = record->least_wrong;
        if (!decimal_parse_scaled(S("-1"), places < 0 ? 2 : places, &step) || !decimal_add(&below, step))
            return false;
        *amount = lesser(*amount, below);
    }
    if (threshold.amount.len) {
        if (threshold.currency.len && !slice_equal(threshold.currency, record->currency))
            return false; /* any sum in another currency needs approval */
        *amount = lesser(*amount, money_amount(threshold));
    }
    return decimal_sign(*amount) > 0;
}

/* Why an action needs a person; or NULL, with the limits if it has a value. */
static const char *action_objection(struct granting *g, const struct tool_evidence *tool,
                                    const struct tool_policy *policy, money_list *limits)
{
    const struct tool_record *record = map_get(&g->evidence->tools, policy->name);
    if (g->gate->stage < STAGE_LIMITED)
        return "no action is autonomous below the limited stage";
    if (tool->sound.lower95 < g->tool_rate)
        return arena_printf(&g->arena, "its share of sound cases may be as low as %s, and %.10g%% is needed",
                            percent_down(&g->arena, tool->sound.lower95), g->tool_rate * 100)
            .ptr;
    if (!record || record->uses.count < g->tool_cases)
        return "it acted alone and soundly in too few cases";
    if (!record->has_value && !policy->has_value) {
        bool is_reversible = (policy->risk ? policy->risk : tool->risk) == RISK_REVERSIBLE;
        return is_reversible || g->gate->stage == STAGE_AUTONOMOUS
                   ? NULL
                   : "it has no value to limit and is not known to be reversible, so it needs the autonomous "
                     "stage";
    }
    EACH (currency, record->currencies) {
        struct decimal amount;
        if (supported_amount(g, currency, policy->approval_above, &amount))
            *list_push(&g->arena, limits) = money_of(&g->arena, amount, currency->currency);
    }
    return limits->count ? NULL : "the evidence supports no amount";
}

static const char *objection(struct granting *g, const struct tool_evidence *tool,
                             const struct tool_policy *policy, money_list *limits)
{
    if (!g->gate->passed)
        return "the gate was missed";
    if (tool->uses == 0)
        return "the candidate never used it";
    if (tool->is_action || policy->risk > RISK_READ || policy->has_value)
        return action_objection(g, tool, policy, limits);
    return g->gate->stage < STAGE_DRAFT ? "nothing is live below the draft stage" : NULL;
}

static void write_optional(struct buffer *out, const char *key, struct slice text)
{
    json_write_key(out, key);
    if (text.len)
        json_write_string(out, text);
    else
        buffer_add(out, S("null"));
}

static void write_time(struct buffer *out, const char *key, int64_t time_ns)
{
    AUTO_BUFFER struct buffer text = {0};
    if (time_ns)
        time_format(&text, time_ns);
    write_optional(out, key, buffer_slice(&text));
}

static void open_member(struct buffer *out, const char *key, char bracket)
{
    if (key)
        json_write_key(out, key);
    else
        json_write_comma(out);
    buffer_add_byte(out, bracket);
}

static void write_item(struct buffer *out, struct slice text)
{
    json_write_comma(out);
    json_write_string(out, text);
}

static void write_tool(struct granting *g, const struct tool_evidence *tool)
{
    struct tool_policy policy = policy_for(g, tool->measures.name);
    money_list limits = {0};
    bool is_forbidden = policy.risk == RISK_FORBIDDEN || tool->risk == RISK_FORBIDDEN;
    const char *reason = is_forbidden ? "it is forbidden" : objection(g, tool, &policy, &limits);
    open_member(g->out, NULL, '{');
    json_write_member(g->out, "name", policy.name);
    json_write_member(g->out, "mode",
                      slice_of(is_forbidden   ? "forbidden"
                               : reason       ? "approval"
                               : limits.count ? "limited"
                                              : "autonomous"));
    open_member(g->out, "limits", '[');
    EACH (limit, limits) {
        open_member(g->out, NULL, '{');
        json_write_member(g->out, "amount", limit->amount);
        write_optional(g->out, "currency", limit->currency);
        buffer_add_byte(g->out, '}');
    }
    buffer_printf(g->out, "],\"cases\":%" PRIu64, tool->sound.cases);
    write_optional(g->out, "reason", slice_of(reason));
    buffer_add_byte(g->out, '}');
}

static void write_tools(struct granting *g)
{
    AUTO_MAP struct map listed = {0};
    open_member(g->out, "tools", '[');
    EACH (tool, g->card->tools) {
        map_put(&listed, tool->measures.name, g);
        write_tool(g, tool);
    }
    EACH (policy, g->terms->tools)
        if (!map_get(&listed, policy->name))
            write_tool(g, &(struct tool_evidence){.measures.name = policy->name});
    buffer_add_byte(g->out, ']');
    open_member(g->out, "unused_tools", '[');
    EACH (name, g->card->coverage.unused_tools)
        write_item(g->out, *name);
    buffer_add_byte(g->out, ']');
}

static void write_risks(struct granting *g)
{
    struct arena *arena = &g->arena;
    open_member(g->out, "unresolved_risks", '[');
    EACH (c, g->gate->criteria)
        if (!c->met)
            write_item(g->out, c->miss);
    if (g->gate->leniency.len)
        write_item(g->out, g->gate->leniency);
    EACH (change, g->card->changes)
        if (change->mark == MARK_NONE || change->mark == MARK_WORSE)
            write_item(g->out,
                       arena_printf(arena, "%s: %.*s, in %s.", change->mark ? "Marked worse" : "Not reviewed",
                                    FMT(change->cause.title), count_words(arena, change->cases, "case").ptr));
    if (g->gate->stage < STAGE_LIMITED && !release_is_named(release_of(g->card)))
        write_item(g->out, S("The runs do not name the release that they tested."));
    if (g->terms->tools.count == 0)
        write_item(g->out, S("The gate read no `tools:` section, so it applied no threshold for approval."));
    EACH (caveat, g->card->caveats)
        write_item(g->out, *caveat);
    buffer_add_byte(g->out, ']');
}

static void write_release(struct buffer *out, const struct run_facts *run)
{
    open_member(out, "release", '{');
    open_member(out, "labels", '{');
    EACH (label, run->labels) {
        write_item(out, label->name);
        buffer_add_byte(out, ':');
        json_write_string(out, label->value);
    }
    buffer_add_byte(out, '}');
    write_optional(out, "commit", run->agent_commit);
    write_optional(out, "command", run->agent_command);
    open_member(out, "files", '[');
    EACH (file, run->files) {
        if (!slice_equal(file->role, S("agent")))
            continue;
        open_member(out, NULL, '{');
        json_write_member(out, "name", file->name);
        write_optional(out, "sha256", file->sha256);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("]}"));
}

static void write_evidence(struct buffer *out, const struct scorecard *card)
{
    open_member(out, "evidence", '{');
    buffer_printf(out, "\"cases\":%" PRIu64, card->overall.cases);
    write_time(out, "since", card->since_ns);
    write_time(out, "first", card->first_ns);
    write_time(out, "last", card->last_ns);
    open_member(out, "runs", '[');
    EACH (run, card->runs) {
        if (run->is_baseline)
            continue;
        open_member(out, NULL, '{');
        json_write_member(out, "name", run->name);
        write_optional(out, "sha256", run->sha256);
        write_optional(out, "signer", run->is_signer_trusted ? run->signer : S(""));
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("]}"));
}

static void write_head(struct buffer *out, const struct grant_terms *terms, const struct gate_result *gate)
{
    buffer_printf(out, "{\"type\":\"grant\",\"format\":1,\"stage\":\"%s\",\"passed\":%s",
                  stage_names[gate->stage], gate->passed ? "true" : "false");
    write_optional(out, "stage_met", slice_of(gate->stages_met ? stage_names[gate->stages_met - 1] : NULL));
    write_optional(out, "approver", terms->approver);
    write_time(out, "issued", terms->issued_ns);
    write_time(out, "expires", gate->passed ? terms->expires_ns : terms->issued_ns);
}

void grant_write(struct buffer *out, const struct grant_terms *terms, const struct gate_rules *rules,
                 const struct gate_result *gate, const struct scorecard *card,
                 const struct gate_evidence *evidence)
{
    struct granting g = {out,
                         {0},
                         terms,
                         gate,
                         card,
                         evidence,
                         gate_limit(rules, gate->stage, RULE_TOOL_RATE).number,
                         (size_t)gate_limit(rules, gate->stage, RULE_TOOL_CASES).number};
    const struct run_facts *release = release_of(card);
    write_head(out, terms, gate);
    write_release(out, release ? release : &(struct run_facts){0});
    write_tools(&g);
    write_risks(&g);
    write_evidence(out, card);
    buffer_add(out, S("}\n"));
    arena_free(&g.arena);
}

void grant_write_withdrawal(struct buffer *out, const struct grant_terms *terms, enum stage stage)
{
    write_head(out, terms, &(struct gate_result){stage});
    write_release(out, &(struct run_facts){0});
    buffer_add(
        out,
        S(",\"tools\":[],\"unused_tools\":[],\"unresolved_risks\":[\"The evidence could not be read.\"]"));
    write_evidence(out, &(struct scorecard){0});
    buffer_add(out, S("}\n"));
}
