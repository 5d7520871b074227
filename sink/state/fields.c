#include "sink/state/fields.h"

#include "sink/schema/generate.h"
#include "sink/state/edit.h"

enum { MAX_FORM_FIELDS = 1000, MAX_FORM_DEPTH = 16, MAX_REPAIRS = 16, MAX_SCHEMA_DEPTH = 4 };

static bool is_form(const struct place *p)
{
    return slice_equal_nocase(message_media_type(p->request), S("application/x-www-form-urlencoded")) &&
           !place_parse(p, p->request->body);
}

static struct slice typed_like(const struct place *p, const struct json *text, const struct json *like)
{
    const struct json *value = place_parse(p, json_text(p->arena, text));
    bool is_flag = json_is(like, JSON_TRUE) || json_is(like, JSON_FALSE);
    bool fits = is_flag ? json_is(value, JSON_TRUE) || json_is(value, JSON_FALSE)
                        : json_is(like, JSON_NUMBER) && json_is(value, JSON_NUMBER);
    return fits ? value->raw : text->raw;
}

/* "metadata[order]=7" is {"metadata":{"order":"7"}}. */
static const struct json *form_as_json(const struct place *p, const struct json *like)
{
    const struct json *form = document_of_form(p->arena, p->request->body);
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, S("{}"));
    EACH_JSON (field, form->count <= MAX_FORM_FIELDS ? form : NULL) {
        AUTO_ARENA struct arena scratch = {0};
        struct slice name = json_key(&scratch, field), whole = arena_copy(&scratch, buffer_slice(&text));
        for (size_t i = 1, depth = 0; i + 1 < name.len && depth < MAX_FORM_DEPTH; i++) {
            if (name.ptr[i] != '[')
                continue;
            depth++;
            if (!member_at(json_parse(&scratch, whole, NULL), slice_head(name, i)))
                whole = edit_set(&scratch, whole, slice_head(name, i),
                                 name.ptr[i + 1] == ']' || name.ptr[i + 1] == '0' ? S("[]") : S("{}"));
        }
        text.len = 0;
        buffer_add(&text, edit_set(&scratch, whole, name, typed_like(p, field, member_at(like, name))));
    }
    return place_parse(p, buffer_move(&text, p->arena));
}

const struct json *sent_fields(const struct place *p, const struct json *like)
{
    const struct json *body =
        p->endpoint ? contract_read_body(p->contract, p->arena, p->endpoint, p->request) : NULL;
    body = body ? body : is_form(p) ? form_as_json(p, like) : place_parse(p, p->request->body);
    if (!json_is(body, JSON_OBJECT) || body->count != 1)
        return body;
    struct slice name = json_key(p->arena, body->first);
    bool is_field = member_named(like, name) || field_schema(p, p->collection->schema, name);
    return is_field ? body : unwrapped(p, body);
}

static bool says(const struct json *schema, const char *keyword)
{
    return json_is(json_get(schema, keyword), JSON_TRUE);
}

static const struct json *request_schema(const struct place *p)
{
    const struct payload *body =
        p->endpoint ? payload_for(p->endpoint->bodies, message_media_type(p->request)) : NULL;
    return body ? unwrapped_schema(p, body->schema) : NULL;
}

/* What only requests have, such as a password or Stripe's `expand`, is no part of the record. */
static const struct json *stored_fields(const struct place *p, const struct json *sent)
{
    const struct json *schema = p->collection->schema, *asked = request_schema(p);
    bool is_described = field_schema(p, schema, p->collection->id_field);
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    EACH_JSON (member, json_is(sent, JSON_OBJECT) ? sent : NULL) {
        struct slice name = json_key(p->arena, member);
        const struct json *field = field_schema(p, schema, name);
        if (field ? says(field, "readOnly") || says(field, "writeOnly")
                  : is_described && field_schema(p, asked, name))
            continue;
        json_write_comma(&out);
        buffer_printf(&out, "\"%.*s\":%.*s", FMT(member->key), FMT(member->raw));
    }
    buffer_add_byte(&out, '}');
    return place_parse(p, buffer_move(&out, p->arena));
}

/* The id and what is read-only outlast any write. PUT also leaves what no request could have sent. */
static struct slice with_lasting_fields(const struct place *p, const struct json *old, struct slice new)
{
    const struct json *asked = place_is(p, "PUT") ? request_schema(p) : NULL, *now = place_parse(p, new);
    EACH_JSON (member, old) {
        struct slice name = json_key(p->arena, member);
        const struct json *field = field_schema(p, p->collection->schema, name);
        if (member == id_in(p, old) || says(field, "readOnly") ||
            (field && asked && !field_schema(p, asked, name) && !member_named(now, name)))
            new = edit_set(p->arena, new, name, member->raw);
    }
    if (place_is(p, "PUT"))
        EACH (name, p->collection->resource->read_only)
            if (member_at(old, *name) && !member_at(now, *name))
                new = edit_set(p->arena, new, *name, member_at(old, *name)->raw);
    return new;
}

static struct slice record_as_asked(const struct place *p, struct slice record)
{
    const struct json *old = place_parse(p, record), *sent = sent_fields(p, old);
    struct slice new;
    if (place_is(p, "PATCH") && json_is(sent, JSON_ARRAY)) {
        new = edit_patch(p->arena, record, sent);
    } else if (place_is(p, "PUT") && json_is(sent, JSON_OBJECT)) {
        new = stored_fields(p, sent)->raw;
    } else {
        bool removes = slice_equal_nocase(message_media_type(p->request), S("application/merge-patch+json"));
        new = edit_merge(p->arena, record, stored_fields(p, sent), removes ? MERGE_PATCH : MERGE_DEEP);
    }
    if (!json_is(place_parse(p, new), JSON_OBJECT))
        return S("");
    return with_lasting_fields(p, old, new);
}

struct slice updated_record(const struct place *p, struct slice record)
{
    struct slice new = record_as_asked(p, record);
    return new.len &&value_fits(p, p->collection->schema, record)
               ? fitted_value(p, p->collection->schema, new)
               : new;
}

bool update_loses_values(const struct place *p, struct slice record)
{
    return p->collection->schema && value_fits(p, p->collection->schema, record) &&
           fitting_loses_values(p, record_as_asked(p, record));
}

static struct slice status_field(const struct place *p)
{
    return field_schema(p, p->collection->schema, S("status")) ? S("status") : S("state");
}

/* The first of `words` that is among the statuses of the contract, as JSON; or empty. */
static struct slice status_among(const struct place *p, struct slice words)
{
    const struct json *values = json_get(field_schema(p, p->collection->schema, status_field(p)), "enum");
    while (words.len) {
        struct slice word = slice_cut(&words, ' ');
        EACH_JSON (value, values)
            if (slice_equal_nocase(json_text(p->arena, value), word))
                return value->raw;
    }
    return S("");
}

struct slice record_after_verb(const struct place *p, struct slice record, struct slice verb)
{
    static const struct {
        const char *verbs, *statuses;
    } irregular[] = {
        {"activate reactivate resume", "active"},
        {"capture confirm", "succeeded"},
        {"deactivate", "inactive"},
        {"finalize reopen", "open"},
        {"freeze", "frozen"},
        {"hold", "held on_hold"},
        {"pay", "paid"},
        {"send", "sent"},
        {"deny", "denied"},
        {"verify", "verified"},
    };
    if (verb.len == 0 || place_is(p, "DELETE"))
        return S("");
    struct slice status =
        status_among(p, arena_printf(p->arena, "%.*sd %.*sed %.*s%ced %.*s", FMT(verb), FMT(verb), FMT(verb),
                                     verb.ptr[verb.len - 1], FMT(verb)));
    for (size_t i = 0; !status.len && i < COUNT_OF(irregular); i++)
        if (slice_is_one_of(verb, irregular[i].verbs))
            status = status_among(p, slice_of(irregular[i].statuses));
    return status.len ? edit_set(p->arena, record, status_field(p), status) : status;
}

static bool is_set_by_server(const struct place *p, const struct json *field, struct slice name)
{
    if (slice_starts_with_nocase(name, S("created")) || slice_starts_with_nocase(name, S("updated")) ||
        slice_is_one_of(name, "object status state version"))
        return !field_schema(p, request_schema(p), name) || json_get(field, "enum");
    return says(field, "readOnly") && !value_fits(p, field, S("null"));
}

/* Adds the optional fields that a new record would have. One such as `failure_reason` would mislead. */
static struct slice with_usual_fields(const struct place *p, struct slice record, const struct json *schema,
                                      uint64_t seed, size_t depth)
{
    const struct schemas *schemas = contract_schemas(p->contract);
    const struct json *own = depth < MAX_SCHEMA_DEPTH ? schema_resolve(schemas, schema) : NULL,
                      *given = place_parse(p, record);
    EACH_JSON (property, json_get(own, "properties")) {
        struct slice name = json_key(p->arena, property);
        const struct json *field = schema_resolve(schemas, property), *usual = json_get(field, "default");
        AUTO_BUFFER struct buffer value = {0};
        if (member_named(given, name) || says(field, "writeOnly"))
            continue;
        if (usual)
            record = edit_set(p->arena, record, name, usual->raw);
        else if (is_set_by_server(p, field, name) &&
                 schema_generate(schemas, &value, field,
                                 (struct generation){IN_RESPONSE, seed, true, .name = name}))
            record = edit_set(p->arena, record, name, buffer_slice(&value));
    }
    EACH_JSON (part, json_get(own, "allOf"))
        record = with_usual_fields(p, record, part, seed, depth + 1);
    return record;
}

static struct slice blank_record(const struct place *p, uint64_t seed)
{
    const struct json *schema = p->collection->schema;
    struct slice record = generated_value(p, schema, seed, true);
    if (!json_is(place_parse(p, record), JSON_OBJECT))
        return S("{}");
    record = with_usual_fields(p, record, schema, seed, 0);
    struct slice first = status_among(p, S("new created open pending draft active available placed queued "
                                           "requires_payment_method succeeded"));
    if (first.len && !json_get(field_schema(p, schema, status_field(p)), "default"))
        record = edit_set(p->arena, record, status_field(p), first);
    return record;
}

struct slice created_record(const struct place *p, struct slice base)
{
    const struct collection *c = p->collection;
    bool is_blank = base.len == 0;
    if (is_blank)
        base = blank_record(p, scene_seed(p->state->scene, c->path) + collection_size(c));
    struct slice like = is_blank && collection_size(c) ? collection_at(c, 0).json : base;
    const struct json *sent = sent_fields(p, place_parse(p, like));
    struct slice confirmed =
        is_blank && says(sent, "confirm") ? record_after_verb(p, base, S("confirm")) : S("");
    return edit_merge(p->arena, confirmed.len ? confirmed : base, stored_fields(p, sent),
                      is_blank ? MERGE_SHALLOW : MERGE_DEEP);
}

static misfit_list misfits_of(const struct place *p, const struct json *schema, struct slice value)
{
    const struct json *parsed = schema ? place_parse(p, value) : NULL;
    if (!parsed)
        return (misfit_list){0};
    return schema_check(contract_schemas(p->contract), p->arena, schema, parsed,
                        (struct schema_check){IN_RESPONSE});
}

bool value_fits(const struct place *p, const struct json *schema, struct slice value)
{
    return misfits_of(p, schema, value).count == 0;
}

bool fitting_loses_values(const struct place *p, struct slice record)
{
    misfit_list misfits = misfits_of(p, p->collection->schema, record);
    const struct json *sent = misfits.count ? sent_fields(p, place_parse(p, record)) : NULL;
    EACH (misfit, misfits)
        if (misfit->kind != MISFIT_MISSING && misfit->field.len &&
            (json_is(sent, JSON_ARRAY) || member_at(sent, misfit->field)))
            return true;
    return false;
}

struct slice generated_value(const struct place *p, const struct json *schema, uint64_t seed, bool sparse)
{
    AUTO_BUFFER struct buffer out = {0};
    if (schema)
        (void)schema_generate(contract_schemas(p->contract), &out, schema,
                              (struct generation){IN_RESPONSE, seed, sparse});
    return buffer_move(&out, p->arena);
}

/* The schema at a misfit's path. */
static const struct json *schema_at(const struct place *p, const struct json *schema, struct slice path)
{
    while (schema && path.len) {
        struct slice indexes = slice_cut(&path, '.'), name = slice_cut(&indexes, '[');
        schema = name.len ? field_schema(p, schema, name) : schema;
        for (; schema && indexes.len; slice_cut(&indexes, '['))
            schema = schema_element(contract_schemas(p->contract), schema);
    }
    return schema;
}

/* A wrong value is left out. If it is required, the next round finds it missing. */
struct slice fitted_value(const struct place *p, const struct json *schema, struct slice value)
{
    for (size_t round = 0; round < MAX_REPAIRS; round++) {
        misfit_list misfits = misfits_of(p, schema, value);
        struct slice before = value;
        EACH (misfit, misfits) {
            const struct json *wanted =
                misfit->kind == MISFIT_MISSING ? schema_at(p, schema, misfit->field) : NULL;
            if (misfit->field.len)
                value =
                    edit_set(p->arena, value, misfit->field,
                             generated_value(p, wanted, scene_seed(p->state->scene, misfit->field), true));
        }
        if (slice_equal(before, value))
            break;
    }
    return value;
}
