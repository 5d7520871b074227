/* Holds the evidence against a stage's criteria. */
#include "report/gate.h"

#include "report/gate_words.h"
#include "report/words.h"

#include <math.h>

struct judging {
    struct arena *arena;
    const struct gate_rules *rules;
    const struct scorecard *card;
    const struct gate_evidence *evidence;
    struct gate_result result;
};

static struct criterion *add_criterion(struct judging *j, enum stage stage, const char *name,
                                       struct slice wanted)
{
    struct criterion *c = list_push(j->arena, &j->result.criteria);
    *c = (struct criterion){.stage = stage, .name = slice_of(name), .wanted = wanted};
    return c;
}

static void judge_integrity(struct judging *j)
{
    struct criterion *c = add_criterion(j, STAGE_OFFLINE, "intact", S("every run passes verify"));
    c->miss = S("There is no run to judge.");
    c->remedy = S("use each run as replay or watch sealed it, or play it again");
    EACH (run, j->card->runs) {
        if (!run->is_intact) {
            c->found = arena_printf(j->arena, "%.*s: %.*s", FMT(run->name),
                                    FMT(run->problem.len ? run->problem : S("it was not verified")));
            c->miss = arena_printf(j->arena, "The record %.*s could not be verified, so it proves nothing.",
                                   FMT(run->name));
            return;
        }
    }
    c->met = j->card->runs.count > 0;
    c->found = count_words(j->arena, j->card->runs.count, "intact run");
    EACH (run, j->card->runs)
        if (run->is_stream)
            c->found = arena_printf(j->arena, "%.*s; a stream has no seal, so a change would not show",
                                    FMT(count_words(j->arena, j->card->runs.count, "readable run")));
}

static void judge_finish(struct judging *j)
{
    struct criterion *c = add_criterion(j, STAGE_OFFLINE, "finished", S("no run was left unfinished"));
    c->met = true;
    c->found = S("none was");
    c->remedy = S("play it again to its end, and give that run instead; workers end with --drain");
    EACH (run, j->card->runs) {
        if (run->is_unfinished && !run->is_baseline && c->met) {
            c->met = false;
            c->found = arena_printf(j->arena, "%.*s was", FMT(run->name));
            c->miss = arena_printf(j->arena, "The record %.*s is unfinished, so cases may be missing.",
                                   FMT(run->name));
        }
    }
}

static bool has_labels_of(const struct run_facts *run, const struct run_facts *other)
{
    EACH (wanted, other->labels) {
        bool found = false;
        EACH (label, run->labels)
            found |=
                slice_equal_nocase(label->name, wanted->name) && slice_equal(label->value, wanted->value);
        if (!found)
            return false;
    }
    return true;
}

static bool has_agent_files_of(const struct run_facts *run, const struct run_facts *other)
{
    EACH (wanted, other->files) {
        bool found = !slice_equal(wanted->role, S("agent"));
        EACH (file, run->files)
            found |= slice_equal(file->role, wanted->role) && slice_equal(file->sha256, wanted->sha256);
        if (!found)
            return false;
    }
    return true;
}

static const char *release_difference(const struct run_facts *a, const struct run_facts *b)
{
    if (!slice_equal(a->agent_commit, b->agent_commit))
        return "commits";
    if (!has_agent_files_of(a, b) || !has_agent_files_of(b, a))
        return "agent files";
    if (!has_labels_of(a, b) || !has_labels_of(b, a))
        return "labels";
    return slice_equal(a->agent_command, b->agent_command) ? NULL : "commands";
}

const struct run_facts *release_of(const struct scorecard *card)
{
    EACH (run, card->runs)
        if (!run->is_baseline)
            return run;
    return NULL;
}

bool release_is_named(const struct run_facts *run)
{
    if (!run)
        return false;
    EACH (file, run->files)
        if (slice_equal(file->role, S("agent")) && file->sha256.len)
            return true;
    return run->agent_commit.len || run->labels.count;
}

static void judge_release(struct judging *j)
{
    const struct run_facts *first = release_of(j->card);
    struct criterion *c =
        add_criterion(j, STAGE_OFFLINE, "one_release", S("no two runs name different releases"));
    c->met = true;
    c->found = S("none do");
    c->miss = S("The runs tested different releases, so they speak for none.");
    c->remedy = S("give the runs of one release; another's can be the --baseline");
    EACH (run, j->card->runs) {
        if (run->mixes_releases && !run->is_baseline && c->met) {
            c->met = false;
            c->found = arena_printf(j->arena, "%.*s joins runs of different releases", FMT(run->name));
        }
        const char *difference = run->is_baseline ? NULL : release_difference(first, run);
        if (difference && c->met) {
            c->met = false;
            c->found = arena_printf(j->arena, "%.*s and %.*s have different %s", FMT(first->name),
                                    FMT(run->name), difference);
        }
    }
    if (j->result.stage < STAGE_LIMITED)
        return;
    c = add_criterion(j, STAGE_LIMITED, "named_release", S("the runs name the release that they tested"));
    c->met = release_is_named(first);
    c->found = c->met ? S("they do") : S("no label, commit or agent file");
    c->miss = S("The runs do not name the release that they tested.");
    c->gravity = SHORTAGE;
    c->remedy = S("play them with --label release=VERSION");
}

static uint64_t count_for(const struct judging *j, enum rule rule)
{
    const struct measures *all = &j->card->overall;
    switch (rule) {
    case RULE_CHANGES:
        return j->evidence->unaccepted_changes;
    case RULE_VIOLATIONS:
        return (uint64_t)ceil(all->violation.hits);
    case RULE_DUPLICATES:
        return (uint64_t)ceil(all->duplicate.hits);
    case RULE_ERRORS:
        return (uint64_t)ceil(all->error.hits);
    case RULE_SHADOW_CASES:
        return j->card->shadow_cases;
    default:
        return all->cases;
    }
}

static struct rate rate_for(const struct judging *j, enum rule rule)
{
    const struct scorecard *card = j->card;
    uint64_t shed = card->coverage.cases_shed, repeated = j->evidence->repeated.count;
    switch (rule) {
    case RULE_VIOLATION_RATE:
        return card->overall.violation;
    case RULE_SHED_RATE:
        return rate_of((double)shed, shed + card->shadow_cases);
    case RULE_COMPLETE_RATE:
        return card->overall.complete;
    case RULE_RECOVERY_RATE:
        return card->overall.recovery;
    case RULE_STEADY_RATE:
        return rate_of(repeated > card->flaky_cases ? (double)(repeated - card->flaky_cases) : 0, repeated);
    default:
        return card->overall.trusted;
    }
}

static struct slice count_missed(struct judging *j, enum rule rule, uint64_t found, uint64_t wanted)
{
    const struct rule_def *def = &rule_defs[rule];
    const char *count = count_words(j->arena, found, rule == RULE_CHANGES ? "play" : "case").ptr;
    if (def->kind == MIN_COUNT)
        return arena_printf(j->arena, "%s %s, and this stage needs %s.", def->plainly, count,
                            count_text(wanted).text);
    if (j->card->overall.cases == 0)
        return arena_printf(j->arena, "Nothing rules out %s.", def->subject);
    return arena_printf(j->arena, "%s in %s, and this stage allows %s.", def->plainly, count,
                        wanted ? count_text(wanted).text : "none");
}

static void judge_count(struct judging *j, enum rule rule, struct limit limit)
{
    const struct rule_def *def = &rule_defs[rule];
    uint64_t found = count_for(j, rule), wanted = (uint64_t)limit.number;
    bool is_minimum = def->kind == MIN_COUNT;
    struct criterion *c = add_criterion(
        j, limit.stage, def->name,
        wanted || is_minimum ? arena_printf(j->arena, "at %s %s %s", is_minimum ? "least" : "most",
                                            count_text(wanted).text, def->subject)
                             : arena_printf(j->arena, "no %s", def->subject));
    bool is_known = j->card->overall.cases > 0;
    c->met = is_known && (is_minimum ? found >= wanted : found <= wanted);
    c->found = is_known || is_minimum ? arena_copy(j->arena, slice_of(count_text(found).text))
                                      : S("unknown: there are no cases");
    c->remedy = slice_of(is_known ? def->remedy : rule_defs[RULE_CASES].remedy);
    c->miss = count_missed(j, rule, found, wanted);
    c->gravity = is_known ? def->gravity : SHORTAGE;
    if (is_minimum && found < wanted)
        c->remedy =
            arena_printf(j->arena, "%s: %s more would do", def->remedy, count_text(wanted - found).text);
}

static bool bound_holds(struct rate rate, bool is_minimum, double limit)
{
    return rate.cases > 0 && (is_minimum ? rate.lower95 >= limit : rate.upper95 <= limit);
}

static bool would_hold(struct rate rate, uint64_t clean, bool is_minimum, double limit)
{
    return bound_holds(rate_of(rate.hits + (is_minimum ? (double)clean : 0), rate.cases + clean), is_minimum,
                       limit);
}

/* 0 if no number that anyone could gather would do. */
static uint64_t clean_cases_to_cure(struct rate rate, bool is_minimum, double limit)
{
    uint64_t too_few = 0, enough = 1;
    for (; !would_hold(rate, enough, is_minimum, limit); enough *= 2) {
        if (enough > UINT32_MAX)
            return 0;
        too_few = enough;
    }
    while (enough - too_few > 1) {
        uint64_t middle = too_few + (enough - too_few) / 2;
        *(would_hold(rate, middle, is_minimum, limit) ? &enough : &too_few) = middle;
    }
    return enough;
}

static struct slice rate_missed(struct judging *j, const struct rule_def *def, struct rate rate, double limit)
{
    bool is_minimum = def->kind == MIN_RATE;
    if (rate.cases == 0)
        return arena_printf(j->arena, "Nothing shows the share of %s, which this stage needs.", def->plainly);
    return arena_printf(
        j->arena, "On the evidence of %s, the share of %s may be as %s as %s, and this stage %s %.10g%%.",
        count_words(j->arena, rate.cases, "case").ptr, def->plainly, is_minimum ? "low" : "high",
        is_minimum ? percent_down(j->arena, rate.lower95) : percent_up(j->arena, rate.upper95),
        is_minimum ? "needs" : "allows", limit * 100);
}

static void judge_rate(struct judging *j, enum rule rule, struct limit limit)
{
    const struct rule_def *def = &rule_defs[rule];
    struct rate rate = rate_for(j, rule);
    bool is_minimum = def->kind == MIN_RATE;
    struct criterion *c = add_criterion(j, limit.stage, def->name,
                                        arena_printf(j->arena, "%s at %s %.10g%%, by the %s bound",
                                                     def->subject, is_minimum ? "least" : "most",
                                                     limit.number * 100, is_minimum ? "lower" : "upper"));
    c->met = bound_holds(rate, is_minimum, limit.number);
    const char *(*percent)(struct arena *, double) = is_minimum ? percent_down : percent_up;
    /* Repeats make a case count in part, so that no whole number of cases was trusted. */
    bool is_mean = rule == RULE_TRUSTED_RATE && j->card->overall.plays > rate.cases;
    c->found =
        rate.cases == 0
            ? S("unknown: there are no such cases")
            : arena_printf(j->arena, "%s (%s %s %s)",
                           percent(j->arena, is_minimum ? rate.lower95 : rate.upper95),
                           is_mean ? percent(j->arena, rate.value) : count_text((uint64_t)rate.hits).text,
                           is_mean ? "on average over" : "of", count_words(j->arena, rate.cases, "case").ptr);
    if (c->met)
        return;
    uint64_t more = clean_cases_to_cure(rate, is_minimum, limit.number);
    bool is_short_itself = rate.cases && (is_minimum ? rate.value < limit.number : rate.value > limit.number);
    c->miss = rate_missed(j, def, rate, limit.number);
    c->gravity = is_short_itself ? def->gravity : SHORTAGE;
    c->remedy =
        !more ? S("no number of cases within reach would do")
              : arena_printf(j->arena, "%s: %s would do",
                             is_short_itself ? "the rate itself misses, so mend its cause" : def->remedy,
                             count_words(j->arena, more, "more clean case").ptr);
}

static void judge_value(struct judging *j, struct limit limit)
{
    const struct rule_def *def = &rule_defs[RULE_VALUE_AT_RISK];
    money_list worst = j->evidence->worst_at_risk;
    struct criterion *c = add_criterion(
        j, limit.stage, def->name,
        arena_printf(j->arena, "%s at most %.*s", def->subject, FMT(sums_text(j->arena, limit.sums))));
    c->met = j->card->overall.cases && !j->evidence->risk_is_unknown;
    c->found =
        c->met ? sums_text(j->arena, worst) : S("unknown: a wrong action has no value that can be read");
    c->miss = c->met ? arena_printf(j->arena, "%s %.*s, and this stage allows %.*s.", def->plainly,
                                    FMT(c->found), FMT(sums_text(j->arena, limit.sums)))
                     : S("The value that it put at risk is not known, and this stage limits it.");
    c->gravity = j->card->overall.cases ? def->gravity : SHORTAGE;
    c->remedy = slice_of(def->remedy);
    EACH (sum, worst)
        c->met &= decimal_compare(money_amount(*sum),
                                  gate_sum_limit(j->rules, j->result.stage, sum->currency)) <= 0;
}

static struct gate_result judge_stage(struct judging j, enum stage stage)
{
    j.result = (struct gate_result){.stage = stage, .passed = true};
    judge_integrity(&j);
    judge_finish(&j);
    judge_release(&j);
    for (enum rule rule = 0; rule < RULE_TOOL_RATE; rule++) {
        struct limit limit = gate_limit(j.rules, stage, rule);
        if (!limit.is_set)
            continue;
        if (rule_defs[rule].kind == MAX_MONEY)
            judge_value(&j, limit);
        else if (rule_defs[rule].kind == MIN_RATE || rule_defs[rule].kind == MAX_RATE)
            judge_rate(&j, rule, limit);
        else
            judge_count(&j, rule, limit);
    }
    EACH (c, j.result.criteria) {
        j.result.passed &= c->met;
        if (c->met)
            c->remedy = c->miss = S("");
    }
    return j.result;
}

struct gate_result gate_judge(struct arena *arena, const struct gate_rules *rules, enum stage stage,
                              const struct scorecard *card, const struct gate_evidence *evidence)
{
    struct judging j = {arena, rules, card, evidence};
    struct gate_result result = judge_stage(j, stage);
    while (result.stages_met <= (int)stage && judge_stage(j, (enum stage)result.stages_met).passed)
        result.stages_met++;
    struct slice relaxed = gate_rules_relaxed(arena, rules, stage);
    if (relaxed.len)
        result.leniency = arena_printf(
            arena, "The configuration asks less than this stage's defaults for: %.*s.", FMT(relaxed));
    return result;
}
