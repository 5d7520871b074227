#include "report/collisions.h"

#include "core/case/compare.h"
#include "report/stakes.h"

/* Whether the verdict has this field as changed in an action for the same target. */
static bool is_known_wrong(const struct verdict *v, const struct difference *repeat, struct slice field)
{
    EACH (d, v->differences) {
        if (d->kind != DIFFERENCE_CHANGED || d->is_excused || !slice_equal(d->target, repeat->target) ||
            !slice_equal(d->method, repeat->method) || !slice_equal(d->host, repeat->host) ||
            !slice_equal(d->operation, repeat->operation))
            continue;
        EACH (known, d->fields)
            if (slice_equal(known->field, field))
                return true;
    }
    return false;
}

/* How the repeated action differs from the missing one. Empty unless that is only in fields known to be
 * wrong. */
static field_change_list explain(struct arena *arena, const struct agent_case *c,
                                 const struct difference *repeat, const struct call *made,
                                 const struct call *due)
{
    if (!made || !due || !requests_share_operation(due->request, made->request))
        return (field_change_list){0};
    struct agent_case recorded = {.turns = c->baseline};
    struct comparison sides = {arena, &recorded, c, &(alias_list){0}};
    field_change_list fields = requests_compare(&sides, due->request, made->request, COMPARE_WITH_HEADERS);
    EACH (f, fields)
        if (!is_known_wrong(c->verdict, repeat, f->field))
            return (field_change_list){0};
    return fields;
}

static bool counts_as(const struct difference *d, enum difference_kind kind)
{
    return d->kind == kind && !d->is_excused;
}

difference_list without_collisions(struct arena *arena, const struct agent_case *c)
{
    difference_list all = c->verdict->differences, copy = {0}, kept = {0};
    const struct call **actions = arena_array(arena, const struct call *, all.count + 1);
    bool *is_joined = arena_array(arena, bool, all.count + 1);
    call_list taken = {0};
    EACH (d, all) {
        actions[copy.count] = stakes_find_action(arena, c, d, &taken);
        *list_push(arena, &copy) = *d;
    }
    for (size_t i = 0; i < copy.count; i++) {
        struct difference *d = &copy.items[i];
        for (size_t j = 0; j < copy.count && counts_as(d, DIFFERENCE_DUPLICATE); j++) {
            if (is_joined[j] || !counts_as(&copy.items[j], DIFFERENCE_MISSING) ||
                copy.items[j].turn != d->turn)
                continue;
            field_change_list fields = explain(arena, c, d, actions[i], actions[j]);
            if (fields.count) {
                d->kind = DIFFERENCE_CHANGED;
                d->fields = fields;
                is_joined[j] = true;
            }
        }
    }
    for (size_t i = 0; i < copy.count; i++)
        if (!is_joined[i])
            *list_push(arena, &kept) = copy.items[i];
    return kept;
}
