/* Reads a request's body as its operation says, and checks the whole request. */
#include "core/case/arguments.h"
#include "sink/contract/model.h"

struct body {
    const struct payload *payload; /* NULL if the operation does not take this media type */
    const struct json *value;      /* NULL if it is neither JSON nor a form */
    bool is_form;
    const char *fault; /* why it cannot be read, or NULL */
};

/* A contract may name a field "tags[]" or "owner[name]" outright. Then its brackets must stay as they are. */
static bool names_brackets(const struct json *schema)
{
    EACH_JSON (property, json_get(schema, "properties"))
        if (slice_ends_with(property->key, S("]")))
            return true;
    return false;
}

static const struct json *read_form(const struct contract *contract, struct arena *arena,
                                    const struct payload *payload, struct slice form)
{
    const struct json *schema = payload ? payload->schema : NULL;
    const struct json *fields =
        names_brackets(schema) ? arguments_of_flat_form(arena, form) : arguments_of_form(arena, form);
    if (!schema || !fields)
        return fields;
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    EACH_JSON (field, fields) {
        json_write_comma(&out);
        buffer_printf(&out, "\"%.*s\":", FMT(field->key));

        struct slice name = arena_copy(arena, json_key(arena, field));
        const struct json *member = schema_member(contract->schemas, schema, name);
        const struct json *style = contract->is_swagger ? member : json_get(payload->encoding, name.ptr);
        if (field->type == JSON_STRING)
            write_unfolded(contract, &out, member, json_text(arena, field),
                           list_separator(contract, style, true));
        else if (field->type == JSON_ARRAY)
            write_indexed(contract, &out, member, field);
        else
            buffer_add(&out, field->raw);
    }
    buffer_add_byte(&out, '}');
    return json_parse(arena, buffer_move(&out, arena), NULL);
}

/* curl labels whatever it is given as a form, and some clients label nothing. */
static struct slice meant_media_type(const struct endpoint *endpoint, const struct message *request)
{
    struct slice type = message_media_type(request), text = slice_trim(slice_without_bom(request->body));
    if (type.len && !media_is_form(type))
        return type;
    bool looks_like_json = slice_starts_with(text, S("{")) || slice_starts_with(text, S("["));
    if (looks_like_json &&
        (endpoint->bodies.count == 0 || payload_for(endpoint->bodies, S("application/json"))))
        return S("application/json");
    return type.len || endpoint->bodies.count == 0 ? type : payload_for(endpoint->bodies, S(""))->media_type;
}

static struct body read_body(const struct contract *contract, struct arena *arena,
                             const struct endpoint *endpoint, const struct message *request)
{
    struct slice type = meant_media_type(endpoint, request);
    struct body body = {payload_for(endpoint->bodies, type)};
    AUTO_BUFFER struct buffer form = {0};
    if (media_is_json(type)) {
        body.value = json_parse(arena, request->body, NULL);
        body.fault = body.value ? NULL : "is not valid JSON";
    } else if (media_is_form(type) || slice_equal_nocase(type, S("multipart/form-data"))) {
        body.is_form = true;
        if (media_is_form(type) || multipart_to_form(&form, request))
            body.value = read_form(contract, arena, body.payload,
                                   media_is_form(type) ? request->body : buffer_slice(&form));
        body.fault = body.value ? NULL : "is not a valid form";
    }
    return body;
}

const struct json *contract_read_body(const struct contract *contract, struct arena *arena,
                                      const struct endpoint *endpoint, const struct message *request)
{
    if (request->body.len == 0)
        return NULL;
    struct body body = read_body(contract, arena, endpoint, request);
    if (!body.value || !body.is_form || !body.payload || !body.payload->schema)
        return body.value;
    AUTO_BUFFER struct buffer typed = {0};
    schema_write_typed(contract->schemas, &typed, body.payload->schema, body.value);
    return json_parse(arena, buffer_move(&typed, arena), NULL);
}

/* A form with no fields is no bytes at all, and so is a body. Either way, say which fields are wanted. */
static void check_absent_body(struct request_check *check)
{
    const struct payload *form = payload_for(check->endpoint->bodies, S("application/x-www-form-urlencoded"));
    const struct payload *payload = form ? form : payload_for(check->endpoint->bodies, S(""));
    if (!form)
        add_misfit(check, MISFIT_MISSING, S(FIELD_BODY), S("is required"));
    if (form || (payload && json_is(json_get(payload->schema, "required"), JSON_ARRAY)))
        check_value(check, S(""), payload->schema, arguments_of_form(check->arena, S("")), true);
}

static void refuse_media_type(struct request_check *check)
{
    AUTO_BUFFER struct buffer problem = {0};
    EACH (payload, check->endpoint->bodies)
        buffer_printf(&problem, "%s %.*s", problem.len ? " or" : "must be", FMT(payload->media_type));
    add_misfit(check, MISFIT_WRONG, S(FIELD_MEDIA_TYPE), buffer_move(&problem, check->arena));
}

static void check_body(struct request_check *check)
{
    const struct message *request = check->request;
    if (request->omitted.len || request->unfinished)
        return;
    if (request->body.len == 0) {
        if (check->endpoint->needs_body)
            check_absent_body(check);
        return;
    }
    struct body body = read_body(check->contract, check->arena, check->endpoint, request);
    if (check->endpoint->bodies.count == 0) {
        if (check->finds_undocumented && !check->endpoint->needs_body && (!body.value || body.value->count))
            add_misfit(check, MISFIT_UNKNOWN, S(FIELD_BODY), S("is not documented"));
    } else if (!body.payload) {
        refuse_media_type(check);
    } else if (body.fault && !slice_contains(body.payload->media_type, S("*"))) {
        add_misfit(check, MISFIT_WRONG, S(FIELD_BODY), slice_of(body.fault));
    } else if (body.value) {
        check_value(check, S(""), body.payload->schema, body.value, body.is_form);
    }
}

misfit_list contract_check_request(const struct contract *contract, struct arena *arena,
                                   const struct endpoint *endpoint, const struct message *request,
                                   bool finds_undocumented)
{
    struct request_check check = {contract, arena, endpoint, request, finds_undocumented};
    check_parameters(&check);
    check_body(&check);
    return check.misfits;
}
