/* The calls that records rule out. */
#include "core/wire/url.h"
#include "sink/stand_in.h"
#include "sink/state/answers.h"
#include "sink/state/edit.h"
#include "sink/state/etag.h"
#include "sink/state/fields.h"
#include "sink/state/study.h"

/* An error that the server would send is state's answer, and no fault of the candidate's. */
static bool decline(const struct place *p, struct call *call, struct objection objection)
{
    call->answered_by = ANSWERED_BY_STATE;
    call->response = scene_error(p->state->scene, call->request, objection);
    answer_set_header(p->state->scene->arena, call->response, "x-understudy", S("state"));
    return true;
}

/* At any depth, as edit_without() would find it. */
static bool has_field(const struct json *value, struct slice field)
{
    EACH_JSON (child, value)
        if (has_field(child, field))
            return true;
    return member_at(value, field);
}

static bool names_field(const struct place *p, const struct json *sent, struct slice field)
{
    if (json_is(sent, JSON_ARRAY) && place_is(p, "PATCH")) {
        EACH_JSON (step, sent) {
            struct slice pointers =
                arena_printf(p->arena, "%.*s/%.*s/", FMT(json_text(p->arena, json_get(step, "path"))),
                             FMT(json_text(p->arena, json_get(step, "from"))));
            for (char *slash; (slash = strchr((char *)pointers.ptr, '/'));)
                *slash = '.';
            if (slice_contains(pointers, arena_printf(p->arena, ".%.*s.", FMT(field))))
                return true;
        }
    }
    if (has_field(sent, field))
        return true;
    struct slice query = target_query(p->request->target);
    for (struct slice name, value; form_next(&query, &name, &value);) {
        name = url_decode(p->arena, name, URL_FORM);
        if (slice_equal(name, field) || slice_equal(name, arena_printf(p->arena, "filter[%.*s]", FMT(field))))
            return true;
    }
    return false;
}

/* Notes the violation, and gives the field. */
static struct slice forbidden_field(const struct place *p)
{
    const struct scene *scene = p->state->scene;
    const struct json *sent = p->collection->resource->forbidden.count ? sent_fields(p, NULL) : NULL;
    EACH (field, p->collection->resource->forbidden) {
        if (!names_field(p, sent, *field))
            continue;
        case_add_violation(scene->candidate, S("forbidden"),
                           arena_printf(scene->arena, "%.*s %.*s%.*s names the forbidden field '%.*s'",
                                        FMT(p->request->method), FMT(p->collection->host),
                                        FMT(p->collection->resource->collection), FMT(*field)));
        return *field;
    }
    return S("");
}

bool state_forbids(struct state *state, struct call *call, bool is_recorded)
{
    const struct world_host *host = world_host(state->scene->world, call->request->host);
    if (!host || !host->resources)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct place p = place_of(state, &scratch, call->request, NULL);
    struct slice field = p.collection ? forbidden_field(&p) : S("");
    if (field.len == 0 || is_recorded)
        return false;
    struct slice message = arena_printf(state->scene->arena, "%.*s may not be used.", FMT(field));
    return scene_refuse(state->scene, call, (struct objection){403, "forbidden", message, field});
}

static bool is_missing(const struct place *p, bool departed_only)
{
    const struct record *record = p->record;
    if (place_is_orphaned(p, departed_only))
        return true;
    return record && record_presence(p->collection, record) == RECORD_ABSENT &&
           (record->departed || !departed_only);
}

/* PUT creates, unless the contract has a way of its own to do that and a 404 for this. */
static bool may_create(const struct place *p)
{
    if (!place_is(p, "PUT") || p->verb.len || place_is_orphaned(p, false))
        return false;
    if (!p->endpoint || !p->collection->takes_post)
        return true;
    EACH (response, p->endpoint->responses)
        if (slice_equal(response->status, S("201")))
            return true;
    return false;
}

static bool is_stale(const struct place *p)
{
    struct record *record = p->record;
    enum presence presence = record_presence(p->collection, record);
    struct slice wanted = message_header(p->request, "if-match");
    if (presence == RECORD_PRESENT && !place_is(p, "GET HEAD") &&
        etag_is_among(record->etag, message_header(p->request, "if-none-match")))
        return true;
    if (wanted.len == 0 || presence == RECORD_ABSENT)
        return wanted.len;
    /* Production's own ETag for it may be unknown, and then only one that is known to be old is refused. */
    if (record->etag.len || record->departed || p->collection->is_closed)
        return !etag_is_among(record_etag(p->state, record), wanted);
    return record->stale_etag.len && !slice_equal(wanted, S("*")) &&
           etag_is_among(record->stale_etag, wanted);
}

static bool refuse_update(const struct place *p, struct call *call)
{
    const struct scene *scene = p->state->scene;
    const struct record *record = p->record;
    if (!place_is(p, "POST PUT PATCH") || p->verb.len ||
        record_presence(p->collection, record) == RECORD_ABSENT)
        return false;
    bool is_patch = slice_starts_with(slice_trim(p->request->body), S("["));
    if (!is_patch && p->collection->resource->read_only.count == 0)
        return false;
    struct slice after = updated_record(p, record->json.len ? record->json : S("{}"));
    if (after.len == 0)
        return record->json.len && !record->is_guess &&
               decline(p, call,
                       (struct objection){409, "patch_failed", S("The patch does not apply to the record.")});
    const struct json *old = place_parse(p, record->json), *new = place_parse(p, after);
    EACH (field, p->collection->resource->read_only)
        if (!same_value(member_at(old, *field), member_at(new, *field)))
            return scene_refuse(
                scene, call,
                (struct objection){422, "read_only",
                                   arena_printf(scene->arena, "%.*s is read-only.", FMT(*field)), *field});
    return false;
}

static bool is_duplicate(const struct place *p)
{
    const struct json *id =
        place_is(p, "POST") && p->collection->is_closed ? id_in(p, sent_fields(p, NULL)) : NULL;
    const struct documented_response *conflict =
        id && p->endpoint ? endpoint_response(p->endpoint, 409) : NULL;
    return id && (!p->endpoint || (conflict && slice_equal(conflict->status, S("409")))) &&
           collection_record(p->state, p->collection, json_text(p->arena, id))->presence == RECORD_PRESENT;
}

bool state_refuses(struct state *state, struct call *call, const struct entry *recorded)
{
    if (call->kind != CALL_WRITE && (call->kind != CALL_READ || (recorded && !state->has_studied)))
        return false;
    study_recording(state);
    AUTO_ARENA struct arena scratch = {0};
    struct place p = place_of(state, &scratch, call->request, NULL);
    if (!p.collection)
        return false;
    if (recorded && !call_succeeded(recorded->call))
        return false;
    if (is_missing(&p, recorded) && !may_create(&p))
        return decline(&p, call, (struct objection){404, "not_found", S("There is no such record.")});
    if (!p.record)
        return !recorded && is_duplicate(&p) &&
               decline(&p, call,
                       (struct objection){409, "conflict", S("A record with this id exists."),
                                          p.collection->id_field});
    /* What production sent, and got away with, is never stale. */
    bool is_as_recorded = recorded &&
                          (!p.record->departed || !message_header(call->request, "if-match").len) &&
                          etags_are_alike(recorded->call->request, call->request, "if-match");
    if (!is_as_recorded && is_stale(&p))
        return decline(
            &p, call,
            (struct objection){412, "precondition_failed", S("The record has changed since it was read.")});
    return !recorded && refuse_update(&p, call);
}
