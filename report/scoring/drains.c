#include "report/scoring/drains.h"

#include "core/base/clock.h"
#include "core/base/json.h"

static struct drain *drain_of(struct arena *arena, drain_list *drains, struct slice stream,
                              struct slice group)
{
    EACH (known, *drains)
        if (slice_equal(known->stream, stream) && slice_equal(known->group, group))
            return known;
    struct drain *added = list_push(arena, drains);
    *added = (struct drain){arena_copy(arena, stream), arena_copy(arena, group)};
    return added;
}

void drains_add_account(struct arena *arena, drain_list *drains, struct slice record, size_t run)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *account = json_parse(&scratch, record, NULL);
    if (!slice_equal(json_text(&scratch, json_get(account, "stage")), S("worker")))
        return;
    struct drain *drain = drain_of(arena, drains, json_text(&scratch, json_get(account, "stream")),
                                   json_text(&scratch, json_get(account, "group")));
    int64_t at_ns;
    if (time_scan(json_text(&scratch, json_get(account, "drained")), &at_ns) && at_ns > drain->done_ns)
        drain->done_ns = at_ns;
    if (time_scan(json_text(&scratch, json_get(account, "draining")), &at_ns) && at_ns > drain->begun_ns) {
        drain->begun_ns = at_ns;
        drain->run = run;
    }
}

void drains_mark_unfinished(drain_list drains, struct scorecard *card)
{
    EACH (drain, drains)
        if (drain->begun_ns > drain->done_ns)
            card->runs.items[drain->run].is_unfinished = true;
}
