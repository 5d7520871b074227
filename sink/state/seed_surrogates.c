#include "sink/state/resources.h"
#include "sink/world.h"

struct lending {
    struct agent_case *c;
    struct arena scratch;
    struct map listed;
};

static void lend_for_records_in(struct lending *l, const struct dataset *data, const struct json *value)
{
    EACH_JSON (child, value) {
        if (value->type == JSON_OBJECT && slice_equal(json_key(&l->scratch, child), dataset_id_field(data))) {
            size_t index = dataset_find(data, json_text(&l->scratch, child));
            if (index != NOT_FOUND)
                dataset_lend_surrogates(data, index, l->c, &l->listed);
        }
        lend_for_records_in(l, data, child);
    }
}

static void lend_for(struct lending *l, const struct world_host *host, struct slice json)
{
    if (!host || !host->resources)
        return;
    EACH (resource, host->resources->list)
        if (resource->data && dataset_has_surrogates(resource->data))
            lend_for_records_in(l, resource->data, json_parse(&l->scratch, json, NULL));
    arena_free(&l->scratch);
}

/* Only those that were shown: any other might spell a raw value of the case, which would then stay. */
void world_lend_surrogates(const struct world *world, struct agent_case *c)
{
    struct lending l = {c};
    EACH (surrogate, c->surrogates)
        map_put(&l.listed, surrogate->tag, c);
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (call->answered_by == ANSWERED_BY_STATE && call->response)
                lend_for(&l, world_host(world, call->request->host), call->response->body);
    EACH (record, c->records)
        lend_for(&l, world_host(world, record->host), record->before);
    map_free(&l.listed);
}
