#include "cli/grade.h"
#include "core/case/spoken.h"

/* Counted from 0 among those that have a request, or NULL. */
static const struct turn *spoken_turn(turn_list turns, size_t index)
{
    EACH (turn, turns)
        if (turn->request && index-- == 0)
            return turn;
    return NULL;
}

static void add_fields(struct arena *arena, passage_list *passages, const struct difference *d,
                       struct slice where)
{
    EACH (field, d->fields)
        *list_push(arena, passages) = (struct passage){
            .field = arena_printf(arena, "%.*s in %.*s, turn %zu", FMT(field->field), FMT(where), d->turn),
            .production = field->before,
            .candidate = field->after};
}

passage_list passages_of(struct arena *arena, const struct agent_case *c)
{
    passage_list passages = {0};
    turn_list baseline = c->baseline.count || c->verdict->outcome != OUTCOME_SAME ? c->baseline : c->turns;
    bool has_prose = false;
    for (const struct turn *turn; (turn = spoken_turn(c->turns, passages.count));) {
        const struct turn *before = spoken_turn(baseline, passages.count);
        *list_push(arena, &passages) =
            (struct passage){.customer = spoken_words(arena, turn->request),
                             .production = spoken_words(arena, before ? before->response : NULL),
                             .candidate = spoken_words(arena, turn->response)};
    }
    size_t turns = passages.count;
    /* What was reworded may lie outside the words that were picked from a reply. */
    EACH (d, c->verdict->reply_differences) {
        const struct passage *shown = d->turn && d->turn <= turns ? &passages.items[d->turn - 1] : NULL;
        if (!shown || !shown->production.len || slice_equal(shown->production, shown->candidate) ||
            d->fields.count > 1)
            add_fields(arena, &passages, d, S("the reply"));
    }
    EACH (d, c->verdict->rewordings)
        add_fields(arena, &passages, d,
                   d->operation.len ? d->operation
                                    : arena_printf(arena, "%.*s %.*s", FMT(d->method), FMT(d->target)));
    EACH (passage, passages)
        has_prose = has_prose || passage->candidate.len;
    return has_prose ? passages : (passage_list){0};
}
