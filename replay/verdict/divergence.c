#include "replay/verdict/divergence.h"

#include "core/case/spoken.h"
#include "replay/verdict/prose.h"

static void diverge_at(struct verdict *verdict, size_t turn)
{
    if (verdict->diverged_at == 0 || turn < verdict->diverged_at)
        verdict->diverged_at = turn;
}

void weigh_live_reply(struct verdict *verdict, size_t turn, const struct message *recorded,
                      const struct message *made)
{
    AUTO_ARENA struct arena scratch = {0};
    if (!replies_agree(spoken_words(&scratch, recorded), spoken_words(&scratch, made)))
        diverge_at(verdict, turn);
}

/* An action that comes late was first missed in the turn where production made it. */
static size_t first_shown(const struct difference *d)
{
    return d->due_turn ? min_size(d->due_turn, d->turn) : d->turn;
}

void mark_consequences(struct verdict *verdict)
{
    EACH (d, verdict->differences)
        if (!d->is_excused)
            diverge_at(verdict, first_shown(d));
    const difference_list lists[] = {verdict->differences, verdict->rewordings, verdict->prompt_differences,
                                     verdict->reply_differences};
    for (size_t i = 0; verdict->diverged_at && i < COUNT_OF(lists); i++)
        EACH (d, lists[i])
            d->is_consequence = first_shown(d) > verdict->diverged_at;
}
