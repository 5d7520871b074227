#include "sink/state/write.h"

#include "core/wire/url.h"
#include "sink/stand_in.h"
#include "sink/state/edit.h"
#include "sink/state/fields.h"
#include "sink/state/study.h"

/* Without `$ref`, each operation has a copy. */
static bool is_records_schema(const struct place *p, const struct json *schema)
{
    const struct json *own = p->collection->schema;
    return own && (schema == own || slice_equal(schema->raw, own->raw));
}

static bool is_about_record(const struct place *p, const struct json *shown)
{
    const struct json *schema = unwrapped_schema(p, success_schema(p, p->endpoint));
    if (!shown || place_is(p, "GET HEAD"))
        return shown;
    /* A verb may answer with something else that it made, such as a refund. */
    if (p->verb.len && schema)
        return schema == p->collection->schema;
    if (p->verb.len)
        return slice_equal(json_text(p->arena, id_in(p, shown)), p->record->id);
    return id_in(p, shown) ||
           (schema && (is_records_schema(p, schema) || field_schema(p, schema, id_field_of(p))));
}

void show_record(const struct place *p, struct message *answer)
{
    const struct record *record = p->record;
    const struct json *shown = unwrapped(p, place_parse(p, answer->body));
    answer_set_header(p->arena, answer, "etag", record_etag(p->state, p->record));
    if (!is_about_record(p, shown))
        return;
    struct slice json = record->json;
    if (record->is_guess)
        json = edit_merge(p->arena, shown->raw, place_parse(p, json), MERGE_SHALLOW);
    const struct json *schema = unwrapped_schema(p, success_schema(p, p->endpoint));
    if (record->is_summary || (record->departed && schema != p->collection->schema))
        json = fitted_value(p, schema, json);
    answer->body = edit_replace(p->arena, answer->body, shown,
                                edit_without(p->arena, json, p->collection->resource->forbidden));
}

static struct slice aliased(const struct place *p, struct slice json)
{
    return alias_apply(p->arena, p->state->recording->sides.aliases, S(""), json);
}

/* The record with what a write changed on production's side. */
static struct slice with_effect_of(const struct place *p, struct slice json,
                                   const struct recorded_write *write)
{
    struct slice changes =
        edit_changes(p->arena, place_parse(p, write->before), place_parse(p, write->after));
    return edit_merge(p->arena, json, place_parse(p, aliased(p, changes)), MERGE_SHALLOW);
}

static bool shows_effect(const struct recorded_write *write)
{
    return write && write->before.len && write->after.len;
}

/* Later reads of production's are measured against this. */
static void reach(const struct place *p, const struct recorded_write *write)
{
    if (write && (write->after.len || place_deletes(p))) {
        struct slice json = write->before.len || !write->answered.len ? write->after : write->answered;
        p->record->baseline = arena_copy(p->state->scene->arena, aliased(p, json));
        p->record->as_of = write->entry;
    }
}

/* Calls made side by side arrive in any order, so a write is only known to be left out once its turn is over.
 */
static bool follows_omission(const struct record *record, const struct entry *entry)
{
    EACH (write, record->writes)
        if (write->entry < entry && !write->entry->served && write->entry->turn != entry->turn)
            return true;
    return false;
}

static const struct recorded_write *last_made(const struct record *record)
{
    const struct recorded_write *last = NULL;
    EACH (write, record->writes)
        last = write->entry->served ? write : last;
    return last;
}

static enum certainty certainty_of(const struct record *record)
{
    return record->is_guess ? STATE_GUESSES : STATE_KNOWS;
}

static void write_in_step(const struct place *p, const struct call *call, const struct recorded_write *write)
{
    struct record *record = p->record;
    const struct recorded_write *last = write ? last_made(record) : NULL;
    struct slice json = last ? aliased(p, last->after) : outcome_of_write(p, call->response, record->json);
    if (json.len || place_deletes(p) || (last != write && record->presence == RECORD_ABSENT))
        record_write(p->state, p->collection, record, json);
    else
        record_obscure(p->state, p->collection, record);
    record->etag =
        last ? last->etag : arena_copy(p->state->scene->arena, message_header(call->response, "etag"));
    record->baseline = record->json;
    record->as_of = last ? last->entry : record->as_of;
}

enum certainty write_as_recorded(struct place *p, const struct entry *entry, struct call *call)
{
    struct record *record = p->record;
    const struct recorded_write *write = record_write_of(record, entry);
    if (!record_is_astray(record) || place_deletes(p) || !record->json.len || p->creates) {
        write_in_step(p, call, write);
        return STATE_SILENT;
    }
    struct slice json = record->json;
    if (shows_effect(write))
        json = with_effect_of(p, json, write);
    else if (p->verb.len)
        json = outcome_of_write(p, call->response, json);
    if (!p->verb.len) {
        json = place_is(p, "PATCH") && !json_is(sent_fields(p, NULL), JSON_OBJECT) ? record->json : json;
        record->is_guess = record->is_guess || update_loses_values(p, json);
        json = updated_record(p, json);
    }
    if (json.len)
        record_write(p->state, p->collection, record, json);
    else
        record_obscure(p->state, p->collection, record);
    reach(p, write);
    if (!record->departed && !follows_omission(record, entry)) {
        record->etag = write ? write->etag : record->etag;
        return STATE_SILENT;
    }
    show_record(p, call->response);
    return certainty_of(record);
}

/* What a similar write of production's did to its own record. */
static const struct recorded_write *precedent_write(const struct place *p, struct precedent precedent,
                                                    struct record **record)
{
    EACH (written, p->collection->written) {
        *record = *written;
        if (record_write_of(*record, precedent.similar))
            return record_write_of(*record, precedent.similar);
    }
    *record = NULL;
    return NULL;
}

/* A record modelled on production's has none of the fields that only production sent. */
static struct slice modelled_record(const struct place *p, const struct entry *similar, struct slice model)
{
    struct place theirs = *p;
    theirs.request = similar->call->request;
    const struct json *shown = place_parse(p, model), *ours = sent_fields(p, shown);
    struct slice json = created_record(p, model);
    EACH_JSON (member, sent_fields(&theirs, shown)) {
        struct slice name = json_key(p->arena, member);
        const struct json *echo = member_named(shown, name);
        if (!echo || (!member_named(ours, name) && same_value(echo, member)))
            json = edit_set(p->arena, json, name, S(""));
    }
    return json;
}

/* Each only where the contract has room for it. */
static struct slice with_implied(const struct place *p, struct slice json, const struct json *implied)
{
    EACH_JSON (member, implied) {
        const struct json *field = field_schema(p, p->collection->schema, member->key);
        if ((field || !p->collection->schema) && value_fits(p, field, member->raw))
            json = edit_set(p->arena, json, member->key, member->raw);
    }
    return json;
}

static bool is_taken(const struct place *p, const struct json *id)
{
    return !id || collection_knows(p->collection, json_text(p->arena, id));
}

static bool create(struct place *p, struct precedent precedent, struct message *answer)
{
    struct collection *c = p->collection;
    const struct json *drafted = record_in(p, place_parse(p, answer->body));
    bool is_modelled = precedent.similar && precedent.is_draft_modelled;
    struct slice json = is_modelled && drafted ? modelled_record(p, precedent.similar, drafted->raw)
                                               : created_record(p, S(""));
    json = with_implied(p, json, precedent.implied);
    const struct json *chosen = id_in(p, sent_fields(p, NULL));
    struct record *theirs = NULL;
    if (precedent.replaces)
        precedent_write(p, precedent, &theirs);
    bool has_only_example = !precedent.is_draft_modelled && !c->schema && !c->resource->data;
    struct slice id;
    if (p->record)
        id = spelled_id(p, p->record->id);
    else if (chosen && id_in(p, place_parse(p, json)) &&
             !json_is(json_get(field_schema(p, c->schema, c->id_field), "readOnly"), JSON_TRUE))
        id = chosen->raw;
    else if (theirs)
        id = drafted ? id_in(p, drafted)->raw : spelled_id(p, theirs->id);
    else if (!drafted && !c->id_field.len && !c->is_closed)
        return false;
    else if (precedent.is_draft_modelled && !is_taken(p, id_in(p, drafted)) && (is_modelled || !c->is_closed))
        id = id_in(p, drafted)->raw;
    else
        id = mint_id(p, is_modelled || has_only_example ? id_in(p, drafted) : NULL);
    bool has_own_path = p->record;
    if (!p->record)
        p->record = collection_record(p->state, c, json_text(p->arena, place_parse(p, id)));
    if (p->record->presence == RECORD_UNKNOWN && !has_own_path)
        record_learn(p->state, c, p->record, S(""));
    if (!id_in(p, place_parse(p, json)))
        json = edit_merge(p->arena, edit_set(p->arena, S("{}"), id_field_of(p), id), place_parse(p, json),
                          MERGE_SHALLOW);
    json = edit_set(p->arena, json, id_field_of(p), id);
    record_write(p->state, c, p->record, fitted_value(p, c->schema, json));
    p->record->is_guess = fitting_loses_values(p, json);
    p->record->is_summary = false;
    if (!has_own_path && (answer->status == 201 || message_header(answer, "location").len)) {
        AUTO_BUFFER struct buffer location = {0};
        buffer_printf(&location, "%.*s/", FMT(c->path));
        url_encode(&location, p->record->id, URL_PATH);
        answer_set_header(p->arena, answer, "location", buffer_move(&location, p->arena));
    }
    return true;
}

/* Of another record's changes, only its status tells anything of this one. */
static struct slice with_status_of(const struct place *p, struct slice json,
                                   const struct recorded_write *write)
{
    EACH_JSON (change, place_parse(p, edit_changes(p->arena, place_parse(p, write->before),
                                                   place_parse(p, write->after))))
        if (slice_is_one_of(change->key, "status state"))
            return edit_set(p->arena, json, change->key, change->raw);
    return S("");
}

static void apply_verb(const struct place *p, struct precedent precedent, const struct message *answer)
{
    struct record *record = p->record, *theirs;
    const struct recorded_write *write = precedent_write(p, precedent, &theirs);
    struct slice json = {0};
    if (record->json.len && shows_effect(write))
        json = theirs == record ? with_effect_of(p, record->json, write)
                                : with_status_of(p, record->json, write);
    else if (record->json.len && precedent.similar && precedent.is_draft_modelled)
        json = with_status_of(p, record->json,
                              &(struct recorded_write){.before = record->json,
                                                       .after = outcome_of_write(p, answer, record->json)});
    else if (write && theirs == record)
        json = aliased(p, write->after);
    if (!json.len && record->json.len)
        json = record_after_verb(p, record->json, p->verb);
    if (!json.len) {
        record_obscure(p->state, p->collection, record);
        return;
    }
    const struct json *now = place_parse(p, json), *sent = sent_fields(p, now);
    EACH_JSON (member, json_is(sent, JSON_OBJECT) ? sent : NULL) {
        const struct json *old = member_named(now, member->key);
        /* Only what production's verb changed: a refund's `amount` is not the order's. */
        if (old && shows_effect(write) &&
            !same_value(member_named(place_parse(p, write->before), member->key),
                        member_named(place_parse(p, write->after), member->key)))
            json = edit_set(p->arena, json, member->key, member->raw);
    }
    record_write(p->state, p->collection, record, json);
}

static void update(const struct place *p)
{
    struct record *record = p->record;
    bool is_known = record->json.len;
    struct slice old =
        is_known ? record->json : edit_set(p->arena, S("{}"), id_field_of(p), spelled_id(p, record->id));
    struct slice json = updated_record(p, old);
    record->is_guess =
        ((record->is_guess || !is_known) && !place_is(p, "PUT")) || update_loses_values(p, old);
    record_write(p->state, p->collection, record, json.len ? json : old);
}

static void delete (const struct place *p, struct message *answer)
{
    if (p->record->json.len && success_schema(p, p->endpoint) == p->collection->schema &&
        p->collection->schema)
        show_record(p, answer);
    const struct json *id = id_in(p, unwrapped(p, place_parse(p, answer->body)));
    if (id)
        answer->body = edit_replace(p->arena, answer->body, id, spelled_id(p, p->record->id));
    answer_set_header(p->arena, answer, "etag", S(""));
    record_write(p->state, p->collection, p->record, S(""));
    p->record->is_guess = false;
}

enum certainty write_departing(struct place *p, struct precedent precedent, struct message *answer)
{
    struct collection *c = p->collection;
    bool is_new = p->record ? record_presence(c, p->record) == RECORD_ABSENT : place_is(p, "POST");
    if (is_new ? !create(p, precedent, answer) : !p->record)
        return STATE_SILENT;
    struct record *record = p->record;
    if (place_deletes(p))
        delete (p, answer);
    else if (p->verb.len)
        apply_verb(p, precedent, answer);
    else if (!is_new)
        update(p);
    record->departed = c->departed = true;
    if (precedent.replaces)
        reach(p, record_write_of(record, precedent.similar));
    if (record->json.len && !p->verb.len && answer_is_undescribed(p, answer)) {
        answer->body = edit_set(p->arena, S("{}"), id_field_of(p), spelled_id(p, record->id));
        answer_set_header(p->arena, answer, "content-type", S("application/json"));
    }
    if (record->json.len)
        show_record(p, answer);
    /* The record is known, but without a contract or a dataset not whether the server would answer so. */
    return precedent.is_draft_modelled && !c->is_closed ? STATE_GUESSES : certainty_of(record);
}
