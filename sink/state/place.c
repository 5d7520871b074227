#include "sink/state/place.h"

#include "core/case/operation.h"
#include "core/wire/url.h"
#include "sink/state/edit.h"
#include "sink/state/names.h"
#include "sink/state/query.h"

#define BESIDE_RECORD \
    "success ok status code message msg error errors warnings meta metadata links requestid timestamp"

/* Drops the last segment from `path`. */
static struct slice pop_segment(struct slice *path)
{
    size_t slash = slice_find_last_byte(*path, '/');
    struct slice segment = slash == NOT_FOUND ? *path : slice_from(*path, slash + 1);
    *path = slice_head(*path, slash == NOT_FOUND ? 0 : slash);
    return segment;
}

static struct slice bare_path(struct slice target)
{
    struct slice path = target_path(target);
    path.len -= slice_ends_with(path, S("/")) ? 1 : slice_ends_with(path, S(".json")) ? S(".json").len : 0;
    return path;
}

static bool can_be_id(const struct json *value)
{
    return value && (value->type == JSON_NUMBER || (value->type == JSON_STRING && value->raw.len > 2));
}

const struct json *id_in(const struct place *p, const struct json *record)
{
    struct collection *c = p->collection;
    const struct json *id = c->id_field.len ? member_named(record, c->id_field) : NULL;
    if (c->id_field.len || !json_is(record, JSON_OBJECT))
        return can_be_id(id) ? id : NULL;
    for (struct slice names = id_names(p); names.len && !can_be_id(id);)
        id = member_named(record, slice_cut(&names, ' '));
    /* The path's id settles it: GET /issues/7 gives {"id":9041,"number":7}. */
    if (p->record && !slice_equal(json_text(p->arena, id), p->record->id)) {
        id = NULL;
        EACH_JSON (member, place_is(p, "GET") ? record : NULL)
            if (!id && slice_equal(json_text(p->arena, member), p->record->id) &&
                (member->type == JSON_STRING || slice_ends_with_nocase(member->key, S("number"))))
                id = member;
    }
    if (!can_be_id(id))
        return NULL;
    c->id_field = arena_copy(p->state->scene->arena, json_key(p->arena, id));
    return id;
}

const struct json *unwrapped(const struct place *p, const struct json *body)
{
    if (!json_is(body, JSON_OBJECT))
        return NULL;
    for (struct slice names = id_in(p, body) ? S("") : envelope_names(p); names.len;) {
        const struct json *inner = member_named(body, slice_cut(&names, ' '));
        if (json_is(inner, JSON_OBJECT) && (body->count == 1 || id_in(p, inner)))
            return inner;
    }
    return body;
}

const struct json *record_in(const struct place *p, const struct json *body)
{
    const struct json *record = unwrapped(p, body);
    return id_in(p, record) ? record : NULL;
}

/* Whether the contract has this member of the answer hold records, though an example may show none. */
static bool is_for_records(const struct place *p, const struct json *member)
{
    const struct json *array = field_schema(p, success_schema(p, p->endpoint), member->key);
    return array && field_schema(p, schema_element(contract_schemas(p->contract), array), id_field_of(p));
}

const struct json *items_in(const struct place *p, const struct json *body)
{
    if (!json_is(body, JSON_OBJECT))
        return json_is(body, JSON_ARRAY) ? body : NULL;
    for (struct slice names = list_names(p, p->collection->path); names.len;) {
        const struct json *member = member_named(body, slice_cut(&names, ' '));
        if (json_is(member, JSON_ARRAY))
            return member;
    }
    if (json_get(body, "id"))
        return NULL;
    EACH_JSON (member, body) {
        if (member->type == JSON_ARRAY &&
            (json_is(member->first, JSON_OBJECT) || is_for_records(p, member)) &&
            !slice_is_one_of(member->key, "errors included links warnings"))
            return member;
        if (member->type == JSON_OBJECT && slice_is_one_of(member->key, "_embedded data result"))
            return items_in(p, member);
    }
    return NULL;
}

const struct json *field_schema(const struct place *p, const struct json *schema, struct slice name)
{
    return schema ? schema_member(contract_schemas(p->contract), schema, name) : NULL;
}

const struct json *success_schema(const struct place *p, const struct endpoint *endpoint)
{
    if (!endpoint)
        return NULL;
    EACH (response, endpoint->responses) {
        const struct payload *payload = payload_for(response->payloads, S(""));
        if (slice_starts_with(response->status, S("2")) && payload)
            return schema_resolve(contract_schemas(p->contract), payload->schema);
    }
    return NULL;
}

bool answer_is_undescribed(const struct place *p, const struct message *answer)
{
    if (!p->endpoint || p->state->scene->recorded->turns.count ||
        (answer->status != 200 && answer->status != 201))
        return false;
    const struct documented_response *response = endpoint_response(p->endpoint, answer->status);
    if (!response || response->payloads.count)
        return slice_equal(answer->body, S("{}")) &&
               !json_get(success_schema(p, p->endpoint), "additionalProperties") &&
               !json_get(success_schema(p, p->endpoint), "properties");
    /* One who documents where the record is means that it is not in the body. */
    EACH (header, response->headers)
        if (slice_equal_nocase(header->name, S("location")))
            return false;
    return true;
}

/* The first of `names` that the schema has, or empty. */
static struct slice first_field(const struct place *p, const struct json *schema, struct slice names)
{
    while (names.len) {
        struct slice name = slice_cut(&names, ' ');
        if (field_schema(p, schema, name))
            return name;
    }
    return S("");
}

const struct json *unwrapped_schema(const struct place *p, const struct json *schema)
{
    if (first_field(p, schema, id_names(p)).len)
        return schema;
    const struct json *inner = field_schema(p, schema, first_field(p, schema, envelope_names(p)));
    return json_get(inner, "properties") || json_get(inner, "allOf") ? inner : schema;
}

static const struct json *listed_schema(const struct place *p, const struct endpoint *list, struct slice path)
{
    const struct json *schema = success_schema(p, list);
    const struct json *inner = field_schema(p, schema, first_field(p, schema, list_names(p, path)));
    return schema ? schema_element(contract_schemas(p->contract), inner ? inner : schema) : NULL;
}

/* The name of the parameter that ends a template, or empty. */
static struct slice last_parameter(struct slice template)
{
    struct slice segment = target_last_segment(template);
    return slice_skip(&segment, S("{")) ? slice_cut(&segment, '}') : S("");
}

/* The operation on a collection, or on any one record of it. */
static const struct endpoint *operation_on(const struct place *p, const char *method, struct slice path,
                                           bool on_record)
{
    struct slice own = target_path(p->request->target);
    struct message probe = {
        .method = slice_of(method), .scheme = p->request->scheme, .host = p->request->host};
    probe.target = arena_printf(p->arena, "%.*s%s%.*s", FMT(path), on_record ? "/0" : "",
                                FMT(slice_from(own, bare_path(own).len)));
    const struct endpoint *found = contract_route(p->contract, &probe).endpoint;
    return found && (last_parameter(found->path).len > 0) == on_record ? found : NULL;
}

static const struct endpoint *record_operation(const struct place *p, struct slice path)
{
    static const char *const methods[] = {"GET", "PUT", "PATCH", "DELETE"};
    const struct endpoint *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(methods); i++)
        found = operation_on(p, methods[i], path, true);
    return found;
}

/* The one member of an answer's schema that has an id, where the others only tell how the call went. */
static struct slice envelope_by_contract(const struct place *p, const struct json *schema)
{
    struct slice found = {0};
    EACH_JSON (property, json_get(schema, "properties")) {
        if (name_is_one_of(property->key, BESIDE_RECORD))
            continue;
        if (found.len || !first_field(p, field_schema(p, schema, property->key), id_names(p)).len)
            return S("");
        found = property->key;
    }
    return found;
}

/* {username} names its field, {issue_number} and {issueNumber} end in it, and {customer} says nothing. */
static struct slice id_field_by_contract(const struct place *p, const struct endpoint *on_record)
{
    struct slice parameter = on_record ? last_parameter(on_record->path) : S(""), one = singular(p);
    struct slice words = snake_case(p->arena, parameter);
    struct slice tail = slice_from(words, slice_find_last_byte(words, '_') + 1);
    if (slice_equal(parameter, one) || slice_ends_with_nocase(one, tail))
        parameter = tail = S("id");
    parameter = spellings(p, parameter);
    struct slice names =
        arena_printf(p->arena, "%.*s %.*s %.*s name slug code", FMT(parameter), FMT(tail), FMT(id_names(p)));
    return first_field(p, p->collection->schema, on_record ? names : id_names(p));
}

static void describe(const struct place *p)
{
    struct collection *c = p->collection;
    const struct endpoint *on_record = record_operation(p, c->path),
                          *create = operation_on(p, "POST", c->path, false);
    const struct endpoint *list = operation_on(p, "GET", c->path, false);
    c->is_described = true;
    c->takes_post = create;
    if (on_record)
        EACH (parameter, on_record->parameters)
            if (parameter->place == IN_PATH && slice_equal(parameter->name, last_parameter(on_record->path)))
                c->id_in_path = schema_resolve(contract_schemas(p->contract), parameter->schema);
    c->envelope = envelope_by_contract(p, success_schema(p, on_record ? on_record : create));
    c->schema = unwrapped_schema(p, success_schema(p, on_record));
    c->schema = c->schema ? c->schema : listed_schema(p, list, c->path);
    c->schema = c->schema ? c->schema : unwrapped_schema(p, success_schema(p, create));
    if (c->id_field.len == 0)
        c->id_field = arena_copy(p->state->scene->arena, id_field_by_contract(p, on_record));
    /* With no production behind it, a collection holds only what is put there. */
    if (p->state->scene->recorded->turns.count == 0 &&
        ((create && (on_record || list)) || operation_on(p, "PUT", c->path, true)))
        c->is_closed = true;
}

static bool is_collection(const struct place *p, struct slice path)
{
    const struct collection *c = store_find(p->state, p->request->host, path);
    if ((c && (c->is_closed || collection_size(c))) || store_resource(p->state, p->request->host, path))
        return true;
    if (p->endpoint)
        return record_operation(p, path) || listed_schema(p, operation_on(p, "GET", path, false), path);
    return is_plural(target_last_segment(path));
}

/* Whether a word such as "noah" is an id like the collection's others, and not a view of it. */
static bool is_named_in_words(const struct collection *c, struct slice word)
{
    return collection_size(c) && !segment_is_id(collection_at(c, 0).id) &&
           !slice_is_one_of(word, "me search count");
}

/* Whether the last segment of `path` is an id. `template` is the contract's path down to that segment. */
static bool ends_in_id(const struct place *p, struct slice path, struct slice template,
                       const struct message *answer)
{
    struct slice parent = path, segment = url_decode(p->arena, pop_segment(&parent), URL_PATH);
    if (parent.len == 0 || segment.len == 0 || store_resource(p->state, p->request->host, path))
        return false;
    if (p->endpoint)
        return last_parameter(template).len;
    struct collection *c = store_find(p->state, p->request->host, parent);
    if (!c && store_resource(p->state, p->request->host, parent))
        c = store_collection(p->state, p->request->host, parent);
    if (segment_is_id(segment) || (c && collection_knows(c, segment)))
        return true;
    if (!is_plural(target_last_segment(parent)) || is_plural(segment))
        return false;
    return place_is(p, "PUT PATCH DELETE") ||
           (c && c->is_closed && place_is(p, "GET HEAD") && is_named_in_words(c, segment)) ||
           (answer && place_is(p, "GET") &&
            slice_contains(answer->body, document_string(p->arena, segment)->raw));
}

/* Takes "cancel" off "/orders/7/cancel" or "/orders/7:cancel". */
static struct slice take_verb(const struct place *p, struct slice *path, struct slice *template)
{
    struct slice rest = *path, rest_of_template = *template, verb = pop_segment(&rest);
    size_t colon = slice_find_last_byte(verb, ':');
    if (colon != NOT_FOUND && place_is(p, "POST")) {
        path->len -= verb.len - colon;
        return slice_from(verb, colon + 1);
    }
    pop_segment(&rest_of_template);
    if (ends_in_id(p, *path, *template, NULL) || is_collection(p, *path) ||
        !ends_in_id(p, rest, rest_of_template, NULL))
        return S("");
    *path = rest;
    *template = rest_of_template;
    return verb;
}

static bool is_plain_http(struct arena *arena, const struct message *request)
{
    struct operation operation = operation_of(arena, request);
    return slice_is_one_of(request->method, "GET HEAD POST PUT PATCH DELETE") && !request->unfinished &&
           !message_is_grpc(request) && !message_is_websocket(request) && !request->omitted.len &&
           !operation.name.len && !operation.content.len && !message_header(request, "mcp-session-id").len &&
           !message_header(request, "x-http-method-override").len;
}

static void enter(struct place *p, struct slice path)
{
    p->collection = store_collection(p->state, p->request->host, path);
    if (p->contract && !p->collection->is_described)
        describe(p);
}

struct place place_in(struct state *state, struct arena *arena, const struct message *request,
                      struct slice path)
{
    struct place p = {state, arena, request, .contract = world_contract(state->scene->world, request->host)};
    enter(&p, bare_path(path));
    return p;
}

/* PUT /pet, as the Petstore has it. */
static struct slice id_in_body(const struct place *p)
{
    const struct json *body = place_is(p, "PUT PATCH") ? place_parse(p, p->request->body) : NULL;
    return json_text(p->arena, id_in(p, record_in(p, body)));
}

struct place place_of(struct state *state, struct arena *arena, const struct message *request,
                      const struct message *answer)
{
    struct place p = {state, arena, request, .contract = world_contract(state->scene->world, request->host)};
    struct slice path = bare_path(request->target), id = {0};
    if (!slice_starts_with(path, S("/")) || !is_plain_http(arena, request))
        return p;
    p.endpoint = p.contract ? contract_route(p.contract, request).endpoint : NULL;
    struct slice template = p.endpoint ? bare_path(p.endpoint->path) : S("");
    if (!place_is(&p, "GET HEAD"))
        p.verb = take_verb(&p, &path, &template);
    if (ends_in_id(&p, path, template, answer))
        id = url_decode(arena, pop_segment(&path), URL_PATH);
    else if (p.verb.len)
        return p;
    enter(&p, path);
    id = id.len ? id : id_in_body(&p);
    p.record = id.len ? collection_record(state, p.collection, id) : NULL;
    return p;
}

bool place_is_orphaned(const struct place *p, bool departed_only)
{
    for (struct slice path = p->collection->path; path.len;) {
        struct slice id = url_decode(p->arena, pop_segment(&path), URL_PATH);
        struct collection *c = store_find(p->state, p->request->host, path);
        if (!c || !(collection_knows(c, id) || (c->is_closed && segment_is_id(id))))
            continue;
        const struct record *parent = collection_record(p->state, c, id);
        if (record_presence(c, parent) == RECORD_ABSENT && (parent->departed || !departed_only))
            return true;
    }
    return false;
}
