#include "sink/state/answers.h"

#include "sink/stand_in.h"
#include "sink/state/edit.h"
#include "sink/state/etag.h"
#include "sink/state/fields.h"
#include "sink/state/study.h"
#include "sink/state/write.h"

struct state *state_new(const struct scene *scene, struct recording *recording)
{
    struct state *state = arena_new(scene->arena, struct state);
    *state = (struct state){scene, recording};
    return state;
}

static enum certainty read_record(const struct place *p, struct message *answer, bool has_own_shape)
{
    const struct record *record = p->record;
    const struct message *model = p->collection->item_answer;
    if (record->presence != RECORD_PRESENT)
        return STATE_SILENT;
    if (!has_own_shape && model)
        *answer = *message_borrow(p->arena, model);
    const struct json *shown = unwrapped(p, place_parse(p, answer->body));
    if (!shown)
        *answer = *json_answer(p->arena, 200, S("{}"));
    show_record(p, answer);
    bool lacks_fields =
        record->is_summary && model && shown && place_parse(p, record->json)->count < shown->count;
    return record->is_guess || lacks_fields ? STATE_GUESSES : STATE_KNOWS;
}

static bool is_not_modified(const struct place *p, struct message *answer)
{
    struct slice etag = message_header(answer, "etag");
    if (!place_is(p, "GET HEAD") || answer->status != 200 ||
        !etag_is_among(etag, message_header(p->request, "if-none-match")))
        return false;
    *answer = (struct message){.status = 304};
    answer_set_header(p->arena, answer, "etag", etag);
    return true;
}

/* Gives the call `answer`, which lives in scratch memory, unless state had nothing to say. */
static void settle(const struct place *p, struct call *call, struct message *answer, enum certainty certainty)
{
    if (certainty == STATE_SILENT)
        return;
    if (!p->record)
        answer_set_header(p->arena, answer, "etag",
                          arena_printf(p->arena, "\"%016llx\"",
                                       (unsigned long long)scene_seed(p->state->scene, answer->body)));
    is_not_modified(p, answer);
    if (certainty == STATE_KNOWS)
        call->answered_by = ANSWERED_BY_STATE;
    else if (call->answered_by != ANSWERED_BY_CONTRACT)
        call->answered_by = ANSWERED_BY_STAND_IN;
    if (call->answered_by != ANSWERED_BY_CONTRACT)
        answer_set_header(p->arena, answer, "x-understudy",
                          certainty == STATE_KNOWS ? S("state") : S("stand-in"));
    call->response = message_copy(p->state->scene->arena, answer);
}

static enum certainty follow_read(const struct place *p, const struct entry *recorded, struct message *answer)
{
    int status = answer->status;
    bool asks_otherwise = !etags_are_alike(recorded->call->request, p->request, "if-none-match");
    if (place_is(p, "GET"))
        learn_from_read(p, recorded, answer);
    enum certainty certainty = STATE_SILENT;
    if (!p->record && status == 200)
        certainty = list_amend(p, answer);
    else if (!p->record && status == 304 && (asks_otherwise || p->collection->departed))
        certainty = list_answer(p, answer);
    else if (p->record &&
             ((status == 304 && asks_otherwise) ||
              (record_is_astray(p->record) && (status == 200 || status == 304 || status == 404))))
        certainty = read_record(p, answer, status == 200);
    return certainty == STATE_SILENT && asks_otherwise && is_not_modified(p, answer) ? STATE_KNOWS
                                                                                     : certainty;
}

/* Production's 412 tells of a concurrent update, which holds for any other write under that ETag. */
static void note_conflict(struct state *state, struct arena *arena, const struct call *call)
{
    struct place p = place_of(state, arena, call->request, NULL);
    struct slice sent = message_header(call->request, "if-match");
    if (p.record && !p.record->departed && etag_is_among(p.record->etag, sent)) {
        p.record->stale_etag = p.record->etag;
        p.record->etag = S("");
    }
}

bool state_is_kept(const struct state *state)
{
    return state->has_studied;
}

void state_follow(struct state *state, struct call *call, const struct entry *recorded)
{
    if (!call->response || (call->kind != CALL_READ && call->kind != CALL_WRITE))
        return;
    if (!etags_are_alike(recorded->call->request, call->request, "if-none-match"))
        study_recording(state);
    if (!state->has_studied)
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct call draft = {call->request, message_borrow(&scratch, call->response)};
    if (call->kind == CALL_READ) {
        struct place p = place_of(state, &scratch, call->request, call->response);
        if (p.collection && place_is(&p, "GET HEAD"))
            settle(&p, call, draft.response, follow_read(&p, recorded, draft.response));
    } else if (call_succeeded(call)) {
        struct place p = place_of_write(state, &scratch, call);
        if (p.record)
            settle(&p, call, draft.response, write_as_recorded(&p, recorded, &draft));
    } else if (call->response->status == 412) {
        note_conflict(state, &scratch, call);
    }
}

/* An example is of some other record: it is at least given the id that was asked for. */
static enum certainty guess_record(const struct place *p, struct message *answer)
{
    const struct json *id = p->endpoint ? id_in(p, unwrapped(p, place_parse(p, answer->body))) : NULL;
    if (!id)
        return STATE_SILENT;
    struct slice own = spelled_id(p, p->record->id);
    if (value_fits(p, field_schema(p, p->collection->schema, p->collection->id_field), own))
        answer->body = edit_replace(p->arena, answer->body, id, own);
    answer->body = edit_without(p->arena, answer->body, p->collection->resource->forbidden);
    return STATE_GUESSES;
}

void state_revise(struct state *state, struct call *call, struct precedent precedent)
{
    if (!call_succeeded(call) || (call->kind != CALL_READ && call->kind != CALL_WRITE))
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct place p = place_of(state, &scratch, call->request, NULL);
    if (!p.collection || (call->kind == CALL_READ) != place_is(&p, "GET HEAD"))
        return;
    struct message *answer = message_borrow(&scratch, call->response);
    enum certainty certainty;
    if (call->kind == CALL_WRITE)
        certainty = write_departing(&p, precedent, answer);
    else if (!p.record)
        certainty = list_answer(&p, answer);
    else if (p.record->presence == RECORD_PRESENT)
        certainty = read_record(&p, answer, false);
    else
        certainty = guess_record(&p, answer);
    settle(&p, call, answer, certainty);
}

bool state_put(struct state *state, struct slice host, struct slice collection, struct slice record)
{
    study_recording(state);
    AUTO_ARENA struct arena scratch = {0};
    struct message request = {.method = S("GET"), .scheme = S("https"), .host = host, .target = collection};
    struct place p = place_in(state, &scratch, &request, collection);
    p.collection->is_closed = true;
    const struct json *root = place_parse(&p, record), *id = id_in(&p, root);
    if (!id)
        return record.len == 0;
    struct record *put = collection_record(state, p.collection, json_text(&scratch, id));
    record_learn(state, p.collection, put, root->raw);
    put->etag = S("");
    put->is_summary = false;
    /* It holds against whatever production read under this id. */
    put->departed = p.collection->departed = true;
    return true;
}

struct slice state_get(struct state *state, struct slice host, struct slice collection, struct slice id)
{
    study_recording(state);
    struct collection *c = store_collection(state, host, collection);
    const struct record *record = collection_record(state, c, id);
    return record_presence(c, record) == RECORD_UNKNOWN || record->is_guess ? S("null") : record->json;
}

slice_list state_list(struct state *state, struct arena *arena, struct slice host, struct slice collection)
{
    study_recording(state);
    const struct collection *c = store_collection(state, host, collection);
    slice_list records = {0};
    for (size_t i = 0; i < collection_size(c); i++)
        if (collection_at(c, i).presence == RECORD_PRESENT)
            *list_push(arena, &records) = collection_at(c, i).json;
    return records;
}
