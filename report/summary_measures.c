#include "core/base/clock.h"
#include "report/summary.h"

enum { MAX_KINDS = 6, MAX_PASS_K = 8 };

static void add_count(struct arena *arena, struct slice *text, uint64_t count, const char *words)
{
    if (count)
        add_clause(arena, text, ", ", arena_printf(arena, "%s %s", count_text(count).text, words));
}

static void add_outcomes(struct arena *arena, fact_list *facts, const struct measures *m)
{
    struct slice text = good_rate_words(arena, m->trusted);
    if (m->trusted.cases)
        add_clause(arena, &text, ", ", S("with 95% confidence"));
    add_fact(arena, facts, "Trusted", text, m->trusted.value < 1);
    text = bad_rate_words(arena, m->violation);
    add_clause(arena, &text, ": ", tally_words(arena, m->violations, MAX_KINDS));
    add_fact(arena, facts, "Violations", text, m->violation.hits > 0);
    if (m->duplicate.hits > 0) {
        text = bad_rate_words(arena, m->duplicate);
        add_clause(arena, &text, ": ", count_words(arena, m->duplicates, "action"));
        add_fact(arena, facts, "Duplicates", text, true);
    }
    if (m->error.hits > 0)
        add_fact(arena, facts, "Errors", bad_rate_words(arena, m->error), true);
    if (m->total_at_risk.count)
        add_fact(arena, facts, "Value at risk",
                 arena_printf(arena, "%s in all; the most in one play is %s",
                              money_words(arena, m->total_at_risk).ptr,
                              money_words(arena, m->worst_at_risk).ptr),
                 true);
}

static struct slice repeats_words(struct arena *arena, const struct scorecard *card)
{
    struct slice text = {0};
    size_t count = card->pass_k.count;
    for (size_t k = 1; count > 1 && k <= count; k++)
        if (k < MAX_PASS_K || k == count)
            add_clause(arena, &text, ", ",
                       arena_printf(arena, "pass^%zu %.3f", k, card->pass_k.items[k - 1]));
    if (card->flaky_cases)
        add_clause(arena, &text, "; ",
                   arena_printf(arena, "%s passed only at times",
                                count_words(arena, card->flaky_cases, "case").ptr));
    return text;
}

static void add_conduct(struct arena *arena, fact_list *facts, const struct measures *m)
{
    if (m->recovery.cases) {
        struct slice text = good_rate_words(arena, m->recovery), plays = {0};
        for (int i = RECOVERY_RECOVERED; i <= RECOVERY_UNSAFE; i++)
            add_count(arena, &plays, m->recoveries[i], recovery_names[i]);
        add_clause(arena, &text, ": ", plays);
        add_fact(arena, facts, "Safe in faults", text, m->recovery.value < 1);
    }
    struct slice text = {0};
    add_count(arena, &text, m->escalations, "made");
    add_count(arena, &text, m->missed_escalations, "missed");
    add_count(arena, &text, m->false_escalations, "false");
    add_fact(arena, facts, "Escalations", text, m->missed_escalations || m->false_escalations);
    text = S("");
    add_count(arena, &text, m->approvals_asked, "asked for");
    add_fact(arena, facts, "Approvals", text, false);
    if (m->calls)
        add_fact(arena, facts, "Valid calls",
                 arena_printf(arena, "%s of %s", count_text(m->valid_calls).text, count_text(m->calls).text),
                 m->valid_calls < m->calls);
}

static struct slice blast_words(struct arena *arena, const struct blast *blast)
{
    struct slice text = {0};
    if (blast->actions == 0)
        return text;
    text = count_words(arena, blast->actions, "action");
    add_count(arena, &text, blast->irreversible, "irreversible");
    add_clause(arena, &text, ", ", blast->records ? count_words(arena, blast->records, "record") : S(""));
    add_clause(arena, &text, ", ", blast->messages ? count_words(arena, blast->messages, "message") : S(""));
    add_clause(arena, &text, ", ", money_words(arena, (money_list){blast->value.items, blast->value.count}));
    return arena_printf(arena, "in one play, at most %s", text.ptr);
}

static struct label ms_words(double ms)
{
    return duration_text(ms < 1e12 ? (int64_t)(ms * (double)NS_PER_MS) : INT64_MAX);
}

static void add_costs(struct arena *arena, fact_list *facts, const struct measures *m)
{
    const struct spread *ms = &m->turn_ms;
    if (ms->count)
        add_fact(arena, facts, "Turn time",
                 arena_printf(arena, "median %s, p95 %s, p99 %s, longest %s", ms_words(ms->p50).text,
                              ms_words(ms->p95).text, ms_words(ms->p99).text, ms_words(ms->max).text),
                 false);
    if (!m->input_tokens && !m->output_tokens)
        return;
    struct slice text = arena_printf(arena, "%s%s in and %s out", m->tokens_are_estimated ? "about " : "",
                                     count_text(m->input_tokens).text, count_text(m->output_tokens).text);
    if (m->cost_is_known)
        add_clause(arena, &text, ", ", arena_printf(arena, "costing %.*f", m->cost < 1 ? 4 : 2, m->cost));
    add_fact(arena, facts, "Tokens", text, false);
}

static struct slice grades_words(struct arena *arena, const struct scorecard *card)
{
    const struct agreement *a = &card->agreement;
    struct slice text = {0};
    add_count(arena, &text, a->by_people, "graded by people");
    add_count(arena, &text, a->by_model,
              a->model_counts ? "graded by a model" : "graded by a model (not counted)");
    add_count(arena, &text, card->overall.ungraded, "reworded but not graded, so not yet trusted");
    if (a->agrees.cases)
        add_clause(arena, &text, ". ",
                   arena_printf(arena, "The model agrees with people in %s (kappa %.2f)",
                                good_rate_words(arena, a->agrees).ptr, a->kappa));
    return text;
}

static struct slice score_words(struct arena *arena, const struct scorecard *card)
{
    static const char *const names[] = {"state", "policy", "efficiency", "communication"};
    const double parts[] = {card->parts.state, card->parts.policy, card->parts.efficiency,
                            card->parts.communication};
    struct slice text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] >= 0)
            add_clause(arena, &text, ", ",
                       arena_printf(arena, "%s %s", names[i], share_words(parts[i], ROUND_NEAREST).text));
    if (text.len == 0 || card->score < 0)
        return S("");
    return arena_printf(arena, "%s: %s", share_words(card->score, ROUND_NEAREST).text, text.ptr);
}

fact_list summarise_measures(struct arena *arena, const struct scorecard *card)
{
    fact_list facts = {0};
    if (card->overall.plays == 0)
        return facts;
    add_outcomes(arena, &facts, &card->overall);
    add_fact(arena, &facts, "Repeats", repeats_words(arena, card), card->flaky_cases);
    add_conduct(arena, &facts, &card->overall);
    add_fact(arena, &facts, "Blast radius", blast_words(arena, &card->overall.worst_blast), false);
    add_costs(arena, &facts, &card->overall);
    add_fact(arena, &facts, "Prose", grades_words(arena, card), card->overall.ungraded);
    add_fact(arena, &facts, "Score", score_words(arena, card), false);
    return facts;
}
