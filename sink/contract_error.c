/* An objection in the shape that a contract gives its errors, found from the names of their fields. */
#include "core/case/document.h"
#include "sink/contract/contract.h"
#include "sink/contracted.h"
#include "sink/draft.h"

enum { MAX_NESTING = 3, MAX_SHAPES = 32 };

enum role { MESSAGE, CODE, FIELD, STATUS, KIND, FAILED, NESTED };

static const struct {
    enum role role;
    const char *names;
} roles[] = {
    {MESSAGE, "message Message msg detail title description error_description error_message errorMessage"},
    {CODE, "code Code error_code errorCode reason"},
    {FIELD, "field param parameter property pointer path loc target"},
    {STATUS, "status status_code statusCode"},
    {KIND, "type"},
    {FAILED, "success ok"},
    {NESTED, "error Error errors detail details invalid_params invalid-params violations source"},
};

struct wording {
    struct objection objection;
    struct slice message, code, field; /* as JSON */
    uint64_t seed;
};

static struct slice in_list(const struct draft *draft, struct slice json)
{
    return arena_printf(draft->arena, "[%.*s]", FMT(json));
}

static void set_first_that_fits(struct draft *draft, struct slice name, const struct slice *choices,
                                size_t count)
{
    for (size_t i = 0; i < count && !(choices[i].len && draft_set(draft, name, choices[i])); i++)
        continue;
}

#define SET_FIRST_THAT_FITS(draft, name, ...) \
    set_first_that_fits(draft, name, (struct slice[]){__VA_ARGS__}, COUNT_OF(((struct slice[]){__VA_ARGS__})))

static bool word(const struct wording *w, struct draft *draft, size_t nesting);

static void set_nested(const struct wording *w, struct draft *draft, struct slice name, size_t nesting)
{
    struct draft member = draft_member(draft, name);
    const struct json *element = schema_element(draft->schemas, member.schema);
    member.schema = element ? element : member.schema;
    /* JSON:API's "source" points at the field; Stripe's is a card. */
    if (slice_equal(name, S("source")) && !draft_member(&member, S("pointer")).schema)
        return;
    if (nesting < MAX_NESTING && word(w, &member, nesting + 1))
        draft_set(draft, name, element ? in_list(draft, member.value->raw) : member.value->raw);
}

/* The fallbacks are the words that Stripe, GitHub and RFC 9457 use, for where an `enum` refuses our own. */
static void set_role(const struct wording *w, struct draft *draft, struct slice name, enum role role,
                     size_t nesting)
{
    int status = w->objection.status;
    struct slice number = arena_printf(draft->arena, "%d", status);
    struct slice kind = status >= 500   ? S("\"api_error\"")
                        : status == 402 ? S("\"card_error\"")
                                        : S("\"invalid_request_error\"");
    if (slice_starts_with(slice_of(w->objection.code), S("idempotency")))
        kind = S("\"idempotency_error\"");
    bool is_problem = draft_member(draft, S("title")).schema != NULL;
    if (role == MESSAGE)
        SET_FIRST_THAT_FITS(draft, name, w->message, in_list(draft, w->message));
    else if (role == CODE)
        SET_FIRST_THAT_FITS(draft, name, w->code, number, S("\"invalid\""));
    else if (role == FIELD && w->field.len)
        SET_FIRST_THAT_FITS(draft, name, w->field, in_list(draft, w->field));
    else if (role == STATUS)
        SET_FIRST_THAT_FITS(draft, name, number, document_string(draft->arena, number)->raw, S("\"error\""));
    else if (role == KIND)
        SET_FIRST_THAT_FITS(draft, name, is_problem ? S("\"about:blank\"") : kind, w->code);
    else if (role == FAILED)
        draft_set(draft, name, S("false"));
    else if (role == NESTED)
        set_nested(w, draft, name, nesting);
}

static bool mentions(const struct json *value, struct slice json_string)
{
    return slice_contains(value->raw, slice_between(json_string, 1, json_string.len - 1));
}

/* Makes the draft's value: the least that its schema asks for, with the objection wherever it has a place. */
static bool word(const struct wording *w, struct draft *draft, size_t nesting)
{
    draft->value = json_parse(draft->arena, S("{}"), NULL);
    if (!draft_would_fit(draft, draft->value) &&
        !draft_generate(draft, (struct generation){.seed = w->seed, .sparse = true}))
        return false;
    if (draft->value->type == JSON_NULL && !draft_generate(draft, (struct generation){.seed = w->seed}))
        return false;
    if (draft->value->type != JSON_OBJECT) {
        struct draft element = *draft;
        element.schema = schema_element(draft->schemas, draft->schema);
        bool is_list = element.schema && nesting < MAX_NESTING && word(w, &element, nesting + 1);
        draft->value =
            json_parse(draft->arena, is_list ? in_list(draft, element.value->raw) : w->message, NULL);
        return draft_would_fit(draft, draft->value);
    }
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        for (struct slice names = slice_of(roles[i].names); names.len;) {
            struct slice name = slice_cut(&names, ' ');
            if (draft_member(draft, name).schema)
                set_role(w, draft, name, roles[i].role, nesting);
        }
    if (nesting || mentions(draft->value, w->message) || draft_set(draft, S("message"), w->message))
        return true;
    EACH_JSON (member, draft->value)
        if (draft_set(draft, json_key(draft->arena, member), w->message))
            break;
    return true;
}

static const struct payload *json_payload(const struct documented_response *response)
{
    const struct payload *payload = response ? payload_for(response->payloads, S("")) : NULL;
    return payload && json_first(payload->schema) && media_type_takes_json(payload->media_type) ? payload
                                                                                                : NULL;
}

/* The one that most operations give this status, or else any error. */
static const struct payload *usual_payload(const struct contract *contract, int status, bool of_any_error)
{
    struct tally {
        const struct payload *payload;
        size_t count;
    } tallies[MAX_SHAPES] = {0}, *best = tallies;
    endpoint_list endpoints = contract_endpoints(contract);
    EACH (endpoint, endpoints)
        EACH (response, endpoint->responses) {
            bool is_error = slice_starts_with(response->status, S("4")) ||
                            (endpoint->responses.count > 1 && slice_equal(response->status, S("default")));
            bool counts = is_error && (of_any_error || response == endpoint_response(endpoint, status));
            const struct payload *payload = counts ? json_payload(response) : NULL;
            struct tally *t = tallies;
            while (payload && t < tallies + MAX_SHAPES - 1 && t->payload &&
                   t->payload->schema != payload->schema)
                t++;
            if (!payload || (t->payload && t->payload->schema != payload->schema))
                continue;
            *t = (struct tally){payload, t->count + 1};
            best = t->count > best->count ? t : best;
        }
    return best->payload;
}

static const struct payload *error_payload(const struct contract *contract, const struct message *request,
                                           int status)
{
    const struct endpoint *endpoint = contract_route(contract, request).endpoint;
    const struct documented_response *own = endpoint ? endpoint_response(endpoint, status) : NULL;
    /* A default that stands alone describes success. */
    if (own && endpoint->responses.count == 1 && slice_equal(own->status, S("default")))
        own = NULL;
    const struct payload *payload = json_payload(own);
    payload = payload ? payload : usual_payload(contract, status, false);
    return payload ? payload : usual_payload(contract, status, true);
}

struct message *contract_error(const struct scene *scene, const struct message *request,
                               struct objection objection)
{
    const struct contract *contract = world_contract(scene->world, request->host);
    const struct payload *payload = contract ? error_payload(contract, request, objection.status) : NULL;
    if (!payload)
        return NULL;
    AUTO_ARENA struct arena scratch = {0};
    struct slice message = objection.message;
    if (objection.field.len && !slice_contains(message, objection.field))
        message = arena_printf(&scratch, "%.*s: %.*s", FMT(objection.field), FMT(message));
    struct wording w = {
        .objection = objection,
        .message = document_string(&scratch, message)->raw,
        .code = document_string(&scratch, slice_of(objection.code))->raw,
        .field = objection.field.len ? document_string(&scratch, objection.field)->raw : S(""),
        .seed = scene_seed(scene, message),
    };
    struct draft draft = {contract_schemas(contract), &scratch, payload->schema, NULL};
    if (!word(&w, &draft, 0) || (w.field.len && !mentions(draft.value, w.field)))
        return NULL;
    return marked_answer(scene->arena, objection.status, payload->media_type, draft.value->raw);
}
