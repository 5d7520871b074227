#include "report/scorecard.h"

struct scoring {
    struct arena arena;
    struct scoring_options options;
    struct scorecard card;
};

struct scoring *scoring_new(const struct scoring_options *options)
{
    struct scoring *s = must_alloc(sizeof(*s));
    s->options = *options;
    s->card.made_ns = options->now_ns;
    return s;
}

void scoring_free(struct scoring *s)
{
    if (s)
        arena_free(&s->arena);
    free(s);
}

struct run_facts *scoring_begin_run(struct scoring *s, bool is_baseline)
{
    struct run_facts *run = list_push(&s->arena, &s->card.runs);
    run->is_baseline = is_baseline;
    return run;
}

void scoring_add(struct scoring *s, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    struct assessment a = {c, s->card.runs.count - 1, blast_of(&scratch, c)};
    assess_causes(&scratch, &a);
    review_apply(s->options.review, &a);
    a.trusted = c->verdict->passed;
    s->card.overall.plays++;
    if (s->options.on_play)
        s->options.on_play(s->options.user, &a);
}

void scoring_add_account(struct scoring *s UNUSED, struct slice record UNUSED)
{
}

const struct scorecard *scoring_finish(struct scoring *s)
{
    return &s->card;
}
