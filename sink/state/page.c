#include "sink/state/page.h"

#include "core/wire/url.h"
#include "sink/stand_in.h"
#include "sink/state/edit.h"
#include "sink/state/fields.h"

enum role {
    MORE,
    TOTAL,
    COUNT,
    PAGES,
    PAGE,
    LIMIT,
    OFFSET,
    NEXT_CURSOR,
    NEXT,
    PREVIOUS,
    FIRST_ID,
    LAST_ID,
    GROUP,
    NO_ROLE
};

static const char *const role_names[NO_ROLE] = {
    [MORE] = "hasmore hasnext hasnextpage more moreresults",
    [TOTAL] = "total totalcount totalitems totalresults totalelements totalsize totalrecords odatacount",
    [COUNT] = "count",
    [PAGES] = "pages totalpages pagecount lastpage",
    [PAGE] = "page currentpage pagenumber",
    [LIMIT] = "limit perpage pagesize maxresults",
    [OFFSET] = "offset skip startat",
    [NEXT_CURSOR] = "nextcursor cursor nextpagetoken nexttoken endcursor after",
    [NEXT] = "next nextpage nexturl nextlink nextpageurl nextoffset odatanextlink",
    [PREVIOUS] = "prev previous prevpage previouspage prevurl prevpageurl",
    [FIRST_ID] = "firstid",
    [LAST_ID] = "lastid",
    [GROUP] = "meta metadata pagination paging pageinfo links responsemetadata cursors data result",
};

static enum role role_of(const struct json *member)
{
    enum role role = 0;
    while (role < NO_ROLE && !name_is_one_of(member->key, role_names[role]))
        role++;
    return role;
}

static const struct json *member_in_role(const struct json *envelope, enum role role)
{
    EACH_JSON (member, json_is(envelope, JSON_OBJECT) ? envelope : NULL) {
        const struct json *found = member->type == JSON_OBJECT ? member_in_role(member, role)
                                   : role_of(member) == role   ? member
                                                               : NULL;
        if (found)
            return found;
    }
    return NULL;
}

struct writer {
    const struct place *p;
    const struct query *q;
    const struct page *page;
    bool has_total; /* or else `count` is the total */
};

static struct slice number(const struct place *p, uint64_t value)
{
    return arena_printf(p->arena, "%llu", (unsigned long long)value);
}

static struct slice quoted(const struct place *p, struct slice text)
{
    return text.len ? document_string(p->arena, text)->raw : S("null");
}

/* What asks for the page that starts at `offset`. */
static struct slice position(const struct writer *w, size_t offset)
{
    enum paging_part style = query_style(w->q);
    if (style == PAGING_CURSOR)
        return w->page->last_id;
    return number(w->p, style == PAGING_PAGE ? offset / w->q->limit + w->q->first_page : offset);
}

static struct slice url_at(const struct writer *w, size_t offset)
{
    return query_url(w->p, w->q, query_style(w->q), position(w, offset));
}

static bool has_previous(const struct writer *w)
{
    return w->page->offset && query_style(w->q) != PAGING_CURSOR;
}

static size_t previous_offset(const struct writer *w)
{
    return w->page->offset - min_size(w->page->offset, w->q->limit);
}

static struct slice neighbour(const struct writer *w, const struct json *old, const struct json *schema,
                              size_t offset)
{
    struct slice text = json_text(w->p->arena, old);
    bool is_url = slice_contains(text, S("/")) || slice_ends_with_nocase(old->key, S("url")) ||
                  slice_ends_with_nocase(old->key, S("link"));
    bool is_number =
        old->type == JSON_NUMBER || name_is_one_of(old->key, "nextpage prevpage previouspage nextoffset");
    if (!is_url && query_style(w->q) == PAGING_CURSOR && (text.len || schema))
        return quoted(w->p, position(w, offset));
    if (!is_url && is_number && query_style(w->q) != PAGING_CURSOR)
        return value_fits(w->p, schema, position(w, offset)) ? position(w, offset)
                                                             : quoted(w->p, position(w, offset));
    return quoted(w->p, url_at(w, offset));
}

/* Empty for a member that has no part in paging. */
static struct slice value_for(const struct writer *w, const struct json *old, const struct json *schema)
{
    const struct page *page = w->page;
    switch (role_of(old)) {
    case MORE:
        return page->has_more ? S("true") : S("false");
    case TOTAL:
        return number(w->p, page->total);
    case COUNT:
        return number(w->p, w->has_total ? page->count : page->total);
    case PAGES:
        return number(w->p, (page->total + w->q->limit - 1) / w->q->limit);
    case PAGE:
        return number(w->p, page->offset / w->q->limit + w->q->first_page);
    case LIMIT:
        return number(w->p, w->q->limit);
    case OFFSET:
        return number(w->p, page->offset);
    case NEXT_CURSOR:
        return quoted(w->p, page->has_more ? page->last_id : S(""));
    case NEXT:
        return page->has_more ? neighbour(w, old, schema, page->offset + page->count) : S("null");
    case PREVIOUS:
        return has_previous(w) ? neighbour(w, old, schema, previous_offset(w)) : S("null");
    case FIRST_ID:
        return quoted(w->p, page->first_id);
    case LAST_ID:
        return quoted(w->p, page->last_id);
    case GROUP:
    case NO_ROLE:
        break;
    }
    return slice_equal(old->key, S("url")) ? quoted(w->p, target_path(w->p->request->target)) : S("");
}

static bool is_required(const struct place *p, const struct json *schema, struct slice name)
{
    EACH_JSON (required, json_get(schema, "required"))
        if (slice_equal(json_text(p->arena, required), name))
            return true;
    return false;
}

static struct slice rewritten(const struct writer *w, struct slice envelope, const struct json *schema)
{
    const struct place *p = w->p;
    /* An example may leave out the cursor that this page needs. */
    EACH_JSON (property, json_get(schema, "properties"))
        if (role_of(property) <= NEXT && !member_named(place_parse(p, envelope), property->key))
            envelope = edit_set(p->arena, envelope, property->key, S("null"));
    EACH_JSON (member, place_parse(p, envelope)) {
        struct slice name = json_key(p->arena, member), value = {0};
        const struct json *field = field_schema(p, schema, name);
        if (member->type == JSON_OBJECT && role_of(member) != NO_ROLE)
            value = rewritten(w, member->raw, field);
        else if (member->type != JSON_OBJECT && member->type != JSON_ARRAY)
            value = value_for(w, member, field);
        if (value.len == 0)
            continue;
        if (slice_equal(value, S("null")) && !value_fits(p, field, value))
            value = is_required(p, schema, name) ? S("\"\"") : S("");
        else if (member->type != JSON_OBJECT && !value_fits(p, field, value))
            continue;
        envelope = edit_set(p->arena, envelope, name, value);
    }
    return envelope;
}

static void write_links(const struct writer *w, struct message *answer)
{
    AUTO_BUFFER struct buffer links = {0};
    const struct page *page = w->page;
    if (page->has_more && !w->q->is_given[PAGING_BEFORE])
        buffer_printf(&links, ", <%.*s>; rel=\"next\"", FMT(url_at(w, page->offset + page->count)));
    if (page->has_more && query_style(w->q) != PAGING_CURSOR)
        buffer_printf(&links, ", <%.*s>; rel=\"last\"",
                      FMT(url_at(w, (page->total - 1) / w->q->limit * w->q->limit)));
    if (has_previous(w))
        buffer_printf(&links, ", <%.*s>; rel=\"prev\", <%.*s>; rel=\"first\"",
                      FMT(url_at(w, previous_offset(w))), FMT(url_at(w, 0)));
    answer_set_header(w->p->arena, answer, "link", slice_from(buffer_move(&links, w->p->arena), 2));
}

static void put_items(const struct place *p, struct message *answer, struct slice items)
{
    const struct json *old = items_in(p, place_parse(p, answer->body));
    answer->body = old ? edit_replace(p->arena, answer->body, old, items) : answer->body;
}

void page_write(const struct place *p, const struct query *q, const struct page *page,
                const struct json *schema, struct message *answer)
{
    put_items(p, answer, S("[{}]")); /* under an unusual name, an empty array would not be found again */
    const struct json *envelope = place_parse(p, answer->body);
    struct writer w = {p, q, page, member_in_role(envelope, TOTAL)};
    if (json_is(envelope, JSON_OBJECT))
        answer->body = rewritten(&w, answer->body, schema);
    put_items(p, answer, page->items);
    write_links(&w, answer);
    answer_set_header(p->arena, answer, "x-total-count", number(p, page->total));
}

static struct slice grown(const struct place *p, struct slice count, int64_t gain)
{
    uint64_t old;
    if (!slice_to_u64(count, &old) || old > INT32_MAX)
        return count;
    return number(p, (int64_t)old + gain > 0 ? (uint64_t)((int64_t)old + gain) : 0);
}

void page_amend(const struct place *p, const struct page *page, int64_t gain, struct message *answer)
{
    put_items(p, answer, page->items);
    const struct json *more = member_in_role(place_parse(p, answer->body), MORE);
    if (more && page->has_more)
        answer->body = edit_replace(p->arena, answer->body, more, S("true"));
    const struct json *total = member_in_role(place_parse(p, answer->body), TOTAL);
    if (total)
        answer->body = edit_replace(p->arena, answer->body, total, grown(p, total->raw, gain));
    const struct json *count = member_in_role(place_parse(p, answer->body), COUNT);
    if (count)
        answer->body = edit_replace(p->arena, answer->body, count,
                                    total ? number(p, page->count) : grown(p, count->raw, gain));
    answer_set_header(p->arena, answer, "x-total-count",
                      grown(p, message_header(answer, "x-total-count"), gain));
}

struct recorded_page page_read(const struct place *p, const struct query *q, const struct message *answer)
{
    const struct json *body = place_parse(p, answer->body), *items = items_in(p, body);
    const struct json *more = member_in_role(body, MORE), *next = member_in_role(body, NEXT_CURSOR);
    const struct json *total = member_in_role(body, TOTAL);
    next = next ? next : member_in_role(body, NEXT);
    total = total ? total : member_in_role(body, COUNT);
    struct recorded_page page = {.next_cursor = json_text(p->arena, next)};
    struct slice link = message_header(answer, "link");
    size_t count = items ? items->count : 0;
    uint64_t all;
    if (more || next)
        page.is_last = more ? more->type == JSON_FALSE : page.next_cursor.len == 0;
    else if (link.len)
        page.is_last = !slice_contains(link, S("next"));
    else if (slice_to_u64(total ? total->raw : message_header(answer, "x-total-count"), &all))
        page.is_last = q->offset + count >= all;
    else
        page.is_last = count < q->limit;
    return page;
}
