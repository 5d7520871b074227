/* The `resources:` key of a host. */
#include "cli/options.h"
#include "cli/resources.h"

enum { ID, READ_ONLY, FORBIDDEN, DATA, GENERATE, SYNTHETIC };
static const char *const resource_keys[] = {"id",       "read_only", "forbidden", "data",
                                            "generate", "synthetic", NULL};

enum { COUNT, LIKE, DUPLICATES, GAPS, MESSY, SEED };
static const char *const recipe_keys[] = {"count", "like", "duplicates", "gaps", "messy", "seed", NULL};

enum { USUAL_COUNT = 100 };

/* The index of the member's key in `keys`; or -1, with an error. */
static int key_of(const struct config *config, const struct yaml *map, const struct yaml *member,
                  const char *const *keys, struct error *err)
{
    for (int key = 0; keys[key]; key++)
        if (settings_key_is(member->key->text, keys[key]))
            return settings_check_once(&config->file, map, member, err) ? key : -1;
    settings_refuse_key(&config->file, member, keys, err);
    return -1;
}

/* "2%" or 0.02. */
static bool read_share(struct slice text, double *share)
{
    if (text.len == 0 || (!is_digit(text.ptr[0]) && text.ptr[0] != '.'))
        return false;
    char *end;
    *share = strtod(text.ptr, &end);
    struct slice unit = slice_trim(slice_of(end));
    *share /= slice_skip(&unit, S("%")) ? 100 : 1;
    return unit.len == 0 && *share <= 1;
}

/* 50000, 50_000 or "50,000". */
static bool read_count(struct slice text, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < text.len && *count <= DATASET_MAX_RECORDS; i++) {
        if (is_digit(text.ptr[i]))
            *count = *count * 10 + (size_t)(text.ptr[i] - '0');
        else if (i == 0 || (text.ptr[i] != '_' && text.ptr[i] != ',') || (text.len - i) % 4)
            return false;
    }
    return text.len && *count <= DATASET_MAX_RECORDS;
}

static bool read_recipe(const struct config *config, const struct yaml *map, struct recipe *recipe,
                        struct error *err)
{
    recipe->count = USUAL_COUNT;
    if (map->type != YAML_MAP)
        return read_count(map->text, &recipe->count) ||
               settings_must_be(&config->file, map,
                                "a count up to 1000000, or settings such as {count: 50000, like: orders}",
                                err);
    EACH_YAML (member, map) {
        int key = key_of(config, map, member, recipe_keys, err);
        if (key < 0)
            return false;
        if (key == COUNT && !read_count(member->text, &recipe->count))
            return settings_must_be(&config->file, member, "a number from 0 to 1000000", err);
        if (key == LIKE && name_index(recipe_kinds, member->text) < 0)
            return settings_must_be(&config->file, member, list_choices(config->call->arena, recipe_kinds),
                                    err);
        if (key == LIKE)
            recipe->like = member->text;
        if (key == SEED && !slice_to_u64(member->text, &recipe->seed))
            return settings_must_be(&config->file, member, "a whole number", err);
        double *shares[COUNT_OF(recipe_keys)] = {
            [DUPLICATES] = &recipe->duplicates, [GAPS] = &recipe->gaps, [MESSY] = &recipe->messy};
        if (shares[key] && !read_share(member->text, shares[key]))
            return settings_must_be(&config->file, member, "a share of the records, such as 2% or 0.02", err);
    }
    return true;
}

static bool read_fields(const struct config *config, const struct yaml *member, slice_list *fields,
                        struct error *err)
{
    bool valid = member->type != YAML_MAP && !slice_contains(member->text, S(","));
    if (member->type == YAML_TEXT)
        *list_push(config->call->arena, fields) = member->text;
    EACH_YAML (field, member) {
        valid = valid && field->type == YAML_TEXT;
        *list_push(config->call->arena, fields) = field->text;
    }
    return valid || settings_must_be(&config->file, member, "a list of fields, such as [total, status]", err);
}

static bool read_source(const struct config *config, const struct yaml *member, int key,
                        struct resource_source *source, struct error *err)
{
    if (source->at) {
        error_set(err, "a collection takes either 'data' or 'generate'");
        error_hint(err, "keep one of the two");
        return settings_blame(&config->file, member->key, err);
    }
    source->at = member;
    if (key == GENERATE) {
        source->recipe = arena_new(config->call->arena, struct recipe);
        return read_recipe(config, member, source->recipe, err);
    }
    if (member->type == YAML_TEXT && member->text.len)
        source->file = config_path(config, member->text.ptr);
    return source->file || member->type == YAML_LIST ||
           settings_must_be(&config->file, member,
                            "a list of records, or a JSON, JSON Lines, YAML or CSV file", err);
}

static bool read_setting(const struct config *config, const struct yaml *member, int key,
                         struct resource *resource, struct error *err)
{
    switch (key) {
    case ID:
        resource->id_field = member->text;
        return (member->type == YAML_TEXT && member->text.len) ||
               settings_must_be(&config->file, member, "the name of a field", err);
    case READ_ONLY:
        return read_fields(config, member, &resource->read_only, err);
    case FORBIDDEN:
        return read_fields(config, member, &resource->forbidden, err);
    case SYNTHETIC:
        resource->source->is_synthetic = slice_is_one_of(member->text, "true yes on");
        return slice_is_one_of(member->text, "true yes on false no off") ||
               settings_must_be(&config->file, member, "true or false", err);
    default:
        return read_source(config, member, key, resource->source, err);
    }
}

static bool read_collection(const struct config *config, const struct yaml *entry,
                            struct resources *resources, struct error *err)
{
    struct arena *arena = config->call->arena;
    struct slice path = entry->key->text;
    slice_skip(&path, S("/"));
    path.len -= slice_ends_with(path, S("/"));
    if (!path.len || strpbrk(path.ptr, "?#* ") || slice_contains(path, S("//")) ||
        slice_ends_with(path, S("}")) || (entry->type != YAML_MAP && entry->type != YAML_NULL)) {
        error_set(err, "a collection needs the path that lists it, and then its settings");
        error_hint(err, "write it as '/v1/orders: {data: orders.csv}'");
        return settings_blame(&config->file, entry->key, err);
    }
    path = arena_printf(arena, "/%.*s", FMT(path));
    EACH (earlier, resources->list) {
        if (slice_equal(earlier->collection, path)) {
            error_set(err, "the collection %s is given twice", path.ptr);
            error_hint(err, "keep one of the two");
            return settings_blame(&config->file, entry->key, err);
        }
    }
    struct resource *resource = list_push(arena, &resources->list);
    *resource = (struct resource){path, .source = arena_new(arena, struct resource_source)};
    resource->source->config_path = config->file.path;
    EACH_YAML (member, entry) {
        int key = key_of(config, entry, member, resource_keys, err);
        if (key < 0 || !read_setting(config, member, key, resource, err))
            return false;
    }
    if (!resource->source->at)
        resource->source = NULL;
    return true;
}

static bool read_resources(struct config *config, const struct yaml *member, struct world_host *host,
                           struct error *err)
{
    if (member->type != YAML_MAP && member->type != YAML_NULL)
        return settings_must_be(&config->file, member,
                                "collections by their paths, such as '/v1/orders: {data: orders.csv}'", err);
    host->resources = arena_new(config->call->arena, struct resources);
    EACH_YAML (entry, member)
        if (!read_collection(config, entry, host->resources, err))
            return false;
    return true;
}

#define FIELDS_SHAPE "{\"type\": [\"array\", \"string\"], \"items\": {\"type\": \"string\"}}"
#define AMOUNT_SHAPE "{\"type\": [\"number\", \"string\"]}"

const struct host_key resources_key = {
    {"resources", "Collections by their paths: their fields, and the records that they start with",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": {\"type\": [\"object\", \"null\"], "
     "\"additionalProperties\": false, \"properties\": {\"id\": {\"type\": \"string\"}, "
     "\"read_only\": " FIELDS_SHAPE ", \"forbidden\": " FIELDS_SHAPE ", "
     "\"data\": {\"type\": [\"array\", \"string\"], \"items\": {\"type\": \"object\"}}, "
     "\"synthetic\": {\"type\": \"boolean\"}, "
     "\"generate\": {\"type\": [\"object\", \"integer\"], \"additionalProperties\": false, \"properties\": {"
     "\"count\": " AMOUNT_SHAPE ", \"like\": {\"type\": \"string\"}, \"duplicates\": " AMOUNT_SHAPE ", "
     "\"gaps\": " AMOUNT_SHAPE ", \"messy\": " AMOUNT_SHAPE ", \"seed\": {\"type\": \"integer\"}}}}}"},
    read_resources};
