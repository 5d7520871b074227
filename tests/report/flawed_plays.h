/* Plays with verdicts, for the tests of causes and of changes. */
#pragma once

#include "report/changes.h"
#include "tests/support/support.h"

/* Lasts until the program ends. It has one turn. */
static inline struct agent_case *play(const char *id, enum outcome outcome)
{
    struct agent_case *c = arena_new(test_arena(), struct agent_case);
    c->id = arena_copy(test_arena(), slice_of(id));
    c->verdict = arena_new(test_arena(), struct verdict);
    *c->verdict = (struct verdict){outcome, outcome <= OUTCOME_REWORDED};
    test_add_turn(c, "{}", "{}");
    return c;
}

static inline struct difference *differ_in(struct agent_case *c, difference_list *list,
                                           enum difference_kind kind, const char *line)
{
    const struct message *m = test_request(test_arena(), line, "");
    struct difference *d = list_push(test_arena(), list);
    *d = (struct difference){kind, c->turns.count, m->method, m->host, m->target};
    return d;
}

static inline struct difference *differ(struct agent_case *c, enum difference_kind kind, const char *line)
{
    return differ_in(c, &c->verdict->differences, kind, line);
}

static inline struct difference *with(struct difference *d, const char *field, const char *before,
                                      const char *after)
{
    *list_push(test_arena(), &d->fields) =
        (struct field_change){slice_of(field), slice_of(before), slice_of(after)};
    return d;
}

static inline struct call *act(struct agent_case *c, const char *line, const char *body, const char *amount,
                               const char *currency)
{
    struct call *call = test_add_call(c, CALL_WRITE, line, body, "{}");
    call->value = (struct money){slice_of(amount), slice_of(currency)};
    return call;
}

/* The play is complete, so the test's arena takes its memory over. */
static inline struct assessment *assess(struct agent_case *c)
{
    arena_absorb(test_arena(), &c->arena);
    struct assessment *a = arena_new(test_arena(), struct assessment);
    *a = (struct assessment){c, .trusted = c->verdict->passed};
    assess_causes(test_arena(), a);
    return a;
}

static inline struct slice sums_text(money_list sums)
{
    AUTO_BUFFER struct buffer out = {0};
    EACH (sum, sums)
        buffer_printf(&out, "%s%.*s", out.len ? ", " : "", FMT(money_text(test_arena(), *sum)));
    return buffer_move(&out, test_arena());
}
