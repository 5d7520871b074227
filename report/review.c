#include "report/review.h"

#include "core/base/map.h"
#include "core/base/utf8.h"

enum { MAX_ID_SHOWN = 64 };

enum fate { UNMATCHED, STALE, MATCHED };

/* A mark or a grade, in the chain of those for one id: the latest first. */
struct entry {
    const struct review_mark *mark;
    const struct review_grade *grade;
    const char *path;
    enum fate fate;
    struct entry *earlier;
};

/* Of the prose that both graded, by [whether people passed it][whether the model did]. Each case weighs 1. */
struct confusion {
    uint64_t cases;
    double weight[2][2];
};

struct review {
    LIST(struct entry *) entries; /* in the order of the files */
    struct map changes, cases, grades;
    struct agreement agreement; /* of the model and rubric that graded last */
    struct confusion confusion;
    uint64_t by_other_models, by_other_rubrics; /* grades; the second are people's */
};

static void add_entry(struct review *review, struct arena *arena, struct map *map, struct slice id,
                      struct entry entry)
{
    struct entry *added = arena_new(arena, struct entry);
    *added = entry;
    added->earlier = map_get(map, id);
    map_put(map, id, added);
    *list_push(arena, &review->entries) = added;
}

static void add_file(struct review *review, struct arena *arena, const struct review_file *file)
{
    EACH (m, file->marks)
        add_entry(review, arena, m->change.len ? &review->changes : &review->cases,
                  m->change.len ? m->change : m->case_id, (struct entry){.mark = m, .path = file->path});
    EACH (g, file->grades) {
        add_entry(review, arena, &review->grades, g->case_id, (struct entry){.grade = g, .path = file->path});
        if (g->model.len) {
            review->agreement.model = g->model;
            review->agreement.rubric = g->rubric;
        }
    }
}

/* An empty digest stands for any. */
static bool digests_fit(struct slice a, struct slice b)
{
    return !a.len || !b.len || slice_equal_nocase(a, b);
}

static bool is_by_the_model(const struct review *review, const struct review_grade *g)
{
    return g->model.len && slice_equal(g->model, review->agreement.model) &&
           slice_equal_nocase(g->rubric, review->agreement.rubric);
}

static const struct review_grade *find_grade(const struct review *review, const struct entry *chain,
                                             enum grading by, struct slice prose)
{
    for (const struct entry *e = chain; e; e = e->earlier)
        if ((by == GRADED_BY_MODEL ? is_by_the_model(review, e->grade) : !e->grade->model.len) &&
            digests_fit(e->grade->prose, prose))
            return e->grade;
    return NULL;
}

static void compare_graders(struct review *review, const struct entry *chain)
{
    AUTO_MAP struct map seen = {0};
    bool by_person = false;
    unsigned counts[2][2] = {0}, pairs = 0;
    for (const struct entry *e = chain; e; e = e->earlier) {
        const struct review_grade *g = e->grade;
        bool is_the_models = is_by_the_model(review, g);
        by_person = by_person || !g->model.len;
        review->by_other_models += g->model.len && !is_the_models;
        if (!is_the_models || map_get(&seen, g->prose))
            continue;
        map_put(&seen, g->prose, review);
        const struct review_grade *human = find_grade(review, chain, GRADED_BY_PERSON, g->prose);
        if (human && !digests_fit(human->rubric, g->rubric)) {
            review->by_other_rubrics++;
        } else if (human) {
            counts[human->grade >= PASSING_GRADE][g->grade >= PASSING_GRADE]++;
            pairs++;
        }
    }
    review->agreement.by_people += by_person;
    review->agreement.by_model += seen.count > 0;
    review->confusion.cases += pairs > 0;
    for (size_t person = 0; pairs && person < 2; person++)
        for (size_t model = 0; model < 2; model++)
            review->confusion.weight[person][model] += (double)counts[person][model] / pairs;
}

/* Where nearly all prose is good, a model that passes everything agrees nearly always, and is of no use. */
static bool is_lenient(const struct confusion *c)
{
    return c->weight[false][true] > c->weight[false][false];
}

static void measure_agreement(struct review *review)
{
    for (size_t cursor = 0;;) {
        const struct map_entry *graded = map_next(&review->grades, &cursor);
        if (!graded)
            break;
        compare_graders(review, graded->value);
    }
    const struct confusion *c = &review->confusion;
    struct agreement *a = &review->agreement;
    a->agrees = rate_of(c->weight[true][true] + c->weight[false][false], c->cases);
    if (!c->cases)
        return;
    double people = (c->weight[true][true] + c->weight[true][false]) / (double)c->cases;
    double model = (c->weight[true][true] + c->weight[false][true]) / (double)c->cases;
    double chance = people * model + (1 - people) * (1 - model);
    a->kappa = chance < 1 - 1e-9 ? (a->agrees.value - chance) / (1 - chance) : 0;
    a->model_counts =
        c->cases >= MIN_CASES_GRADED_BY_BOTH && a->agrees.lower95 >= MIN_AGREEMENT && !is_lenient(c);
}

struct review *review_load(struct arena *arena, const char *const *paths, size_t count, struct error *err)
{
    struct review *review = arena_new(arena, struct review);
    for (size_t i = 0; i < count; i++) {
        struct review_file file = {0};
        if (!review_file_read(arena, paths[i], &file, err)) {
            review_free(review);
            return NULL;
        }
        add_file(review, arena, &file);
    }
    measure_agreement(review);
    return review;
}

void review_free(struct review *review)
{
    if (!review)
        return;
    map_free(&review->changes);
    map_free(&review->cases);
    map_free(&review->grades);
}

static void note_fate(struct entry *e, bool fits)
{
    e->fate = fits || e->fate == MATCHED ? MATCHED : STALE;
}

/* Approval does not stretch to a cause that nobody saw; disapproval lasts while any of its causes does. */
static bool mark_fits(const struct review_mark *m, cause_list causes)
{
    if (!m->is_bound || (!m->causes.count && !causes.count))
        return true;
    size_t seen = 0;
    EACH (cause, causes) {
        bool is_listed = false;
        EACH (id, m->causes)
            is_listed = is_listed || slice_equal_nocase(*id, cause->id);
        seen += is_listed;
    }
    return seen > 0 && (m->mark == MARK_WORSE || seen == causes.count);
}

static const struct review_mark *latest_mark(struct entry *chain, cause_list causes, bool only_bound)
{
    const struct review_mark *latest = NULL;
    for (struct entry *e = chain; e; e = e->earlier) {
        bool fits = mark_fits(e->mark, causes);
        if (only_bound && !(fits && e->mark->is_bound))
            continue;
        note_fate(e, fits);
        if (fits && !latest)
            latest = e->mark;
    }
    return latest;
}

/* The least favourable, but none while any cause is unmarked and none is worse. */
static const struct review_mark *mark_of_causes(struct review *review, cause_list causes)
{
    const struct review_mark *worst = NULL;
    bool all_are_marked = true;
    EACH (cause, causes) {
        const struct review_mark *m = latest_mark(map_get(&review->changes, cause->id), causes, false);
        all_are_marked = all_are_marked && m;
        if (m && (!worst || m->mark > worst->mark))
            worst = m;
    }
    return worst && (all_are_marked || worst->mark == MARK_WORSE) ? worst : NULL;
}

static void apply_grade(struct review *review, struct assessment *a, bool is_baseline)
{
    struct entry *chain = map_get(&review->grades, a->c->id);
    if (!chain)
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct slice prose = review_prose_digest(&scratch, a->c);
    for (struct entry *e = chain; e; e = e->earlier)
        if (!is_baseline || slice_equal_nocase(e->grade->prose, prose))
            note_fate(e, digests_fit(e->grade->prose, prose));
    const struct review_grade *g = find_grade(review, chain, GRADED_BY_PERSON, prose);
    if (!g && review->agreement.model_counts)
        g = find_grade(review, chain, GRADED_BY_MODEL, prose);
    if (!g || (is_baseline && !g->prose.len))
        return;
    a->grading = g->model.len ? GRADED_BY_MODEL : GRADED_BY_PERSON;
    a->grade = g->grade;
    a->grade_passes = g->grade >= PASSING_GRADE;
}

static void apply(struct review *review, struct assessment *a, bool is_baseline)
{
    if (!review)
        return;
    const struct review_mark *of_causes = mark_of_causes(review, a->causes);
    if (of_causes && a->has_more && of_causes->mark != MARK_WORSE)
        of_causes = NULL;
    const struct review_mark *own = latest_mark(map_get(&review->cases, a->c->id), a->causes, is_baseline);
    const struct review_mark *m = own ? own : of_causes;
    if (m) {
        a->mark = m->mark;
        a->mark_reason = m->reason;
    }
    apply_grade(review, a, is_baseline);
}

void review_apply(struct review *review, struct assessment *a)
{
    apply(review, a, false);
}

void review_apply_to_baseline(struct review *review, struct assessment *a)
{
    apply(review, a, true);
}

enum mark review_of_cause(const struct review *review, struct slice cause_id, struct slice *reason)
{
    const struct entry *latest = review ? map_get(&review->changes, cause_id) : NULL;
    if (latest && reason)
        *reason = latest->mark->reason;
    return latest ? latest->mark->mark : MARK_NONE;
}

struct agreement review_agreement(const struct review *review)
{
    return review ? review->agreement : (struct agreement){.agrees = rate_of(0, 0)};
}

static void tell_of_fate(const struct review *review, enum fate fate, const char *what, struct arena *arena,
                         slice_list *caveats)
{
    const struct entry *first = NULL;
    size_t count = 0;
    EACH (e, review->entries)
        if ((*e)->fate == fate && count++ == 0)
            first = *e;
    if (!first)
        return;
    const struct review_mark *m = first->mark;
    struct slice id = !m ? first->grade->case_id : m->change.len ? m->change : m->case_id;
    *list_push(arena, caveats) =
        arena_printf(arena, "%zu %s %s, and had no effect (%s%s %.*s, %s:%zu).", count,
                     count == 1 ? "review entry" : "review entries", what, count == 1 ? "" : "the first is ",
                     m && m->change.len ? "change" : "case", FMT(utf8_head(id, MAX_ID_SHOWN)), first->path,
                     m ? m->line : first->grade->line);
}

static struct slice doubt_of_model(const struct review *review, struct arena *arena)
{
    const struct agreement *a = &review->agreement;
    const struct confusion *c = &review->confusion;
    if (a->model_counts)
        return c->weight[false][false] > 0
                   ? S("")
                   : S("People failed none of the cases that the model also graded, so "
                       "nothing shows that it can tell bad prose.");
    struct slice why = S("it passed most of the prose that people failed");
    if (c->cases < MIN_CASES_GRADED_BY_BOTH)
        why = arena_printf(arena, "people graded %zu of the same cases, and it takes %d", (size_t)c->cases,
                           MIN_CASES_GRADED_BY_BOTH);
    else if (a->agrees.lower95 < MIN_AGREEMENT)
        why = arena_printf(arena, "its agreement with people may be as low as %d%%, and it takes %.0f%%",
                           (int)(a->agrees.lower95 * 100), MIN_AGREEMENT * 100);
    return arena_printf(arena, "The grades by %.*s are not counted: %.*s.", FMT(a->model), FMT(why));
}

void review_caveats(const struct review *review, struct arena *arena, slice_list *caveats)
{
    if (!review)
        return;
    tell_of_fate(review, UNMATCHED, "matched no case or change here", arena, caveats);
    tell_of_fate(review, STALE, "went stale when the behaviour changed", arena, caveats);
    struct slice doubt = review->agreement.by_model ? doubt_of_model(review, arena) : S("");
    if (doubt.len)
        *list_push(arena, caveats) = doubt;
    if (review->by_other_models)
        *list_push(arena, caveats) =
            arena_printf(arena, "Grades by an earlier model or rubric are not counted: there are %zu.",
                         (size_t)review->by_other_models);
    if (review->by_other_rubrics)
        *list_push(arena, caveats) = arena_printf(
            arena,
            "People's grades under another rubric say nothing of the model's agreement: there are %zu.",
            (size_t)review->by_other_rubrics);
}
