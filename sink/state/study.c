#include "sink/state/study.h"

#include "core/wire/url.h"
#include "sink/state/edit.h"
#include "sink/state/fields.h"
#include "sink/state/page.h"

struct place place_of_write(struct state *state, struct arena *arena, const struct call *call)
{
    struct place p = place_of(state, arena, call->request, NULL);
    if (!p.collection || p.record || !place_is(&p, "POST PUT"))
        return p;
    const struct json *id = id_in(&p, record_in(&p, place_parse(&p, call->response->body)));
    struct slice text =
        id ? json_text(arena, id) : target_last_segment(message_header(call->response, "location"));
    p.record = text.len ? collection_record(state, p.collection, text) : NULL;
    p.creates = place_is(&p, "POST");
    return p;
}

/* An answer such as {"status":"cancelled"} shows a part of the record. {"status":"ok"} does not. */
static struct slice with_shown_part(const struct place *p, struct slice record, const struct json *shown)
{
    const struct json *old = place_parse(p, record);
    bool shows = false;
    EACH_JSON (member, shown) {
        struct slice name = json_key(p->arena, member);
        if (!member_named(old, name) || member == id_in(p, shown) ||
            slice_is_one_of(json_text(p->arena, member), "ok success done accepted error"))
            continue;
        record = edit_set(p->arena, record, name, member->raw);
        shows = true;
    }
    return shows ? record : S("");
}

struct slice outcome_of_write(const struct place *p, const struct message *answer, struct slice before)
{
    if (place_deletes(p))
        return S("");
    const struct json *shown = unwrapped(p, place_parse(p, answer->body)), *id = id_in(p, shown);
    bool is_itself = slice_equal(json_text(p->arena, id), p->record->id);
    if (is_itself && shown->count > 1 && (p->creates || place_is(p, "PUT")) && !before.len)
        return shown->raw;
    struct slice after = before;
    if (p->creates && !before.len)
        after = edit_set(p->arena, created_record(p, S("{}")), id_field_of(p),
                         id ? id->raw : spelled_id(p, p->record->id));
    else if (!p->verb.len && (before.len || place_is(p, "PUT")))
        after = updated_record(p, before.len ? before : S("{}"));
    if (is_itself && shown->count > 1)
        return edit_merge(p->arena, after.len ? after : S("{}"), shown, MERGE_SHALLOW);
    if (!p->verb.len)
        return after;
    after = id ? S("") : with_shown_part(p, before, shown);
    return after.len || !before.len ? after : record_after_verb(p, before, p->verb);
}

static struct slice keep(const struct place *p, struct slice text)
{
    return arena_copy(p->state->scene->arena, text);
}

static void study_write(struct state *state, struct arena *arena, const struct entry *entry,
                        const struct call *call)
{
    struct place p = place_of_write(state, arena, call);
    struct record *record = p.record;
    if (!record)
        return;
    bool is_new = p.creates || (call->response->status == 201 && !p.verb.len);
    if (is_new && record->presence == RECORD_UNKNOWN && record->writes.count == 0)
        record_learn(state, p.collection, record, S(""));
    if (record->writes.count == 0)
        *list_push(state->scene->arena, &p.collection->written) = record;
    struct slice after = keep(&p, outcome_of_write(&p, call->response, record->latest));
    struct slice etag = p.verb.len ? S("") : keep(&p, message_header(call->response, "etag"));
    *list_push(state->scene->arena, &record->writes) =
        (struct recorded_write){entry, record->latest, after, etag, after};
    record->latest = after.len || place_deletes(&p) ? after : record->latest;
}

/* A record as one answer to a read shows it. */
struct sighting {
    const struct entry *entry;
    struct record *record;
    struct slice json, etag;
    bool is_summary;
};

static void adopt(const struct place *p, const struct sighting *s)
{
    struct record *record = s->record;
    record_learn(p->state, p->collection, record, s->json);
    record->baseline = record->json;
    record->etag = keep(p, s->etag);
    record->is_summary = s->is_summary;
    record->is_guess = false;
    record->as_of = s->entry;
}

/* The first sighting is how the record starts, unless a write came before it. */
static void note_while_studying(const struct place *p, const struct sighting *s)
{
    struct record *record = s->record;
    struct slice json = s->is_summary ? edit_merge(p->arena, record->latest.len ? record->latest : S("{}"),
                                                   place_parse(p, s->json), MERGE_SHALLOW)
                                      : s->json;
    record->latest = keep(p, json);
    if (record->writes.count) {
        struct recorded_write *last = &record->writes.items[record->writes.count - 1];
        if (!last->was_read_after && json.len) {
            last->after = record->latest;
            last->etag = s->etag.len ? keep(p, s->etag) : last->etag;
        }
        last->was_read_after = last->was_read_after || !s->is_summary;
    } else if ((!record->as_of || (record->is_summary && !s->is_summary)) &&
               !recording_wrote_before(p->state->recording, s->entry, record->id)) {
        adopt(p, s);
    }
}

/* What has changed on production's side since, and the candidate has left alone, changes on its side too. */
static void catch_up(const struct place *p, const struct sighting *s)
{
    struct record *record = s->record;
    if (!record->json.len || !s->json.len || !record->baseline.len || s->is_summary ||
        (record->as_of && s->entry <= record->as_of))
        return;
    const struct json *baseline = place_parse(p, record->baseline), *own = place_parse(p, record->json);
    struct slice json = record->json;
    EACH_JSON (change, place_parse(p, edit_changes(p->arena, baseline, place_parse(p, s->json))))
        if (same_value(member_named(baseline, change->key), member_named(own, change->key)))
            json = edit_set(p->arena, json, change->key, change->raw);
    record_learn(p->state, p->collection, record, json);
    record->baseline = keep(p, s->json);
    record->as_of = s->entry;
}

static void note_while_playing(const struct place *p, const struct sighting *s)
{
    if (record_is_astray(s->record))
        catch_up(p, s);
    else if (!s->is_summary || (!s->record->as_of && !s->record->change) ||
             (s->record->is_summary && s->entry > s->record->as_of))
        adopt(p, s);
}

typedef void sighting_handler(const struct place *p, const struct sighting *s);

static bool shows_all_fields(const struct place *p)
{
    return target_query(p->request->target).len == 0;
}

static void look_at_read(const struct place *p, const struct entry *entry, const struct message *answer,
                         sighting_handler *note)
{
    const struct json *body = answer->status == 200 ? place_parse(p, answer->body) : NULL;
    if (p->record) {
        const struct json *shown = unwrapped(p, body);
        if (shown || answer->status == 404)
            note(p, &(struct sighting){entry, p->record, shown ? shown->raw : S(""),
                                       message_header(answer, "etag"), shown && !shows_all_fields(p)});
        return;
    }
    EACH_JSON (item, items_in(p, body)) {
        struct slice id = json_text(p->arena, id_in(p, item));
        if (id.len)
            note(p, &(struct sighting){entry, collection_record(p->state, p->collection, id), item->raw,
                                       .is_summary = true});
    }
}

void learn_from_read(const struct place *p, const struct entry *entry, const struct message *answer)
{
    look_at_read(p, entry, answer, note_while_playing);
}

/* Records that were read singly before this page showed them move to their places in it. */
static void take_order(const struct place *p, const struct json *items)
{
    struct collection *c = p->collection;
    EACH_JSON (item, items) {
        struct record *record = collection_record(p->state, c, json_text(p->arena, id_in(p, item)));
        for (size_t i = c->ordered; !record->is_ordered && i < c->found.count; i++) {
            if (c->found.items[i] != record)
                continue;
            c->found.items[i] = c->found.items[c->ordered];
            c->found.items[c->ordered++] = record;
            record->is_ordered = true;
        }
    }
}

static void study_page(const struct place *p, const struct message *answer, const struct json *items)
{
    struct collection *c = p->collection;
    struct query q = query_of(p);
    struct recorded_page page = page_read(p, &q, answer);
    struct slice last_id = {0};
    bool are_all_known = true;
    EACH_JSON (item, items) {
        last_id = json_text(p->arena, id_in(p, item));
        are_all_known = are_all_known && last_id.len && collection_knows(c, last_id);
    }
    if (page.next_cursor.len && last_id.len)
        *list_push(p->state->scene->arena, &c->cursors) =
            (struct recorded_cursor){keep(p, page.next_cursor), keep(p, last_id)};
    c->list_answer = c->list_answer ? c->list_answer : message_copy(p->state->scene->arena, answer);
    bool follows_on =
        q.cursor.len ? slice_equal(q.cursor, c->listed_last_id) || slice_equal(q.cursor, c->listed_cursor)
                     : q.offset <= c->listed;
    if (q.filters.count || q.is_obscure || !follows_on || !are_all_known)
        return;
    c->listed = max_size(c->listed, q.offset + items->count);
    c->listed_last_id = keep(p, last_id);
    c->listed_cursor = keep(p, page.next_cursor);
    c->is_whole = c->is_whole || page.is_last;
    take_order(p, items);
}

static void study_read(struct state *state, struct arena *arena, const struct entry *entry,
                       const struct call *call)
{
    struct place p = place_of(state, arena, call->request, call->response);
    if (!p.collection || !place_is(&p, "GET"))
        return;
    look_at_read(&p, entry, call->response, note_while_studying);
    const struct json *body = call->response->status == 200 ? place_parse(&p, call->response->body) : NULL;
    if (p.record && unwrapped(&p, body) && !p.collection->item_answer && shows_all_fields(&p))
        p.collection->item_answer = message_copy(state->scene->arena, call->response);
    else if (!p.record && items_in(&p, body))
        study_page(&p, call->response, items_in(&p, body));
}

static void study(struct state *state, const struct entry *entry, bool again)
{
    const struct call *recorded = entry->call;
    bool is_write = recorded->kind == CALL_WRITE && call_succeeded(recorded);
    if (!recorded->response || (!is_write && recorded->kind != CALL_READ))
        return;
    AUTO_ARENA struct arena scratch = {0};
    const alias_list *aliases = state->recording->sides.aliases;
    struct call call = {alias_apply_to_message(&scratch, aliases, recorded->request),
                        alias_apply_to_message(&scratch, aliases, recorded->response)};
    if (!again) {
        (is_write ? study_write : study_read)(state, &scratch, entry, &call);
        return;
    }
    struct place p = place_of(state, &scratch, call.request, call.response);
    if (p.collection && place_is(&p, "GET"))
        learn_from_read(&p, entry, call.response);
}

void study_recording(struct state *state)
{
    if (state->has_studied)
        return;
    state->has_studied = true;
    EACH (entry, state->recording->entries)
        study(state, entry, false);
    /* The candidate may have polled its way past the first answers. */
    EACH (entry, state->recording->entries)
        if (entry->served && entry->call->kind == CALL_READ)
            study(state, entry, true);
}
