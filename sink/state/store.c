#include "sink/state/store.h"

#include "core/base/map.h"
#include "core/wire/url.h"
#include "sink/contract/contract.h"

/* A trie over the bits of a hash. Unlike a map it never moves, and so can live in an arena. */
struct node {
    struct node *children[4];
    struct slice key;
    void *value;
};

/* Without an arena it only looks. */
static struct node *node_for(struct node **link, struct slice key, struct arena *arena)
{
    for (uint64_t hash = hash_bytes(key); *link; hash <<= 2) {
        if (slice_equal((*link)->key, key))
            return *link;
        link = &(*link)->children[hash >> 62];
    }
    if (arena) {
        *link = arena_new(arena, struct node);
        (*link)->key = arena_copy(arena, key);
    }
    return *link;
}

static void write_host(struct buffer *out, struct slice host)
{
    if (slice_ends_with(host, S(":80")) || slice_ends_with(host, S(":443")))
        host = host_without_port(host);
    for (size_t i = 0; i < host.len; i++)
        buffer_add_byte(out, to_lower(host.ptr[i]));
}

/* A contract that is served under any name is one service, unless a recording tells its hosts apart. */
static bool goes_by_any_name(const struct scene *scene, struct slice host)
{
    const struct world_host *known = world_host(scene->world, host);
    return known && !known->name && known->contract && scene->recorded->turns.count == 0;
}

/* A contract serves its paths with and without their base. */
static struct slice without_base(const struct state *state, struct slice host, struct slice path)
{
    const struct contract *contract = world_contract(state->scene->world, host);
    return contract ? contract_path_within(contract, path) : path;
}

static struct node *collection_node(struct state *state, struct slice host, struct slice path,
                                    struct arena *arena)
{
    AUTO_BUFFER struct buffer key = {0};
    write_host(&key, goes_by_any_name(state->scene, host) ? S("*") : host);
    buffer_add(&key, without_base(state, host, path));
    return node_for(&state->collections, buffer_slice(&key), arena);
}

struct collection *store_find(struct state *state, struct slice host, struct slice path)
{
    struct node *node = collection_node(state, host, path, NULL);
    return node ? node->value : NULL;
}

static bool fits_template(struct slice template, struct slice path)
{
    while (template.len && path.len) {
        struct slice wanted = slice_cut(&template, '/'), segment = slice_cut(&path, '/');
        if (!slice_starts_with(wanted, S("{")) && !slice_equal(wanted, segment))
            return false;
    }
    return template.len == path.len;
}

const struct resource *store_resource(const struct state *state, struct slice host, struct slice path)
{
    const struct world_host *known = world_host(state->scene->world, host);
    if (known && known->resources)
        EACH (resource, known->resources->list)
            if (fits_template(without_base(state, host, resource->collection),
                              without_base(state, host, path)))
                return resource;
    return NULL;
}

struct collection *store_collection(struct state *state, struct slice host, struct slice path)
{
    static const struct resource unconfigured = {0};
    struct node *node = collection_node(state, host, path, state->scene->arena);
    if (node->value)
        return node->value;
    const struct resource *resource = store_resource(state, host, path);
    struct collection *c = node->value = arena_new(state->scene->arena, struct collection);
    AUTO_BUFFER struct buffer name = {0};
    write_host(&name, host);
    c->host = buffer_move(&name, state->scene->arena);
    c->path = arena_copy(state->scene->arena, path);
    c->resource = resource ? resource : &unconfigured;
    c->is_closed = c->resource->data;
    c->id_field = c->resource->data ? dataset_id_field(c->resource->data) : c->resource->id_field;
    return c;
}

static size_t data_count(const struct collection *c)
{
    return c->resource->data ? dataset_count(c->resource->data) : 0;
}

static size_t data_index(const struct collection *c, struct slice id)
{
    return c->resource->data ? dataset_find(c->resource->data, id) : NOT_FOUND;
}

static struct record from_data(const struct collection *c, size_t index)
{
    return (struct record){dataset_id(c->resource->data, index), dataset_record(c->resource->data, index),
                           RECORD_PRESENT, .is_placed = true};
}

bool collection_knows(struct collection *c, struct slice id)
{
    const struct node *node = node_for(&c->index, id, NULL);
    const struct record *record = node ? node->value : NULL;
    return (record && (record->presence != RECORD_UNKNOWN || record->writes.count)) ||
           data_index(c, id) != NOT_FOUND;
}

struct record *collection_record(struct state *state, struct collection *c, struct slice id)
{
    struct arena *arena = state->scene->arena;
    struct node *node = node_for(&c->index, id, arena);
    if (node->value)
        return node->value;
    struct record *record = node->value = arena_new(arena, struct record);
    record->id = node->key;
    size_t index = data_index(c, id);
    if (index != NOT_FOUND) {
        c->overlay = c->overlay ? c->overlay : arena_array(arena, struct record *, data_count(c));
        *record = from_data(c, index);
        c->overlay[index] = record;
    }
    return record;
}

enum presence record_presence(const struct collection *c, const struct record *record)
{
    return record->presence == RECORD_UNKNOWN && c->is_closed && record->writes.count == 0 ? RECORD_ABSENT
                                                                                           : record->presence;
}

size_t collection_size(const struct collection *c)
{
    return data_count(c) + c->found.count + c->made.count;
}

struct record collection_at(const struct collection *c, size_t position)
{
    if (position < data_count(c))
        return c->overlay && c->overlay[position] ? *c->overlay[position] : from_data(c, position);
    position -= data_count(c);
    return position < c->found.count ? *c->found.items[position] : *c->made.items[position - c->found.count];
}

static void set(struct state *state, struct collection *c, struct record *record, struct slice json,
                record_list *order)
{
    if (!slice_equal(record->json, json))
        record->json = arena_copy(state->scene->arena, json);
    record->presence = json.len ? RECORD_PRESENT : RECORD_ABSENT;
    if (json.len && !record->is_placed) {
        *list_push(state->scene->arena, order) = record;
        record->is_placed = true;
    }
    uint64_t number;
    if (json.len && slice_to_u64(record->id, &number) && number > c->highest)
        c->highest = number;
    if (record->change)
        state->scene->candidate->records.items[record->change - 1].after = record->json;
}

void record_learn(struct state *state, struct collection *c, struct record *record, struct slice json)
{
    set(state, c, record, json, &c->found);
}

static void begin_write(struct state *state, struct collection *c, struct record *record)
{
    struct agent_case *candidate = state->scene->candidate;
    if (!record->change) {
        *list_push(state->scene->arena, &candidate->records) =
            (struct record_change){c->host, c->path, record->id,
                                   record_presence(c, record) == RECORD_UNKNOWN ? S("null") : record->json};
        record->change = candidate->records.count;
    }
    record->stale_etag = record->etag.len ? record->etag : record->stale_etag;
    record->etag = S("");
    record->version++;
}

void record_write(struct state *state, struct collection *c, struct record *record, struct slice json)
{
    record_list *order = record_presence(c, record) == RECORD_ABSENT ? &c->made : &c->found;
    begin_write(state, c, record);
    set(state, c, record, json, order);
}

void record_obscure(struct state *state, struct collection *c, struct record *record)
{
    begin_write(state, c, record);
    record->is_guess = true;
    state->scene->candidate->records.items[record->change - 1].after = S("null");
}

struct slice record_etag(struct state *state, struct record *record)
{
    if (record->etag.len == 0)
        record->etag = arena_printf(state->scene->arena, "\"%zx-%016llx\"", record->version,
                                    (unsigned long long)scene_seed(state->scene, record->json));
    return record->etag;
}

bool record_is_astray(const struct record *record)
{
    bool skipped = false;
    EACH (write, record->writes) {
        if (skipped && write->entry->served)
            return true;
        skipped = !write->entry->served;
    }
    return record->departed;
}

struct recorded_write *record_write_of(const struct record *record, const struct entry *entry)
{
    EACH (write, record->writes)
        if (write->entry == entry)
            return write;
    return NULL;
}
