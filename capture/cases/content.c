/* Narrows a call's candidates by what was said. Each test keeps those that do best at it. */
#include "capture/cases/trail.h"

enum {
    MAX_CALLS_AHEAD = 4096,
    MAX_STEPS_AHEAD = 64,
    MAX_TURNS_BACK = 8,
};

struct rival {
    struct held_turn *turn;
    struct trail *trail;
    struct fit fit;
    uint64_t knows; /* a bit for each of the call's identifiers */
    unsigned score;
};

struct contest {
    struct cases *cases;
    struct held_call *call;
    struct reading *reading;
    const struct reading *last_step; /* of the model calls that go on from it; NULL until needed */
    struct rival *rivals;            /* those who are out stand behind those who are left */
    size_t count;
    bool evidence; /* something in the call points to those who are left */
};

typedef unsigned test_fn(struct contest *contest, const struct rival *rival);

/* Returns the best score. */
static unsigned keep_best(struct contest *contest)
{
    unsigned best = 0;
    for (size_t i = 0; i < contest->count; i++)
        best = contest->rivals[i].score > best ? contest->rivals[i].score : best;
    size_t kept = 0;
    for (size_t i = 0; i < contest->count; i++) {
        struct rival rival = contest->rivals[i];
        if (rival.score == best) {
            contest->rivals[i] = contest->rivals[kept];
            contest->rivals[kept++] = rival;
        }
    }
    contest->count = kept;
    return best;
}

static bool is_decided(const struct contest *contest)
{
    return contest->count == 1 && contest->evidence;
}

static unsigned apply(struct contest *contest, test_fn *test)
{
    if (is_decided(contest))
        return 0;
    for (size_t i = 0; i < contest->count; i++)
        contest->rivals[i].score = test(contest, &contest->rivals[i]);
    return keep_best(contest);
}

static void weigh_evidence(struct contest *contest, test_fn *test)
{
    contest->evidence |= apply(contest, test) > 0;
}

/* The waiting model call that goes on from `model`. */
static struct reading *sequel_of(const struct contest *contest, struct reading *model)
{
    struct held_call *call = TAILQ_FIRST(&contest->cases->waiting);
    for (size_t i = 0; !model->sequel_sought && call && i < MAX_CALLS_AHEAD;
         i++, call = TAILQ_NEXT(call, link)) {
        struct reading *next = call->reading;
        if (!next || next->is_sequel || (next->before_reply != model->whole && !next->previous_id.len))
            continue;
        if (reading_link(model, next) >=
            (model->errands.count && model->errands.items->id.count ? LINKED_BY_ID : LINKED_BY_BOTH)) {
            model->sequel = call->serial;
            model->sequel_sought = next->is_sequel = true;
        }
    }
    model->sequel_sought = true;
    call = map_get(&contest->cases->waiting_by_serial, slice_at(&model->sequel, sizeof(model->sequel)));
    return call ? call->reading : NULL;
}

static enum link best_link(const struct trail *trail, const struct reading *next)
{
    enum link best = UNLINKED;
    EACH (model, trail->models) {
        enum link link = reading_link(*model, next);
        best = link > best ? link : best;
    }
    return best;
}

static unsigned answers_its_tool_use(struct contest *contest, const struct rival *rival)
{
    EACH (model, rival->trail->models) {
        enum link link = (*model)->errands.count ? reading_link(*model, contest->reading) : UNLINKED;
        if (link >= LINKED_BY_BOTH)
            return link;
    }
    return 0;
}

static unsigned extends_its_history(struct contest *contest, const struct rival *rival)
{
    if (rival->trail->models.count)
        return best_link(rival->trail, contest->reading);
    struct held_turn *previous = conversation_previous_turn(contest->cases, rival->turn);
    return previous ? best_link(trail_of(contest->cases, previous), contest->reading) : UNLINKED;
}

static unsigned has_its_words_and_history(struct contest *contest, const struct rival *rival)
{
    return extends_its_history(contest, rival) >= LINKED_BY_BOTH &&
           phrases_weigh(rival->trail->words, &contest->reading->said);
}

static unsigned has_its_words(struct contest *contest, const struct rival *rival)
{
    unsigned weight = phrases_weigh(rival->trail->words, &contest->reading->said);
    struct held_turn *previous = weight && !contest->reading->before_reply
                                     ? conversation_previous_turn(contest->cases, rival->turn)
                                     : NULL;
    if (!previous)
        return weight;
    /* The history may be written out in one prompt. */
    const struct trail *before = trail_with_answer(contest->cases, previous);
    return weight + phrases_weigh(before->words, &contest->reading->said) +
           phrases_weigh(before->answer_phrases, &contest->reading->said);
}

static unsigned has_its_tool_result(struct contest *contest, const struct rival *rival)
{
    const struct reading *tool = rival->trail->last_tool;
    return tool ? phrases_weigh(tool->answer, &contest->reading->said) : 0;
}

static unsigned leads_to_its_answer(struct contest *contest, const struct rival *rival)
{
    if (!contest->last_step) {
        struct reading *step = contest->reading, *next;
        for (size_t i = 0; i < MAX_STEPS_AHEAD && step->errands.count && (next = sequel_of(contest, step));
             i++)
            step = next;
        contest->last_step = step;
    }
    return phrases_weigh(contest->last_step->answer, &trail_with_answer(contest->cases, rival->turn)->answer);
}

/* A first request has no history, so a turn that has asked its model is less likely to send one. */
static unsigned has_yet_to_ask(struct contest *contest, const struct rival *rival)
{
    EACH (model, rival->trail->models)
        if ((*model)->fingerprint == contest->reading->fingerprint)
            return 0;
    return 1;
}

static unsigned has_its_arguments(struct contest *contest UNUSED, const struct rival *rival)
{
    return rival->fit.arguments;
}

static unsigned has_its_tools_name(struct contest *contest UNUSED, const struct rival *rival)
{
    return rival->fit.arguments || rival->fit.name >= 2 ? rival->fit.name : 0;
}

static unsigned is_yet_to_be_made(struct contest *contest UNUSED, const struct rival *rival)
{
    return rival->fit.fresh && (rival->fit.arguments || rival->fit.name >= 2);
}

static int64_t time_it_goes_on(const struct contest *contest, const struct rival *rival)
{
    const struct reading *next = rival->fit.errand ? sequel_of(contest, rival->fit.model) : NULL;
    return next ? next->request->started_ns : INT64_MAX;
}

static unsigned ends_before_it_goes_on(struct contest *contest, const struct rival *rival)
{
    return reading_was_answered_by(contest->reading, time_it_goes_on(contest, rival));
}

static unsigned is_echoed(struct contest *contest, const struct rival *rival)
{
    const struct reading *next = rival->fit.errand ? sequel_of(contest, rival->fit.model) : NULL;
    if (next)
        return phrases_weigh(contest->reading->answer, &next->said);
    /* Any answer may say "ok". */
    const struct word_set *answer = &trail_with_answer(contest->cases, rival->turn)->answer;
    unsigned weight = 0;
    EACH (phrase, contest->reading->answer)
        weight += phrase->identifies && phrase_find(phrase, answer) ? phrase->weight : 0;
    return weight;
}

static unsigned is_owed(struct contest *contest, const struct rival *rival)
{
    EACH (owed, rival->trail->owed)
        if (*owed == contest->reading->fingerprint)
            return 1;
    return 0;
}

static unsigned is_not_waiting(struct contest *contest, const struct rival *rival)
{
    return contest->cases->works_while_waiting || rival->turn->confused ||
           rival->trail->model_busy_until_ns <= contest->reading->request->started_ns;
}

static uint64_t find_known(const struct contest *contest, struct held_turn *turn)
{
    phrase_list identifiers = contest->reading->identifiers;
    uint64_t knows = 0;
    for (size_t back = 0; turn && identifiers.count && back <= MAX_TURNS_BACK; back++) {
        const struct word_set *known = &trail_with_known(contest->cases, turn)->known;
        for (size_t i = 0; i < identifiers.count; i++)
            if (!(knows >> i & 1) && phrase_find(&identifiers.items[i], known))
                knows |= (uint64_t)1 << i;
        turn = conversation_previous_turn(contest->cases, turn);
    }
    return knows;
}

static unsigned weigh_known(const struct contest *contest, uint64_t knows)
{
    unsigned weight = 0;
    for (; knows; knows &= knows - 1)
        weight += contest->reading->identifiers.items[__builtin_ctzll(knows)].weight;
    return weight;
}

/* What both know says nothing, and where each knows a part, neither is ruled out. */
static bool knows_clearly_more(const struct contest *contest, uint64_t a, uint64_t b)
{
    return weigh_known(contest, a & ~b) > 2 * weigh_known(contest, b & ~a);
}

static void weigh_known_values(struct contest *contest)
{
    if (is_decided(contest))
        return;
    uint64_t best = 0;
    for (struct rival *rival = contest->rivals; rival < contest->rivals + contest->count; rival++) {
        rival->knows = find_known(contest, rival->turn);
        best = weigh_known(contest, rival->knows) > weigh_known(contest, best) ? rival->knows : best;
    }
    for (struct rival *rival = contest->rivals; rival < contest->rivals + contest->count; rival++)
        rival->score = !knows_clearly_more(contest, best, rival->knows);
    keep_best(contest);
    contest->evidence |= best != 0;
}

/* A write may have one turn's arguments by chance, and ids that only another was told. */
static void recall_better_informed(struct contest *contest)
{
    uint64_t knows = find_known(contest, contest->rivals->turn);
    if ((size_t)__builtin_popcountll(knows) == contest->reading->identifiers.count)
        return;
    for (size_t i = contest->count; i < contest->call->candidate_count; i++) {
        struct rival rival = contest->rivals[i];
        if (knows_clearly_more(contest, find_known(contest, rival.turn), knows)) {
            contest->rivals[i] = contest->rivals[contest->count];
            contest->rivals[contest->count++] = rival;
        }
    }
}

static void narrow_model_call(struct contest *contest)
{
    static test_fn *const tests[] = {answers_its_tool_use, has_its_words_and_history, has_its_words,
                                     extends_its_history,  has_its_tool_result,       leads_to_its_answer};
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        weigh_evidence(contest, tests[i]);
    if (contest->evidence)
        apply(contest, has_yet_to_ask);
}

static void narrow_tool_call(struct contest *contest)
{
    for (struct rival *rival = contest->rivals; rival < contest->rivals + contest->count; rival++)
        rival->fit = trail_fit(rival->trail, contest->reading);
    weigh_evidence(contest, has_its_arguments);
    if (!contest->evidence)
        weigh_known_values(contest);
    weigh_evidence(contest, has_its_tools_name);
    apply(contest, ends_before_it_goes_on);
    weigh_known_values(contest);
    apply(contest, is_yet_to_be_made);
    weigh_evidence(contest, is_echoed);
}

struct shortlist content_narrow(struct cases *cases, struct held_call *call)
{
    AUTO_FREE struct rival *rivals = must_alloc(call->candidate_count * sizeof(*rivals));
    struct contest contest = {cases, call, call->reading, .rivals = rivals, .count = call->candidate_count};
    for (size_t i = 0; i < contest.count; i++)
        rivals[i] = (struct rival){call->candidates[i], trail_of(cases, call->candidates[i])};
    (call->kind == CALL_MODEL ? narrow_model_call : narrow_tool_call)(&contest);
    apply(&contest, is_owed);
    apply(&contest, is_not_waiting);
    if (call->kind == CALL_WRITE && contest.count == 1)
        recall_better_informed(&contest);
    for (size_t i = 0; contest.count > 1 && i < contest.count; i++)
        rivals[i].trail->goes_on_ns = time_it_goes_on(&contest, &rivals[i]);
    for (size_t i = 0; i < call->candidate_count; i++)
        call->candidates[i] = rivals[i].turn;
    return (struct shortlist){contest.count, contest.evidence};
}
