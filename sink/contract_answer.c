/* An operation's successful answer, from its examples or its schema. */
#include "core/case/document.h"
#include "core/wire/url.h"
#include "sink/contract/contract.h"
#include "sink/contracted.h"
#include "sink/draft.h"
#include "sink/schema/strict.h"

enum { MAX_ECHO_DEPTH = 4, MAX_ECHOES = 128, MAX_ECHO_BYTES = 64 * 1024 };

struct answering {
    const struct contract *contract;
    struct arena *arena; /* lasts until the answer is made */
    const struct message *request;
    struct route route;
    uint64_t seed;
    size_t echoes;
};

/* A number for a status, where lower is a better answer; or 0 for one that is no success. */
static int rank_of(const struct endpoint *endpoint, struct slice written, int *status)
{
    enum { RANGE = 299, REDIRECT = 1000, DEFAULT = 2000 };
    uint64_t code;
    *status = 200;
    if (slice_equal_nocase(written, S("2XX")))
        return RANGE;
    if (slice_equal_nocase(written, S("default")))
        return DEFAULT;
    if (slice_equal_nocase(written, S("3XX")))
        code = 302;
    else if (!slice_to_u64(written, &code) || code < 200 || code > 399 || code == 304)
        return 0;
    *status = (int)code;
    if (code == 201 && slice_equal(endpoint->method, S("POST")))
        return 1;
    return code < 300 ? *status : REDIRECT + *status;
}

static const struct documented_response *success_of(const struct endpoint *endpoint, int *status)
{
    const struct documented_response *best = NULL;
    int best_rank = 0;
    EACH (response, endpoint->responses) {
        int its_status, rank = rank_of(endpoint, response->status, &its_status);
        if (rank && (!best || rank < best_rank)) {
            best = response;
            best_rank = rank;
            *status = its_status;
        }
    }
    return best;
}

static double quality_of(struct arena *arena, struct slice parameters)
{
    while (parameters.len) {
        struct slice parameter = slice_trim(slice_cut(&parameters, ';'));
        if (slice_starts_with_nocase(parameter, S("q=")))
            return strtod(arena_copy(arena, slice_from(parameter, 2)).ptr, NULL);
    }
    return 1;
}

static bool range_covers(struct slice range, struct slice media_type)
{
    if (slice_ends_with(range, S("/*")))
        return slice_equal(range, S("*/*")) ||
               slice_starts_with_nocase(media_type, slice_head(range, range.len - 1));
    return slice_equal_nocase(range, slice_trim(slice_cut(&media_type, ';')));
}

/* As real servers do, it answers in its usual type if it has none that was asked for. */
static const struct payload *accepted_payload(const struct answering *a, payload_list payloads)
{
    const struct payload *usual = payload_for(payloads, S("")), *best = usual;
    double best_quality = 0;
    for (struct slice accept = message_header(a->request, "accept"); accept.len;) {
        struct slice entry = slice_cut(&accept, ','), range = slice_trim(slice_cut(&entry, ';'));
        double quality = quality_of(a->arena, entry);
        const struct payload *covered = usual && range_covers(range, usual->media_type) ? usual : NULL;
        EACH (payload, payloads)
            if (!covered && range_covers(range, payload->media_type))
                covered = payload;
        if (covered && quality > best_quality) {
            best = covered;
            best_quality = quality;
        }
    }
    return best;
}

/* Text from a path or form may stand for a number, and a number may come back as text. */
static bool set_in_either_spelling(struct draft *draft, struct slice name, const struct json *value)
{
    const struct json *old = draft_member(draft, name).value, *other = NULL;
    if (value->type == JSON_NUMBER)
        other = document_string(draft->arena, value->raw);
    if (value->type == JSON_STRING)
        other = json_parse(draft->arena, json_text(draft->arena, value), NULL);
    if (!other || other->type >= JSON_ARRAY || other->type == JSON_NULL || other->type == value->type)
        return draft_set(draft, name, value->raw);
    bool other_first = json_is(old, other->type);
    return draft_set(draft, name, (other_first ? other : value)->raw) ||
           draft_set(draft, name, (other_first ? value : other)->raw);
}

static bool has_field(const struct draft *draft, struct slice name)
{
    struct draft member = draft_member(draft, name);
    return member.value || (member.schema && !json_is(json_get(member.schema, "writeOnly"), JSON_TRUE));
}

static void echo_fields(struct answering *a, struct draft *draft, const struct json *sent, size_t depth)
{
    EACH_JSON (value, json_is(sent, JSON_OBJECT) && depth < MAX_ECHO_DEPTH ? sent : NULL) {
        struct slice name = json_key(a->arena, value);
        if (value->raw.len > MAX_ECHO_BYTES || !has_field(draft, name) || a->echoes++ >= MAX_ECHOES)
            continue;
        struct draft member = draft_member(draft, name);
        /* Field by field, or what the schema keeps out of answers would come back with the rest. */
        if (value->type == JSON_OBJECT && json_is(member.value, JSON_OBJECT) &&
            (json_get(member.schema, "properties") || json_get(member.schema, "allOf"))) {
            echo_fields(a, &member, value, depth + 1);
            draft_set(draft, name, member.value->raw);
        } else {
            set_in_either_spelling(draft, name, value);
        }
    }
}

/* "{order_id}" is also the "id" or "number" of the answer, if it ends the path. */
static void echo_path(const struct answering *a, struct draft *draft)
{
    struct slice template = a->route.endpoint->path;
    struct slice path = slice_from(target_path(a->request->target), a->route.base.len);
    while (template.len && path.len) {
        struct slice name = slice_cut(&template, '/'), text = slice_cut(&path, '/');
        if (!slice_skip(&name, S("{")) || slice_find_byte(name, '}') != name.len - 1)
            continue;
        name.len--;
        if (template.len && slice_equal(name, S("id")) && slice_equal(a->request->method, S("POST")) &&
            slice_ends_with(template, S("s")))
            continue; /* that of the parent of what is being made */
        const struct json *value = document_string(a->arena, url_decode(a->arena, text, URL_PATH));
        if (has_field(draft, name) && set_in_either_spelling(draft, name, value))
            continue;
        struct slice own = slice_from(name, slice_find_last_byte(name, '_') + 1);
        /* Stripe's "/customers/{customer}" names the kind of record. */
        bool names_kind =
            slice_contains(a->route.endpoint->path, arena_printf(a->arena, "%.*ss/{", FMT(name)));
        if (slice_ends_with_nocase(name, S("id")) ||
            (names_kind && json_is(json_get(draft->value, "id"), JSON_STRING)))
            own = S("id");
        if (!template.len && has_field(draft, own))
            set_in_either_spelling(draft, own, value);
    }
}

/* The object inside {"data": {...}} or {"order": {...}}, or NULL. */
static const struct json *enveloped(const struct json *body)
{
    enum { MAX_ENVELOPE_MEMBERS = 4 };
    if (!json_is(body, JSON_OBJECT) || json_get(body, "id") || body->count > MAX_ENVELOPE_MEMBERS)
        return NULL;
    EACH_JSON (member, body)
        if (member->type == JSON_OBJECT && (body->count == 1 || slice_is_one_of(member->key, "data result")))
            return member;
    return NULL;
}

static void echo_request(struct answering *a, struct draft *draft)
{
    const struct json *sent = contract_read_body(a->contract, a->arena, a->route.endpoint, a->request);
    const struct json *inner = enveloped(draft->value);
    if (inner) {
        struct slice name = json_key(a->arena, inner);
        struct draft record = draft_member(draft, name);
        echo_fields(a, &record, sent, 1);
        echo_path(a, &record);
        draft_set(draft, name, record.value->raw);
    }
    echo_fields(a, draft, sent, 0);
    echo_path(a, draft);
}

/* A client that follows pages would never come to the end of examples that each promise another. */
static void end_pages(struct draft *draft, size_t depth)
{
    static const char more[] = "has_more hasMore has_next hasNext has_next_page hasNextPage";
    static const char next[] =
        "next next_page nextPage next_cursor nextCursor next_page_token nextPageToken "
        "next_token nextToken next_url next_page_url next_page_uri nextLink @odata.nextLink";
    EACH_JSON (value, json_is(draft->value, JSON_OBJECT) ? draft->value : NULL) {
        if (value->type == JSON_TRUE && slice_is_one_of(value->key, more)) {
            draft_set(draft, value->key, S("false"));
        } else if (value->type != JSON_NULL && slice_is_one_of(value->key, next)) {
            if (!draft_set(draft, value->key, S("null")) && !draft_set(draft, value->key, S("")))
                draft_set(draft, value->key, S("\"\""));
        } else if (depth < 2 && slice_is_one_of(value->key, "meta links _links paging pagination page_info "
                                                            "pageInfo response_metadata")) {
            struct draft member = draft_member(draft, value->key);
            end_pages(&member, depth + 1);
            draft_set(draft, value->key, member.value->raw);
        }
    }
}

static bool write_json(struct answering *a, const struct payload *payload, struct slice *body)
{
    struct draft draft = {contract_schemas(a->contract), a->arena, payload->schema, NULL};
    EACH (example, payload->examples) {
        /* Documents often give a JSON example as the text of one. */
        const struct json *spelled = json_parse(a->arena, json_text(a->arena, *example), NULL);
        if (!draft.value && json_first(spelled) && draft_would_fit(&draft, spelled))
            draft.value = spelled;
        if (!draft.value && draft_would_fit(&draft, *example))
            draft.value = *example;
    }
    if (!draft.value && !json_first(payload->schema) && !json_is(payload->schema, JSON_FALSE))
        draft.value = json_parse(a->arena, S("{}"), NULL);
    if (!draft.value && !draft_generate(&draft, (struct generation){.seed = a->seed}))
        return false;
    end_pages(&draft, 0);
    echo_request(a, &draft);
    AUTO_BUFFER struct buffer out = {0};
    write_compactly(&out, draft.value);
    *body = buffer_move(&out, a->arena);
    return true;
}

/* In any other media type a text example is the body itself, whatever structure its schema describes. */
static bool write_text(struct answering *a, const struct payload *payload, struct slice *body)
{
    struct draft draft = {contract_schemas(a->contract), a->arena, payload->schema, NULL};
    EACH (example, payload->examples)
        if (!draft.value && json_is(*example, JSON_STRING))
            draft.value = *example;
    if (!draft.value && !draft_generate(&draft, (struct generation){.seed = a->seed}))
        return false;
    *body = draft.value->type == JSON_STRING ? json_text(a->arena, draft.value) : draft.value->raw;
    return draft.value->type < JSON_ARRAY;
}

static void add_headers(const struct answering *a, struct arena *arena, struct message *answer,
                        parameter_list headers)
{
    EACH (header, headers) {
        if (!header->required || header_is_transport(header->name) ||
            slice_is_one_of(header->name, "content-type content-length content-encoding x-understudy"))
            continue;
        struct draft draft = {contract_schemas(a->contract), a->arena, header->schema, NULL};
        draft.value = json_get(header->whole, "example");
        if (!draft_would_fit(&draft, draft.value) &&
            !draft_generate(&draft, (struct generation){.seed = a->seed, .name = header->name}))
            continue;
        const struct json *value = json_is(draft.value, JSON_ARRAY) ? draft.value->first : draft.value;
        if (value)
            add_harmless_header(arena, answer, header->name,
                                value->type == JSON_STRING ? json_text(a->arena, value) : value->raw);
    }
    if (answer->status >= 300 && !message_header(answer, "location").ptr)
        message_add_header(arena, answer, S("location"), S("https://example.test/redirected"));
}

static uint64_t seed_of(const struct scene *scene, struct arena *arena, const struct message *request)
{
    return scene_seed(scene,
                      arena_printf(arena, "answer %.*s %.*s", FMT(request->method), FMT(request->target))) ^
           scene_seed(scene, request->body);
}

struct message *contract_answer(const struct scene *scene, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct answering a = {
        .contract = world_contract(scene->world, request->host), .arena = &scratch, .request = request};
    if (!a.contract)
        return NULL;
    a.route = contract_route(a.contract, request);
    int status = 0;
    const struct documented_response *success =
        a.route.endpoint ? success_of(a.route.endpoint, &status) : NULL;
    if (!success)
        return NULL;
    a.seed = seed_of(scene, &scratch, request);

    const struct payload *payload =
        status == 204 || status == 205 ? NULL : accepted_payload(&a, success->payloads);
    struct slice body = {0};
    if (payload &&
        !(media_type_takes_json(payload->media_type) ? write_json : write_text)(&a, payload, &body))
        return NULL;
    struct message *answer = marked_answer(scene->arena, status, payload ? payload->media_type : S(""), body);
    add_headers(&a, scene->arena, answer, success->headers);
    return answer;
}
