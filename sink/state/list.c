#include "sink/state/list.h"

#include "sink/stand_in.h"
#include "sink/state/edit.h"
#include "sink/state/fields.h"
#include "sink/state/page.h"

struct selection {
    LIST(size_t) positions;
    size_t cursor_at; /* how many come before the record that the cursor names, or NOT_FOUND */
    bool has_cursor;  /* that record is itself selected */
    bool is_guess;
};

static struct slice cursor_id(const struct place *p, const struct query *q)
{
    EACH (cursor, p->collection->cursors)
        if (slice_equal(cursor->token, q->cursor))
            return cursor->last_id;
    return q->cursor;
}

static struct selection select_records(const struct place *p, const struct query *q)
{
    const struct collection *c = p->collection;
    struct selection s = {.cursor_at = NOT_FOUND};
    struct slice cursor = cursor_id(p, q);
    size_t size = collection_size(c), leading = q->newest_first ? c->made.count : 0;
    for (size_t i = 0; i < size; i++) {
        size_t position = i < leading ? size - 1 - i : i - leading;
        struct record record = collection_at(c, position);
        bool is_selected = record.presence == RECORD_PRESENT && query_selects(q, record.json);
        if (cursor.len && slice_equal(record.id, cursor)) {
            s.cursor_at = s.positions.count;
            s.has_cursor = is_selected;
        }
        if (is_selected)
            *list_push(p->arena, &s.positions) = position;
        s.is_guess = s.is_guess || (record.is_guess && record.presence == RECORD_PRESENT);
    }
    EACH (record, c->written)
        s.is_guess = s.is_guess || (*record)->presence == RECORD_UNKNOWN;
    s.is_guess = s.is_guess || !(c->is_closed || c->is_whole) || (q->is_obscure && s.positions.count) ||
                 (cursor.len && s.cursor_at == NOT_FOUND);
    return s;
}

/* A list may show less of each record than a read does. `schema` is that of its elements. */
static struct slice listed_form(const struct place *p, const struct record *record, const struct json *schema)
{
    struct slice json = edit_without(p->arena, record->json, p->collection->resource->forbidden);
    return record->departed && schema != p->collection->schema ? fitted_value(p, schema, json) : json;
}

static const struct json *element_schema(const struct place *p, const struct json *body)
{
    const struct json *schema = success_schema(p, p->endpoint), *items = items_in(p, body);
    schema = items == body ? schema : field_schema(p, schema, items->key);
    return schema ? schema_element(contract_schemas(p->contract), schema) : NULL;
}

static struct page cut_page(const struct place *p, const struct query *q, const struct selection *s,
                            const struct json *schema)
{
    size_t total = s->positions.count, start = min_size(q->offset, total);
    if (q->cursor.len)
        start = s->cursor_at == NOT_FOUND ? total : s->cursor_at + s->has_cursor;
    size_t end = min_size(start + q->limit, total);
    bool goes_back = q->is_given[PAGING_BEFORE] && s->cursor_at != NOT_FOUND;
    if (goes_back) {
        end = s->cursor_at;
        start = end - min_size(end, q->limit);
    }
    struct page page = {.offset = q->cursor.len ? start : q->offset,
                        .count = end - start,
                        .total = total,
                        .has_more = goes_back ? start > 0 : end < total};
    AUTO_BUFFER struct buffer items = {0};
    buffer_add_byte(&items, '[');
    for (size_t i = start; i < min_size(end, s->positions.count); i++) {
        struct record record = collection_at(p->collection, s->positions.items[i]);
        json_write_comma(&items);
        buffer_add(&items, listed_form(p, &record, schema));
        page.first_id = i == start ? record.id : page.first_id;
        page.last_id = record.id;
    }
    buffer_add_byte(&items, ']');
    page.items = buffer_move(&items, p->arena);
    return page;
}

static void write_selection(const struct place *p, const struct query *q, const struct selection *s,
                            struct message *answer)
{
    struct page page = cut_page(p, q, s, element_schema(p, place_parse(p, answer->body)));
    page_write(p, q, &page, success_schema(p, p->endpoint), answer);
}

enum certainty list_answer(const struct place *p, struct message *answer)
{
    const struct collection *c = p->collection;
    if (!c->is_closed && !c->is_whole && collection_size(c) == 0)
        return STATE_SILENT;
    struct query q = query_of(p);
    if (c->list_answer)
        *answer = *message_borrow(p->arena, c->list_answer);
    else if (c->is_closed && answer_is_undescribed(p, answer))
        *answer = *json_answer(p->arena, 200, S("[]"));
    else if (!p->endpoint && !items_in(p, place_parse(p, answer->body)))
        answer->body =
            q.newest_first ? S("{\"object\":\"list\",\"data\":[],\"has_more\":false,\"url\":\"\"}") : S("[]");
    if (!items_in(p, place_parse(p, answer->body)))
        return STATE_SILENT;
    struct selection s = select_records(p, &q);
    write_selection(p, &q, &s, answer);
    return s.is_guess ? STATE_GUESSES : STATE_KNOWS;
}

/* A recorded page, while it is amended. */
struct amendment {
    const struct place *p;
    struct query q;
    slice_list items, shown_ids;
    int64_t gain;
    bool differs, is_guess;
};

/* The recorded item with the candidate's values, and no more fields than it had. */
static struct slice amended_item(const struct place *p, const struct json *item, const struct record *record)
{
    const struct json *now = place_parse(p, record->json), *baseline = place_parse(p, record->baseline);
    if (!baseline || item->count >= baseline->count)
        return record->is_guess ? edit_merge(p->arena, item->raw, now, MERGE_SHALLOW) : record->json;
    struct slice json = item->raw;
    EACH_JSON (member, item)
        if (member_named(now, member->key))
            json = edit_set(p->arena, json, member->key, member_named(now, member->key)->raw);
    return json;
}

static void amend_item(struct amendment *a, const struct json *item)
{
    const struct place *p = a->p;
    struct slice id = json_text(p->arena, id_in(p, item)), json = item->raw;
    const struct record *record = id.len ? collection_record(p->state, p->collection, id) : NULL;
    if (record && record_is_astray(record)) {
        *list_push(p->arena, &a->shown_ids) = id;
        a->differs = true;
        a->is_guess = a->is_guess || record->is_guess || a->q.is_obscure;
        if (record->presence == RECORD_ABSENT || (!record->is_guess && !query_selects(&a->q, record->json))) {
            a->gain--;
            return;
        }
        json = edit_without(p->arena, amended_item(p, item, record), p->collection->resource->forbidden);
    }
    *list_push(p->arena, &a->items) = json;
}

static bool was_shown(const struct amendment *a, struct slice id)
{
    EACH (shown, a->shown_ids)
        if (slice_equal(*shown, id))
            return true;
    return false;
}

/* The records that the candidate has created, deleted or moved, and that production's page does not show. */
static slice_list newcomers(struct amendment *a)
{
    const struct place *p = a->p;
    const struct collection *c = p->collection;
    slice_list found = {0};
    EACH (change, p->state->scene->candidate->records) {
        if (change->collection.ptr != c->path.ptr || was_shown(a, change->id))
            continue;
        const struct record *record = collection_record(p->state, p->collection, change->id);
        if (!record_is_astray(record))
            continue;
        bool was_in = record->baseline.len && query_selects(&a->q, record->baseline);
        bool is_in = record->presence == RECORD_PRESENT && query_selects(&a->q, record->json);
        if (was_in == is_in)
            continue;
        a->gain += is_in ? 1 : -1;
        a->is_guess = a->is_guess || record->is_guess || a->q.is_obscure;
        if (is_in)
            *list_push(p->arena, &found) = edit_without(p->arena, record->json, c->resource->forbidden);
    }
    return found;
}

static bool has_departed(const struct collection *c)
{
    EACH (record, c->written)
        if (record_is_astray(*record))
            return true;
    return c->departed;
}

enum certainty list_amend(const struct place *p, struct message *answer)
{
    const struct json *items = has_departed(p->collection) ? items_in(p, place_parse(p, answer->body)) : NULL;
    if (!items)
        return STATE_SILENT;
    struct amendment a = {p, query_of(p)};
    EACH_JSON (item, items)
        amend_item(&a, item);
    slice_list added = newcomers(&a);
    if (!a.differs && !added.count && !a.gain)
        return STATE_SILENT;
    bool is_first = !a.q.offset && !a.q.cursor.len, is_last = page_read(p, &a.q, answer).is_last;
    /* Where all is known, pages are cut anew, so that each record stays on exactly one of them. */
    if (!is_first || !is_last || a.items.count + added.count > a.q.limit) {
        if (!is_last && !a.q.is_given[PAGING_LIMIT] && items->count && !a.q.is_given[PAGING_PAGE])
            a.q.limit = items->count;
        struct selection s = select_records(p, &a.q);
        if (!s.is_guess && (is_last || items->count == a.q.limit)) {
            write_selection(p, &a.q, &s, answer);
            return STATE_KNOWS;
        }
    }
    AUTO_BUFFER struct buffer out = {0};
    struct page page = {0};
    buffer_add_byte(&out, '[');
    size_t leading = a.q.newest_first && is_first ? added.count : 0;
    size_t count = leading + a.items.count + (!a.q.newest_first && is_last ? added.count : 0);
    page.has_more = leading && count > a.q.limit;
    for (; page.count < (page.has_more ? a.q.limit : count); page.count++) {
        size_t i = page.count - leading;
        json_write_comma(&out);
        buffer_add(&out, page.count < leading ? added.items[leading - 1 - page.count]
                         : i < a.items.count  ? a.items.items[i]
                                              : added.items[i - a.items.count]);
    }
    buffer_add_byte(&out, ']');
    page.items = buffer_slice(&out);
    page_amend(p, &page, a.gain, answer);
    return a.is_guess ? STATE_GUESSES : STATE_KNOWS;
}
