#include "cli/resources.h"

#include "cli/data_file.h"
#include "redact/redact.h"

struct loading {
    struct arena *arena;
    struct redactor *redactor;
    struct slice host;
    struct resource *resource;
    struct record_shape shape;
    struct dataset *data;
};

/*
 * A record is redacted as the answer to a GET of it would be, and as a case of its own: so the same rules
 * apply, and a value gets the surrogate that it has in the fixtures.
 */
static bool add_redacted(struct loading *l, struct slice record, struct error *err)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message request = {.method = S("GET"),
                              .scheme = S("https"),
                              .host = l->host,
                              .target = arena_printf(&c->arena, "%.*s/1", FMT(l->resource->collection))};
    struct message response = {.status = 200, .body = record};
    message_add_header(&c->arena, &response, S("content-type"), S("application/json"));
    c->id = l->resource->collection; /* the scope of its surrogates, where rules ask for one */
    struct turn *turn = list_push(&c->arena, &c->turns);
    *list_push(&c->arena, &turn->calls) = (struct call){&request, &response, CALL_READ};
    redact_case(l->redactor, c);
    if (response.omitted.len) {
        error_set(err, "the record cannot be redacted: %.*s", FMT(response.omitted));
        return fail_hint(err, "remove it, or say 'synthetic: true' if none of the records is real");
    }
    if (!dataset_add(l->data, response.body, err))
        return false;
    dataset_keep_surrogates(l->data, c);
    return true;
}

static bool add_row(struct loading *l, struct slice record, bool needs_types, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer typed = {0};
    if (needs_types) {
        record_write_typed(l->shape, &typed, json_parse(&scratch, record, NULL));
        record = buffer_slice(&typed);
    }
    return l->resource->source->is_synthetic ? dataset_add(l->data, record, err)
                                             : add_redacted(l, record, err);
}

static bool load_rows(struct loading *l, struct error *err)
{
    const struct resource_source *source = l->resource->source;
    AUTO_ARENA struct arena raw = {0};
    struct data_rows rows = {0};
    if (source->file ? !data_file_read(&raw, source->file, l->shape.schema, &rows, err)
                     : !data_rows_of_yaml(&raw, source->config_path, source->at, &rows, err))
        return false;
    struct slice id_field = l->resource->id_field;
    if (!id_field.len && rows.list.count)
        id_field =
            record_id_field(&raw, json_parse(&raw, rows.list.items[0].json, NULL), l->resource->collection);
    l->data = dataset_new(l->arena, id_field.len ? id_field : S("id"));
    EACH (row, rows.list)
        if (!add_row(l, row->json, rows.is_table && l->shape.schema, err))
            return fail_while(err, "%s:%zu", source->file ? source->file : source->config_path, row->line);
    return true;
}

static bool generate_rows(struct loading *l, struct error *err)
{
    const struct resource_source *source = l->resource->source;
    struct recipe recipe = *source->recipe;
    recipe.collection = l->resource->collection;
    recipe.id_field = l->resource->id_field;
    recipe.shape = l->shape;
    l->data = dataset_generate(l->arena, &recipe, err);
    return l->data || fail_while(err, "%s:%zu:%zu: cannot generate %.*s", source->config_path,
                                 source->at->line, source->at->column, FMT(recipe.collection));
}

static bool load_host(struct loading *l, const struct world *world, const struct world_host *host,
                      struct error *err)
{
    l->host = slice_of(host->name);
    EACH (resource, host->resources->list) {
        if (!resource->source)
            continue;
        l->resource = resource;
        l->shape = record_shape_of(world_contract(world, l->host), l->host, resource->collection);
        if (resource->source->recipe ? !generate_rows(l, err) : !load_rows(l, err))
            return false;
        resource->data = l->data;
    }
    return true;
}

bool resources_load(const struct invocation *call, struct world *world, const struct key *key,
                    struct error *err)
{
    struct loading l = {call->arena};
    bool loaded = true;
    EACH (host, world->hosts) {
        if (!loaded || !host->resources)
            continue;
        l.redactor = redactor_new(key);
        redactor_follow(l.redactor, call->rules);
        loaded = load_host(&l, world, host, err);
        redactor_free(l.redactor);
    }
    return loaded;
}

void resources_list_files(const struct world *world, struct arena *arena, word_list *files, bool only_raw)
{
    EACH (host, world->hosts) {
        if (!host->resources)
            continue;
        EACH (resource, host->resources->list) {
            const struct resource_source *source = resource->source;
            if (source && !source->recipe && !(only_raw && source->is_synthetic) &&
                (source->file || source->at->first))
                *list_push(arena, files) = source->file ? source->file : source->config_path;
        }
    }
}
