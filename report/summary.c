#include "report/summary.h"

enum { MAX_NAMES = 6, MAX_CASE_IDS = 3 };

void add_clause(struct arena *arena, struct slice *text, const char *joint, struct slice more)
{
    if (more.len == 0)
        return;
    AUTO_BUFFER struct buffer joined = {0};
    buffer_add(&joined, *text);
    buffer_add(&joined, slice_of(text->len ? joint : ""));
    buffer_add(&joined, more);
    *text = arena_copy(arena, buffer_slice(&joined));
}

static struct slice scope_words(struct arena *arena, const struct scorecard *card)
{
    const struct measures *m = &card->overall;
    struct slice text = count_words(arena, m->cases, "case");
    if (m->plays != m->cases)
        text = arena_printf(arena, "%s of %s", count_words(arena, m->plays, "play").ptr, text.ptr);
    if (card->since_ns)
        text = arena_printf(arena, "%s since %s", text.ptr, time_words(card->since_ns).text);
    slice_list outcomes = {0};
    for (int i = 0; i < OUTCOME_COUNT; i++)
        if (m->outcomes[i])
            *list_push(arena, &outcomes) =
                arena_printf(arena, "%s %s", count_text(m->outcomes[i]).text, outcome_names[i]);
    add_clause(arena, &text, ": ", list_words(arena, outcomes, OUTCOME_COUNT));
    return text;
}

static struct slice more_words(struct arena *arena, size_t count, size_t most)
{
    if (count <= most)
        return S("");
    return arena_printf(arena, "and %s more, which the HTML and JSON reports list",
                        count_text(count - most).text);
}

static struct change_summary summarise_change(struct arena *arena, const struct scorecard *card,
                                              const struct change *change, bool is_shared)
{
    const struct cause *cause = &change->cause;
    bool is_accepted = change->mark == MARK_BETTER || change->mark == MARK_ACCEPTABLE;
    struct change_summary s = {
        cause->title, cause->id, cause->example, .size = count_words(arena, change->cases, "case"),
        .is_worrying = change->mark == MARK_WORSE || (change->failed_plays && !is_accepted)};
    if (change->plays != change->cases)
        s.size = arena_printf(arena, "%s in %s", s.size.ptr, count_words(arena, change->plays, "play").ptr);
    if (cause->at_risk.count)
        s.size = arena_printf(arena, "%s, %s at risk", s.size.ptr, money_words(arena, cause->at_risk).ptr);
    const struct run_facts *run = &card->runs.items[change->example_run];
    struct slice file = slice_equal(run->path, S("-")) ? S("RUN") : is_shared ? run->name : run->path;
    if (change->examples.count)
        s.command = show_command_words(arena, file, change->examples.items[0]);
    if (change->baseline_cases)
        s.note = arena_printf(arena, "the baseline does the same in %s",
                              count_words(arena, change->baseline_cases, "case").ptr);
    if (change->mark != MARK_NONE) {
        add_clause(arena, &s.note, "; ", arena_printf(arena, "marked %s", mark_names[change->mark]));
        add_clause(arena, &s.note, ": ", change->mark_reason);
    }
    return s;
}

static struct slice examples_words(struct arena *arena, uint64_t count, slice_list ids)
{
    struct slice text = count_words(arena, count, "case");
    ids.count = min_size(ids.count, MAX_CASE_IDS);
    add_clause(arena, &text, count > ids.count ? ", such as " : ": ", list_words(arena, ids, MAX_CASE_IDS));
    return text;
}

static struct slice gap_words(struct arena *arena, const struct comparison_of_runs *b)
{
    if (b->fixed == b->broken)
        return S("none");
    return arena_printf(arena, "%s, %s (p %s %.3f)", b->fixed > b->broken ? "better" : "worse",
                        b->is_beyond_chance ? "by more than chance explains" : "but chance could explain it",
                        b->p_value < 0.001 ? "below" : "=", b->p_value < 0.001 ? 0.001 : b->p_value);
}

static fact_list summarise_baseline(struct arena *arena, const struct comparison_of_runs *b)
{
    fact_list facts = {0};
    if (!b)
        return facts;
    struct slice text = arena_printf(arena, "%s that both played", count_words(arena, b->shared, "case").ptr);
    if (b->only_candidate || b->only_baseline)
        text = arena_printf(arena, "%s; not %s of the candidate's and %s of the baseline's", text.ptr,
                            count_text(b->only_candidate).text, count_text(b->only_baseline).text);
    add_fact(arena, &facts, "Compared", text, b->shared == 0);
    if (b->shared == 0)
        return facts;
    add_fact(arena, &facts, "Trusted",
             arena_printf(arena, "%s, against the baseline's %s",
                          share_words(b->candidate_trusted.value, ROUND_NEAREST).text,
                          share_words(b->baseline_trusted.value, ROUND_NEAREST).text),
             false);
    if (b->fixed)
        add_fact(arena, &facts, "Fixed", examples_words(arena, b->fixed, b->fixed_examples), false);
    if (b->broken)
        add_fact(arena, &facts, "Broken", examples_words(arena, b->broken, b->broken_examples), true);
    add_fact(arena, &facts, "Gap", gap_words(arena, b), b->is_beyond_chance && b->broken > b->fixed);
    add_fact(arena, &facts, "Noise",
             arena_printf(arena, "the baseline departs from the recording in %s",
                          bad_rate_words(arena, b->baseline_noise).ptr),
             false);
    if (b->baseline_unsteady.cases)
        add_fact(arena, &facts, "Unsteady",
                 arena_printf(arena, "the baseline disagrees with itself in %s",
                              bad_rate_words(arena, b->baseline_unsteady).ptr),
                 false);
    return facts;
}

static struct slice share_cell(struct arena *arena, double share, enum rounding rounding)
{
    return arena_copy(arena, slice_of(share_words(share, rounding).text));
}

static struct table_row row_of(struct arena *arena, const struct measures *m)
{
    return (struct table_row){
        {m->name.len ? m->name : S("(none)"), arena_copy(arena, slice_of(count_text(m->cases).text)),
         share_cell(arena, m->trusted.value, ROUND_NEAREST),
         share_cell(arena, m->trusted.lower95, ROUND_DOWN),
         share_cell(arena, m->violation.value, ROUND_NEAREST),
         share_cell(arena, m->violation.upper95, ROUND_UP), money_words(arena, m->total_at_risk)}};
}

typedef LIST(const struct measures *) group_list;

/* The least trusted first, so that a table which is cut short keeps the rows that matter. */
static int compare_groups(const void *left, const void *right)
{
    const struct measures *a = *(const struct measures *const *)left,
                          *b = *(const struct measures *const *)right;
    double a_misses = (double)a->cases - a->trusted.hits, b_misses = (double)b->cases - b->trusted.hits;
    if (a_misses < b_misses || a_misses > b_misses)
        return a_misses > b_misses ? -1 : 1;
    if (a->cases != b->cases)
        return a->cases > b->cases ? -1 : 1;
    return slice_compare(a->name, b->name);
}

static void add_table(struct arena *arena, struct summary *s, const char *kind, group_list groups,
                      size_t most)
{
    if (groups.count < 2)
        return;
    qsort((void *)groups.items, groups.count, sizeof(*groups.items), compare_groups);
    struct table *table = list_push(arena, &s->tables);
    *table = (struct table){arena_printf(arena, "By %s", kind).ptr, .columns = TABLE_COLUMNS - 1,
                            .left_out = more_words(arena, groups.count, most)};
    *list_push(arena, &table->rows) =
        (struct table_row){{slice_of(kind), S("cases"), S("trusted"), S("at least"), S("violations"),
                            S("at most"), S("at risk")}};
    for (size_t i = 0; i < min_size(groups.count, most); i++) {
        *list_push(arena, &table->rows) = row_of(arena, groups.items[i]);
        if (groups.items[i]->total_at_risk.count)
            table->columns = TABLE_COLUMNS;
    }
}

static void add_tables(struct arena *arena, struct summary *s, const struct scorecard *card, size_t most)
{
    group_list categories = {0}, markets = {0}, tools = {0};
    EACH (category, card->categories)
        *list_push(arena, &categories) = category;
    EACH (market, card->markets)
        *list_push(arena, &markets) = market;
    EACH (tool, card->tools)
        if (tool->measures.cases)
            *list_push(arena, &tools) = &tool->measures;
    add_table(arena, s, "category", categories, most);
    add_table(arena, s, "market", markets, most);
    add_table(arena, s, "tool", tools, most);
}

static fact_list summarise_coverage(struct arena *arena, const struct scorecard *card)
{
    const struct coverage *c = &card->coverage;
    fact_list facts = {0};
    if (card->overall.complete.cases && card->overall.complete.value < 1)
        add_fact(arena, &facts, "Whole traces", good_rate_words(arena, card->overall.complete), true);
    add_fact(arena, &facts, "Tools unused", list_words(arena, c->unused_tools, MAX_NAMES), false);
    add_fact(arena, &facts, "Faults met", tally_words(arena, c->faults, MAX_NAMES), false);
    if (c->faults.count)
        add_fact(arena, &facts, "Faults not met", list_words(arena, c->unmet_faults, MAX_NAMES), false);
    add_fact(arena, &facts, "Answered by", tally_words(arena, c->answerers, MAX_NAMES), false);
    add_fact(arena, &facts, "Not observed", list_words(arena, c->unobserved_dependencies, MAX_NAMES), true);
    if (c->cases_shed)
        add_fact(arena, &facts, "Shed", count_words(arena, c->cases_shed, "case"), true);
    add_fact(arena, &facts, "Lost", tally_words(arena, c->losses, MAX_NAMES), true);
    uint64_t outside = card->plays_before_window + card->plays_without_time;
    if (outside)
        add_fact(arena, &facts, "Left out",
                 arena_printf(arena, "%s before the window, or of no known time",
                              count_words(arena, outside, "play").ptr),
                 false);
    return facts;
}

static struct slice digest_words(struct arena *arena, struct slice sha256)
{
    return sha256.len ? arena_printf(arena, "sha256 %.*s", FMT(sha256)) : S("no digest");
}

static void add_run(struct arena *arena, fact_list *facts, const struct run_facts *run)
{
    struct slice text = run->name;
    add_clause(arena, &text, ": ", count_words(arena, run->plays, "play"));
    add_clause(arena, &text, ", ",
               !run->is_intact  ? S("not verified")
               : run->is_stream ? S("readable, but a stream has no seal")
                                : S("intact and sealed"));
    add_clause(arena, &text, ", signed by ", run->signer);
    add_clause(arena, &text, " ",
               run->signer.len && !run->is_signer_trusted ? S("(not checked against a --key)") : S(""));

    add_clause(arena, &text, ", ", run->is_redacted ? S("") : S("not redacted"));
    add_fact(arena, facts, run->is_baseline ? "Baseline" : "Run", text, !run->is_intact);
    add_fact(arena, facts, "", digest_words(arena, run->sha256), false);
    text = run->agent_command;
    add_clause(arena, &text, " at ", run->agent_commit);
    EACH (label, run->labels)
        add_clause(arena, &text, ", ", arena_printf(arena, "%.*s=%.*s", FMT(label->name), FMT(label->value)));
    add_fact(arena, facts, "release", text, false);
    for (size_t i = 0; i < min_size(run->files.count, MAX_NAMES); i++) {
        const struct run_file *file = &run->files.items[i];
        text = file->name;
        add_clause(arena, &text, ", ", digest_words(arena, file->sha256));
        *list_push(arena, facts) = (struct fact){file->role, text};
    }
    add_fact(arena, facts, "", more_words(arena, run->files.count, MAX_NAMES), false);
}

struct summary summarise(struct arena *arena, const struct scorecard *card, size_t most, bool is_shared)
{
    struct summary s = {.scope = scope_words(arena, card),
                        .measures = summarise_measures(arena, card),
                        .baseline = summarise_baseline(arena, card->baseline),
                        .coverage = summarise_coverage(arena, card),
                        .changes_title = count_words(arena, card->changes.count, "change"),
                        .changes_left_out = more_words(arena, card->changes.count, most)};
    for (size_t i = 0; i < min_size(card->changes.count, most); i++)
        *list_push(arena, &s.changes) = summarise_change(arena, card, &card->changes.items[i], is_shared);
    add_tables(arena, &s, card, most);
    for (size_t i = 0; i < min_size(card->runs.count, most); i++)
        add_run(arena, &s.runs, &card->runs.items[i]);
    add_fact(arena, &s.runs, "Runs", more_words(arena, card->runs.count, most), false);
    return s;
}
