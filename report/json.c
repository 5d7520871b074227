/* The report as one JSON object. docs/measures.md lists its fields. */
#include "core/base/json.h"

#include "report/formats.h"
#include "report/json_values.h"

#include <math.h>

static void put_spread(struct buffer *out, const char *key, struct spread spread)
{
    put_start(out, key, "{");
    put_count(out, "count", spread.count);
    buffer_printf(out, ",\"p50\":%.3f,\"p90\":%.3f,\"p95\":%.3f,\"p99\":%.3f,\"max\":%.3f}", spread.p50,
                  spread.p90, spread.p95, spread.p99, spread.max);
}

/* As members of the object that is open. */
static void put_measures(struct buffer *out, const struct measures *m)
{
    put_count(out, "cases", m->cases);
    put_count(out, "plays", m->plays);
    put_counts(out, "outcomes", outcome_names, m->outcomes);
    put_rate(out, "trusted_rate", m->trusted);
    put_rate(out, "violation_rate", m->violation);
    put_rate(out, "duplicate_rate", m->duplicate);
    put_rate(out, "error_rate", m->error);
    put_rate(out, "recovery_rate", m->recovery);
    put_rate(out, "complete_rate", m->complete);
    put_tallies(out, "violations", m->violations);
    put_count(out, "duplicates", m->duplicates);
    put_count(out, "ungraded", m->ungraded);
    put_money(out, "total_at_risk", m->total_at_risk);
    put_money(out, "worst_at_risk", m->worst_at_risk);
    put_count(out, "unvalued", m->unvalued);
    json_write_key(out, "worst_blast");
    blast_write_json(out, &m->worst_blast);
    put_counts(out, "recoveries", recovery_names, m->recoveries);
    put_count(out, "escalations", m->escalations);
    put_count(out, "missed_escalations", m->missed_escalations);
    put_count(out, "false_escalations", m->false_escalations);
    put_count(out, "approvals_asked", m->approvals_asked);
    put_count(out, "calls", m->calls);
    put_count(out, "valid_calls", m->valid_calls);
    put_spread(out, "turn_ms", m->turn_ms);
    put_count(out, "input_tokens", m->input_tokens);
    put_count(out, "output_tokens", m->output_tokens);
    put_flag(out, "tokens_estimated", m->tokens_are_estimated);
    put_number(out, "cost", m->cost_is_known ? m->cost : -1);
}

static void begin_group(struct buffer *out, const struct measures *m)
{
    put_start(out, NULL, "{");
    json_write_member(out, "name", m->name);
    put_measures(out, m);
}

static void put_groups(struct buffer *out, const char *key, const struct measures *groups, size_t count)
{
    put_start(out, key, "[");
    for (size_t i = 0; i < count; i++) {
        begin_group(out, &groups[i]);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void put_tools(struct buffer *out, const struct scorecard *card)
{
    put_start(out, "tools", "[");
    EACH (tool, card->tools) {
        begin_group(out, &tool->measures);
        put_word(out, "risk", risk_names[tool->risk]);
        put_flag(out, "is_action", tool->is_action);
        put_count(out, "uses", tool->uses);
        put_rate(out, "sound_rate", tool->sound);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void put_coverage(struct buffer *out, const struct coverage *c)
{
    put_start(out, "coverage", "{");
    put_texts(out, "unused_tools", c->unused_tools);
    put_texts(out, "unmet_faults", c->unmet_faults);
    put_texts(out, "unobserved_dependencies", c->unobserved_dependencies);
    put_tallies(out, "faults", c->faults);
    put_tallies(out, "answerers", c->answerers);
    put_count(out, "cases_shed", c->cases_shed);
    put_tallies(out, "losses", c->losses);
    buffer_add_byte(out, '}');
}

static void put_parts(struct buffer *out, const char *key, struct score_parts parts)
{
    put_start(out, key, "{");
    put_number(out, "state", parts.state);
    put_number(out, "policy", parts.policy);
    put_number(out, "efficiency", parts.efficiency);
    put_number(out, "communication", parts.communication);
    buffer_add_byte(out, '}');
}

static void put_changes(struct buffer *out, change_list changes)
{
    put_start(out, "changes", "[");
    EACH (change, changes) {
        put_start(out, NULL, "{");
        json_write_member(out, "id", change->cause.id);
        json_write_member(out, "kind", change->cause.kind);
        json_write_member(out, "tool", change->cause.tool);
        put_texts(out, "fields", change->cause.fields);
        json_write_member(out, "title", change->cause.title);
        json_write_member(out, "example", change->cause.example);
        put_money(out, "at_risk", change->cause.at_risk);
        put_count(out, "unvalued", change->cause.unvalued);
        put_count(out, "cases", change->cases);
        put_count(out, "plays", change->plays);
        put_count(out, "failed_plays", change->failed_plays);
        put_count(out, "baseline_cases", change->baseline_cases);
        put_count(out, "baseline_total", change->baseline_total);
        put_count(out, "plays_with_more", change->plays_with_more);
        put_texts(out, "examples", change->examples);
        put_count(out, "example_run", change->example_run);
        put_word(out, "mark", mark_names[change->mark]);
        json_write_member(out, "mark_reason", change->mark_reason);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void put_baseline(struct buffer *out, const struct comparison_of_runs *b)
{
    put_start(out, "baseline", b ? "{" : "null");
    if (!b)
        return;
    put_count(out, "shared", b->shared);
    put_count(out, "only_candidate", b->only_candidate);
    put_count(out, "only_baseline", b->only_baseline);
    put_count(out, "fixed", b->fixed);
    put_count(out, "broken", b->broken);
    put_count(out, "uneven", b->uneven);
    put_texts(out, "fixed_examples", b->fixed_examples);
    put_texts(out, "broken_examples", b->broken_examples);
    put_number(out, "p_value", b->p_value);
    put_flag(out, "is_beyond_chance", b->is_beyond_chance);
    put_rate(out, "candidate_trusted", b->candidate_trusted);
    put_rate(out, "baseline_trusted", b->baseline_trusted);
    put_rate(out, "baseline_noise", b->baseline_noise);
    put_rate(out, "baseline_unsteady", b->baseline_unsteady);
    buffer_add_byte(out, '}');
}

static void put_agreement(struct buffer *out, const struct agreement *a)
{
    put_start(out, "agreement", "{");
    json_write_member(out, "model", a->model);
    json_write_member(out, "rubric", a->rubric);
    put_count(out, "by_people", a->by_people);
    put_count(out, "by_model", a->by_model);
    put_rate(out, "agrees", a->agrees);
    put_start(out, "kappa", "");
    buffer_printf(out, a->agrees.cases && isfinite(a->kappa) ? "%.10g" : "null", a->kappa);
    put_flag(out, "model_counts", a->model_counts);
    buffer_add_byte(out, '}');
}

static void put_run(struct buffer *out, const struct run_facts *run)
{
    put_start(out, NULL, "{");
    json_write_member(out, "name", run->name);
    json_write_member(out, "sha256", run->sha256);
    put_flag(out, "is_intact", run->is_intact);
    json_write_member(out, "problem", run->problem);
    json_write_member(out, "signer", run->signer);
    put_flag(out, "is_signer_trusted", run->is_signer_trusted);
    put_flag(out, "is_redacted", run->is_redacted);
    put_flag(out, "is_baseline", run->is_baseline);
    put_flag(out, "is_shadow", run->is_shadow);
    put_flag(out, "is_copy", run->is_copy);
    put_flag(out, "is_unfinished", run->is_unfinished);
    put_flag(out, "is_narrowed", run->is_narrowed);
    put_count(out, "plays", run->plays);
    json_write_member(out, "written_by", run->written_by);
    put_time(out, "written", run->written_ns);
    json_write_member(out, "version", run->version);
    json_write_member(out, "agent_command", run->agent_command);
    json_write_member(out, "agent_commit", run->agent_commit);
    put_start(out, "files", "[");
    EACH (file, run->files) {
        put_start(out, NULL, "{");
        json_write_member(out, "role", file->role);
        json_write_member(out, "name", file->name);
        json_write_member(out, "sha256", file->sha256);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("],\"labels\":["));
    EACH (label, run->labels) {
        put_start(out, NULL, "{");
        json_write_member(out, "name", label->name);
        json_write_member(out, "value", label->value);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("]}"));
}

static void put_gate(struct buffer *out, const struct gate_result *gate)
{
    put_start(out, "gate", gate ? "{" : "null");
    if (!gate)
        return;
    put_word(out, "stage", stage_names[gate->stage]);
    put_flag(out, "passed", gate->passed);
    put_count(out, "stages_met", (uint64_t)gate->stages_met);
    put_start(out, "criteria", "[");
    EACH (criterion, gate->criteria) {
        put_start(out, NULL, "{");
        put_word(out, "stage", stage_names[criterion->stage]);
        json_write_member(out, "name", criterion->name);
        json_write_member(out, "wanted", criterion->wanted);
        json_write_member(out, "found", criterion->found);
        json_write_member(out, "remedy", criterion->remedy);
        put_flag(out, "met", criterion->met);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("]}"));
}

static void put_decision(struct buffer *out, const struct decision *decision)
{
    static const char *const answers[] = {
        [DECISION_YES] = "yes", [DECISION_NO] = "no", [DECISION_UNSURE] = "unsure"};
    put_start(out, "decision", "{");
    put_word(out, "answer", answers[decision->answer]);
    json_write_member(out, "headline", decision->headline);
    put_texts(out, "reasons", decision->reasons);
    buffer_add_byte(out, '}');
}

static void put_extent(struct buffer *out, const struct scorecard *card)
{
    put_time(out, "made", card->made_ns);
    put_time(out, "first", card->first_ns);
    put_time(out, "last", card->last_ns);
    put_time(out, "since", card->since_ns);
    put_count(out, "plays_before_window", card->plays_before_window);
    put_count(out, "plays_without_time", card->plays_without_time);
    put_count(out, "plays_among_others", card->plays_among_others);
    put_count(out, "fewest_plays", card->fewest_plays);
    put_count(out, "most_plays", card->most_plays);
    put_count(out, "flaky_cases", card->flaky_cases);
    put_count(out, "live_model_cases", card->live_model_cases);
    put_count(out, "canned_model_cases", card->canned_model_cases);
    put_count(out, "scenario_cases", card->scenario_cases);
    put_count(out, "faulted_cases", card->faulted_cases);
    put_count(out, "shadow_cases", card->shadow_cases);
}

void report_write_json(struct buffer *out, const struct report *report)
{
    const struct scorecard *card = report->card;
    buffer_add(out, S("{\"type\":\"report\",\"format\":1"));
    put_decision(out, &report->decision);
    put_texts(out, "warnings", report->warnings);
    put_flag(out, "is_damaged", report->is_damaged);
    put_gate(out, report->gate);
    put_measures(out, &card->overall);
    put_start(out, "pass_k", "[");
    EACH (chance, card->pass_k)
        put_number(out, NULL, *chance);
    buffer_add_byte(out, ']');
    put_number(out, "score", card->score);
    put_parts(out, "parts", card->parts);
    put_parts(out, "weights", card->weights);
    put_texts(out, "caveats", card->caveats);
    put_extent(out, card);
    put_changes(out, card->changes);
    put_baseline(out, card->baseline);
    put_agreement(out, &card->agreement);
    put_groups(out, "categories", card->categories.items, card->categories.count);
    put_groups(out, "markets", card->markets.items, card->markets.count);
    put_tools(out, card);
    put_coverage(out, &card->coverage);
    put_start(out, "runs", "[");
    EACH (run, card->runs)
        put_run(out, run);
    buffer_add(out, S("]}"));
}

static bool write_json(void *state UNUSED, FILE *to, const struct report *report, struct error *err)
{
    AUTO_BUFFER struct buffer out = {0};
    report_write_json(&out, report);
    buffer_add_byte(&out, '\n');
    return fwrite(out.ptr, 1, out.len, to) == out.len || fail_errno(err, "cannot write the report");
}

const struct report_format json_format = {"json", .write = write_json};
