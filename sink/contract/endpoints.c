/* Reads the operations of OpenAPI 3 and Swagger 2 into one shape. */
#include "sink/contract/model.h"

/* Parts that many operations share are read for each, so a small file could ask for any amount of work. */
enum { MAX_PARAMETERS = 1000, MAX_MODEL_BYTES = 256 * 1024 * 1024 };

struct reading {
    struct contract *contract;
    struct arena *arena;
    const struct sources *sources;
    enum schema_dialect dialect;
    size_t max_held_bytes;
};

static const struct json *resolved(const struct reading *r, const struct json *node)
{
    return sources_resolve(r->sources, node);
}

static const struct json *map_at(const struct reading *r, const struct json *object, const char *key)
{
    const struct json *map = resolved(r, json_get(object, key));
    return json_is(map, JSON_OBJECT) ? map : NULL;
}

static bool is_required(const struct json *object)
{
    const struct json *flag = json_get(object, "required");
    return flag && slice_is_one_of(flag->raw, "true \"true\"");
}

/* Since 3.1 the keywords beside a reference count too, and resolving it would lose them. */
static const struct json *schema_in(const struct reading *r, const struct json *holder)
{
    const struct json *schema = json_get(holder, "schema");
    if (!schema || schema->type == JSON_NULL || schema->type == JSON_ARRAY)
        return NULL;
    EACH_JSON (keyword, r->dialect == SCHEMA_2020 ? schema : NULL)
        if (!slice_is_one_of(keyword->key, "$ref description summary title") &&
            !slice_starts_with(keyword->key, S("x-")))
            return schema;
    return resolved(r, schema);
}

static payload_list read_content(const struct reading *r, const struct json *holder)
{
    payload_list payloads = {0};
    EACH_JSON (entry, map_at(r, holder, "content")) {
        const struct json *media = resolved(r, entry);
        struct payload *payload = list_push(r->arena, &payloads);
        *payload = (struct payload){json_key(r->arena, entry), schema_in(r, media),
                                    .encoding = map_at(r, media, "encoding")};
        if (json_get(media, "example"))
            *list_push(r->arena, &payload->examples) = json_get(media, "example");
        EACH_JSON (example, map_at(r, media, "examples")) {
            const struct json *value = json_get(resolved(r, example), "value");
            if (value)
                *list_push(r->arena, &payload->examples) = value;
        }
    }
    return payloads;
}

static slice_list swagger_media_types(const struct reading *r, const struct json *operation, const char *key)
{
    const struct json *listed = json_get(operation, key);
    slice_list types = {0};
    EACH_JSON (type, json_first(listed) ? listed : json_get(r->sources->files.items[0]->root, key))
        *list_push(r->arena, &types) = json_text(r->arena, type);
    return types;
}

/* Of a body parameter or a response. */
static payload_list swagger_payloads(const struct reading *r, const struct json *holder, slice_list types)
{
    const struct json *schema = schema_in(r, holder), *examples = map_at(r, holder, "examples");
    payload_list payloads = {0};
    if (types.count == 0)
        *list_push(r->arena, &types) = S("application/json");
    EACH (type, types) {
        const struct json *example = json_get(examples, arena_copy(r->arena, *type).ptr);
        if (!schema && !example)
            continue;
        struct payload *payload = list_push(r->arena, &payloads);
        *payload = (struct payload){*type, schema};
        if (example)
            *list_push(r->arena, &payload->examples) = example;
    }
    return payloads;
}

/* In Swagger 2 a parameter is its own schema. */
static struct parameter parameter_of(const struct reading *r, const struct json *whole, struct slice name,
                                     enum parameter_place place)
{
    const struct json *schema = schema_in(r, whole);
    schema = schema ? schema : schema_in(r, resolved(r, json_first(map_at(r, whole, "content"))));
    schema = schema || !json_get(whole, "type") ? schema : whole;
    return (struct parameter){name, place, place == IN_PATH || is_required(whole), schema, whole};
}

/* Makes one object's schema of Swagger's `formData` parameters. */
static void add_swagger_form(const struct reading *r, struct endpoint *endpoint, parameter_list fields,
                             slice_list types)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, S("{\"type\":\"object\",\"required\":["));
    EACH (field, fields) {
        endpoint->needs_body |= field->required;
        if (field->required) {
            json_write_comma(&text);
            json_write_string(&text, field->name);
        }
    }
    buffer_add(&text, S("],\"properties\":{"));
    EACH (field, fields) {
        json_write_comma(&text);
        json_write_string(&text, field->name);
        buffer_add(&text, S(":{}"));
    }
    buffer_add(&text, S("}}"));
    const struct json *schema = json_parse(r->arena, buffer_move(&text, r->arena), NULL);
    struct json *property = json_get(schema, "properties")->first;
    EACH (field, fields) {
        const struct json *model = json_is(field->schema, JSON_OBJECT) ? field->schema : field->whole;
        *property = (struct json){.type = JSON_OBJECT,
                                  .count = model->count,
                                  .raw = model->raw,
                                  .key = property->key,
                                  .first = model->first,
                                  .next = property->next};
        property = property->next;
    }
    bool names_a_form = false;
    EACH (type, types)
        names_a_form |= media_is_form(*type) || slice_starts_with_nocase(*type, S("multipart/"));
    if (!names_a_form) {
        *list_push(r->arena, &types) = S("application/x-www-form-urlencoded");
        *list_push(r->arena, &types) = S("multipart/form-data");
    }
    EACH (type, types)
        *list_push(r->arena, &endpoint->bodies) = (struct payload){*type, schema};
}

/* An operation's parameter replaces its path's of the same name. */
static void put_parameter(struct arena *arena, parameter_list *list, struct parameter parameter)
{
    EACH (known, *list)
        if (known->place == parameter.place &&
            (parameter.place == IN_HEADER ? slice_equal_nocase : slice_equal)(known->name, parameter.name)) {
            *known = parameter;
            return;
        }
    *list_push(arena, list) = parameter;
}

static bool read_parameters(const struct reading *r, struct endpoint *endpoint, parameter_list *form,
                            const struct json *operation, const struct json *list)
{
    static const char *const places[] = {
        [IN_PATH] = "path", [IN_QUERY] = "query", [IN_HEADER] = "header", [IN_COOKIE] = "cookie"};
    list = resolved(r, list);
    if (list && list->count > MAX_PARAMETERS)
        return refuse_at(r->sources, list, "there are more than 1,000 parameters here",
                         "remove those that are not used");
    EACH_JSON (entry, list) {
        const struct json *whole = resolved(r, entry), *in = json_get(whole, "in");
        struct slice name = json_text(r->arena, json_get(whole, "name")), where = json_text(r->arena, in);
        size_t place = 0;
        while (place < COUNT_OF(places) && !slice_is_one_of(where, places[place]))
            place++;
        if (whole->count == 0 || slice_is_one_of(where, "querystring"))
            continue;
        if (slice_is_one_of(where, "body")) {
            endpoint->bodies = swagger_payloads(r, whole, swagger_media_types(r, operation, "consumes"));
            endpoint->needs_body = is_required(whole);
        } else if (!json_get(whole, "name") || !in) {
            return refuse_at(r->sources, whole, "a parameter needs 'name' and 'in'",
                             "write it as {name: limit, in: query}");
        } else if (slice_is_one_of(where, "formData")) {
            put_parameter(r->arena, form, parameter_of(r, whole, name, IN_QUERY));
        } else if (place == COUNT_OF(places)) {
            return refuse_at(r->sources, in, "a parameter cannot be there",
                             "use path, query, header or cookie");
        } else if (name.len) {
            put_parameter(r->arena, &endpoint->parameters,
                          parameter_of(r, whole, name, (enum parameter_place)place));
        }
    }
    return true;
}

static bool check_size(const struct reading *r, const struct json *node)
{
    return r->arena->held_bytes <= r->max_held_bytes ||
           refuse_at(r->sources, node, "the operations up to here take more than 256 MiB",
                     "remove those that are not used");
}

static bool is_status(struct slice key)
{
    bool has_digits = key.len == 3 && is_digit(key.ptr[1]) && is_digit(key.ptr[2]);
    return slice_is_one_of(key, "default 1xx 2xx 3xx 4xx 5xx") || (has_digits && is_digit(key.ptr[0]));
}

static bool read_responses(const struct reading *r, struct endpoint *endpoint, const struct json *operation)
{
    EACH_JSON (entry, map_at(r, operation, "responses")) {
        if (slice_starts_with(entry->key, S("x-")))
            continue;
        if (!is_status(entry->key))
            return refuse_at(r->sources, entry, "this is not a status",
                             "use a code such as 200, a class such as 4XX, or default");
        const struct json *whole = resolved(r, entry);
        struct documented_response *response = list_push(r->arena, &endpoint->responses);
        response->status = entry->key;
        response->payloads = json_get(whole, "content")
                                 ? read_content(r, whole)
                                 : swagger_payloads(r, whole, swagger_media_types(r, operation, "produces"));
        EACH_JSON (header, map_at(r, whole, "headers"))
            *list_push(r->arena, &response->headers) =
                parameter_of(r, resolved(r, header), json_key(r->arena, header), IN_HEADER);
        if (!check_size(r, entry))
            return false;
    }
    return true;
}

static bool read_operation(const struct reading *r, struct slice path, const struct json *shared,
                           const struct json *member)
{
    const struct json *operation = resolved(r, member);
    struct endpoint *endpoint = list_push(r->arena, &r->contract->endpoints);
    char *method = arena_alloc(r->arena, member->key.len + 1);
    for (size_t i = 0; i < member->key.len; i++)
        method[i] = to_upper(member->key.ptr[i]);
    *endpoint =
        (struct endpoint){slice_of(method), path, json_text(r->arena, json_get(operation, "operationId"))};
    parameter_list form = {0};
    if (!read_parameters(r, endpoint, &form, operation, shared) ||
        !read_parameters(r, endpoint, &form, operation, json_get(operation, "parameters")))
        return false;
    const struct json *body = resolved(r, json_get(operation, "requestBody"));
    if (body) {
        endpoint->bodies = read_content(r, body);
        endpoint->needs_body = is_required(body);
    } else if (form.count) {
        add_swagger_form(r, endpoint, form, swagger_media_types(r, operation, "consumes"));
    }
    read_servers(r->contract, json_get(operation, "servers"));
    return read_responses(r, endpoint, operation) && check_size(r, member);
}

static bool read_operations(const struct reading *r, struct slice path, const struct json *item,
                            const struct json *shared)
{
    read_servers(r->contract, json_get(item, "servers"));
    EACH_JSON (member, item)
        if (slice_is_one_of(member->key, HTTP_METHODS) && !read_operation(r, path, shared, member))
            return false;
    return true;
}

static bool read_path(const struct reading *r, const struct json *entry)
{
    struct slice path = json_key(r->arena, entry);
    size_t open = slice_find_last_byte(path, '{');
    if (open != NOT_FOUND && !slice_contains(slice_from(path, open), S("}")))
        return refuse_at(r->sources, entry, "a brace in this path is not closed", "write it as /orders/{id}");
    if (!slice_starts_with(path, S("/")))
        path = arena_printf(r->arena, "/%.*s", FMT(path));
    /* A path item may have fields of its own beside a reference. */
    const struct json *item = resolved(r, entry), *shared = json_get(entry, "parameters");
    shared = shared ? shared : json_get(item, "parameters");
    return read_operations(r, path, entry, shared) &&
           (item == entry || read_operations(r, path, item, shared));
}

bool read_endpoints(struct contract *contract, const struct sources *sources, enum schema_dialect dialect)
{
    const struct reading r = {contract, &contract->arena, sources, dialect,
                              contract->arena.held_bytes + MAX_MODEL_BYTES};
    EACH_JSON (entry, map_at(&r, sources->files.items[0]->root, "paths"))
        if (!slice_starts_with(entry->key, S("x-")) && !read_path(&r, entry))
            return false;
    return true;
}
