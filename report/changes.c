#include "report/changes.h"

#include "core/base/map.h"
#include "core/case/money.h"

#include <stdlib.h>

enum { MAX_EXAMPLES = 5, MAX_FIELDS = 20, MAX_CURRENCIES = 200 };

/* The gravest first. */
static const char *const kinds[] = {"violation", "duplicate", "extra",        "changed",  "missing",
                                    "unmet",     "error",     "inconclusive", "reworded", NULL};

/* Kept as a number, since text would grow the arena with each play. */
struct sum {
    struct slice currency;
    struct decimal amount;
    bool is_past_bounds;
};

struct group {
    struct change change;
    LIST(struct sum) sums;
    uint64_t last_play;
    bool is_rest; /* of the causes past the cap */
};

struct counter {
    uint64_t key, count;
};

struct grouping {
    struct arena arena;
    LIST(struct group *) groups;
    struct map by_id;
    /* Of counters: by the hash of a cause and a case, and for the baseline also by that of a cause alone. */
    struct map shown, baseline_shown;
    uint64_t plays;
};

struct grouping *grouping_new(void)
{
    return must_alloc(sizeof(struct grouping));
}

void grouping_free(struct grouping *g)
{
    if (!g)
        return;
    map_free(&g->by_id);
    map_free(&g->shown);
    map_free(&g->baseline_shown);
    arena_free(&g->arena);
    free(g);
}

static uint64_t key_of(struct slice cause_id, struct slice case_id)
{
    const uint64_t both[] = {hash_bytes(cause_id), hash_bytes(case_id)};
    return hash_bytes(slice_at(both, sizeof(both)));
}

static uint64_t count_of(const struct map *counters, uint64_t key)
{
    const struct counter *counter = map_get(counters, slice_at(&key, sizeof(key)));
    return counter ? counter->count : 0;
}

/* Returns whether the key is new. */
static bool count(struct arena *arena, struct map *counters, uint64_t key)
{
    struct counter *counter = map_get(counters, slice_at(&key, sizeof(key)));
    if (!counter) {
        counter = arena_new(arena, struct counter);
        counter->key = key;
        map_put(counters, slice_at(&counter->key, sizeof(key)), counter);
    }
    return counter->count++ == 0;
}

static struct group *group_of(struct grouping *g, const struct cause *cause)
{
    struct group *group = map_get(&g->by_id, cause->id);
    if (group)
        return group;
    AUTO_ARENA struct arena scratch = {0};
    struct cause like = *cause;
    if (g->groups.count >= MAX_CHANGES_LISTED) {
        like.id = arena_printf(&scratch, "more-%.*s", FMT(cause->kind));
        like.title = arena_printf(&scratch, "%.*s: further causes, past the first %d", FMT(cause->kind),
                                  MAX_CHANGES_LISTED);
        like.tool = S("");
        group = map_get(&g->by_id, like.id);
        if (group)
            return group;
    }
    struct arena *arena = &g->arena;
    group = *list_push(arena, &g->groups) = arena_new(arena, struct group);
    group->change.cause = (struct cause){.id = arena_copy(arena, like.id),
                                         .kind = arena_copy(arena, like.kind),
                                         .tool = arena_copy(arena, like.tool),
                                         .title = arena_copy(arena, like.title),
                                         .example = arena_copy(arena, like.example)};
    group->is_rest = g->groups.count > MAX_CHANGES_LISTED;
    map_put(&g->by_id, group->change.cause.id, group);
    return group;
}

static void add_value(struct arena *arena, struct group *group, struct money value)
{
    struct sum *sum = NULL;
    EACH (known, group->sums)
        if (slice_equal(known->currency, value.currency))
            sum = known;
    if (!sum && group->sums.count == MAX_CURRENCIES) {
        group->change.cause.unvalued++;
        return;
    }
    if (!sum) {
        sum = list_push(arena, &group->sums);
        sum->currency = arena_copy(arena, value.currency);
    }
    struct decimal amount;
    if (!decimal_parse(value.amount, &amount) || !decimal_add(&sum->amount, amount))
        sum->is_past_bounds = true;
}

static void add_field(struct arena *arena, slice_list *fields, struct slice field)
{
    EACH (known, *fields)
        if (slice_equal(*known, field))
            return;
    if (fields->count < MAX_FIELDS)
        *list_push(arena, fields) = arena_copy(arena, field);
}

static void add_cause(struct grouping *g, const struct assessment *a, const struct cause *cause)
{
    struct group *group = group_of(g, cause);
    struct change *change = &group->change;
    if (!slice_equal(change->cause.tool, cause->tool))
        change->cause.tool = S("");
    EACH (value, cause->at_risk)
        add_value(&g->arena, group, *value);
    change->cause.unvalued += cause->unvalued;
    EACH (field, cause->fields)
        add_field(&g->arena, &change->cause.fields, *field);
    if (group->last_play == g->plays)
        return;
    group->last_play = g->plays;
    change->plays++;
    change->failed_plays += !a->c->verdict->passed;
    change->plays_with_more += a->has_more;
    if (!count(&g->arena, &g->shown, key_of(change->cause.id, a->c->id)))
        return;
    if (change->cases++ == 0)
        change->example_run = a->run;
    change->baseline_cases += count_of(&g->baseline_shown, key_of(cause->id, a->c->id)) > 0;
    if (change->examples.count < MAX_EXAMPLES)
        *list_push(&g->arena, &change->examples) = arena_copy(&g->arena, a->c->id);
}

void grouping_add(struct grouping *g, const struct assessment *a, bool is_baseline)
{
    g->plays++;
    EACH (cause, a->causes) {
        if (!is_baseline)
            add_cause(g, a, cause);
        else if (count(&g->arena, &g->baseline_shown, key_of(cause->id, a->c->id)))
            count(&g->arena, &g->baseline_shown, hash_bytes(cause->id));
    }
}

static int gravest_first(const void *one, const void *other)
{
    const struct change *a = one, *b = other;
    int order = name_index(kinds, a->cause.kind) - name_index(kinds, b->cause.kind);
    if (order == 0)
        order = (a->cases < b->cases) - (a->cases > b->cases);
    if (order == 0)
        order = slice_compare(a->cause.title, b->cause.title);
    return order ? order : slice_compare(a->cause.id, b->cause.id);
}

change_list grouping_finish(struct grouping *g, const struct review *review)
{
    change_list changes = {0};
    EACH (group, g->groups) {
        struct change *change = list_push(&g->arena, &changes);
        *change = (*group)->change;
        EACH (sum, (*group)->sums)
            *list_push(&g->arena, &change->cause.at_risk) =
                sum->is_past_bounds ? (struct money){S("?"), sum->currency}
                                    : money_of(&g->arena, sum->amount, sum->currency);
        change->baseline_total = count_of(&g->baseline_shown, hash_bytes(change->cause.id));
        if (!(*group)->is_rest)
            change->mark = review_of_cause(review, change->cause.id, &change->mark_reason);
    }
    if (changes.count)
        qsort(changes.items, changes.count, sizeof(*changes.items), gravest_first);
    return changes;
}
