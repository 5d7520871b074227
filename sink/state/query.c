#include "sink/state/query.h"

#include "core/wire/credential.h"
#include "core/wire/url.h"
#include "sink/state/edit.h"

enum {
    USUAL_LIMIT = 100,
    STRIPE_LIMIT = 10,
    MAX_LIMIT = 1000 * 1000,
    MAX_FILTERS = 32,
    SAMPLED_RECORDS = 64
};

static const char *const paging_names[PAGING_PARTS] = {
    [PAGING_LIMIT] = "limit perpage pagesize size maxresults top count first pagelimit take",
    [PAGING_OFFSET] = "offset skip start startat pageoffset",
    [PAGING_PAGE] = "page pagenumber pageno",
    [PAGING_CURSOR] =
        "cursor startingafter after pagetoken nexttoken startcursor nextcursor pageafter pagecursor marker",
    [PAGING_BEFORE] = "endingbefore",
};

bool name_is_one_of(struct slice name, const char *words)
{
    char letters[32];
    size_t len = 0;
    for (size_t i = 0; i < name.len && len < sizeof(letters); i++)
        if (is_alnum(name.ptr[i]))
            letters[len++] = name.ptr[i];
    return len && slice_is_one_of(slice_at(letters, len), words);
}

static enum paging_part part_named(struct slice name)
{
    enum paging_part part = 0;
    while (part < PAGING_PARTS && !name_is_one_of(name, paging_names[part]))
        part++;
    return part;
}

static bool is_field(const struct place *p, struct slice name)
{
    const struct collection *c = p->collection;
    size_t size = collection_size(c);
    AUTO_ARENA struct arena scratch = {0};
    for (size_t i = 0; i < min_size(size, SAMPLED_RECORDS); i++)
        if (member_at(json_parse(&scratch, collection_at(c, i % 2 ? size - 1 - i / 2 : i / 2).json, NULL),
                      name))
            return true;
    return field_schema(p, c->schema, name);
}

static void add_filter(const struct place *p, struct query *q, struct slice name, struct slice value)
{
    if (slice_skip(&name, S("filter[")))
        name = slice_cut(&name, ']');
    name.len -= slice_ends_with(name, S("[]")) ? 2 : 0;
    /* "all" is as a rule no value, but a way to lift a default filter. */
    if (value.len == 0 || slice_is_one_of(value, "all any"))
        return;
    if (q->filters.count == MAX_FILTERS || !is_field(p, name)) {
        q->is_obscure = true;
        return;
    }
    struct filter *filter = NULL;
    EACH (earlier, q->filters)
        filter = slice_equal(earlier->field, name) ? earlier : filter;
    filter = filter ? filter : list_push(p->arena, &q->filters);
    filter->field = name;
    *list_push(p->arena, &filter->values) = value;
    for (bool is_list = slice_contains(value, S(",")); is_list && value.len;)
        *list_push(p->arena, &filter->values) = slice_cut(&value, ',');
}

static bool only_shapes_answer(struct slice name)
{
    return is_credential_name(name) ||
           name_is_one_of(slice_cut(&name, '['), "expand include fields format pretty apiversion locale");
}

static void read_contract(const struct place *p, struct query *q)
{
    EACH (parameter, p->endpoint->parameters) {
        enum paging_part part = part_named(parameter->name);
        if (parameter->place != IN_QUERY || part == PAGING_PARTS)
            continue;
        const struct json *schema = schema_resolve(contract_schemas(p->contract), parameter->schema);
        int64_t usual = -1;
        json_to_int(json_get(schema, "default"), &usual);
        q->names[part] = parameter->name;
        if (part == PAGING_LIMIT && usual > 0)
            q->limit = (uint64_t)usual;
        if (part == PAGING_PAGE && usual == 0)
            q->first_page = 0;
    }
}

struct query query_of(const struct place *p)
{
    struct query q = {.first_page = 1};
    if (p->endpoint)
        read_contract(p, &q);
    else if (slice_ends_with_nocase(host_without_port(p->request->host), S(".stripe.com")))
        q.names[PAGING_CURSOR] = S("starting_after");
    uint64_t numbers[PAGING_PARTS] = {0};
    struct slice rest = target_query(p->request->target);
    for (struct slice name, value; form_next(&rest, &name, &value);) {
        name = url_decode(p->arena, name, URL_FORM);
        value = url_decode(p->arena, value, URL_FORM);
        enum paging_part part = part_named(name);
        if (part < PAGING_CURSOR ? slice_to_u64(value, &numbers[part]) : part < PAGING_PARTS) {
            q.names[part] = name;
            q.is_given[part] = value.len;
            q.cursor = part >= PAGING_CURSOR && value.len ? value : q.cursor;
        } else if (!only_shapes_answer(name)) {
            add_filter(p, &q, name, value);
        }
    }
    q.newest_first = slice_equal(q.names[PAGING_CURSOR], S("starting_after")) || q.names[PAGING_BEFORE].len;
    bool is_paged = !p->endpoint;
    for (size_t part = 0; part < PAGING_PARTS; part++)
        is_paged = is_paged || q.names[part].len;
    q.limit = numbers[PAGING_LIMIT] ? numbers[PAGING_LIMIT] : q.limit;
    q.limit = min_size(q.limit          ? q.limit
                       : !is_paged      ? MAX_LIMIT
                       : q.newest_first ? STRIPE_LIMIT
                                        : USUAL_LIMIT,
                       MAX_LIMIT);
    q.offset = min_size(numbers[PAGING_OFFSET], UINT32_MAX);
    if (numbers[PAGING_PAGE] > q.first_page)
        q.offset = min_size(numbers[PAGING_PAGE] - q.first_page, UINT32_MAX) * q.limit;
    return q;
}

/* Most records are turned away by this, without being parsed. */
static bool may_hold(struct slice record, const struct filter *filter)
{
    EACH (value, filter->values)
        if (slice_contains(record, *value))
            return true;
    return slice_find_byte(record, '\\') != NOT_FOUND;
}

static bool holds(struct arena *arena, const struct json *field, const struct filter *filter)
{
    EACH_JSON (element, json_is(field, JSON_ARRAY) ? field : NULL)
        if (holds(arena, element, filter))
            return true;
    EACH (value, filter->values)
        if (field && slice_equal(value_text(arena, field), *value))
            return true;
    return false;
}

bool query_selects(const struct query *q, struct slice record)
{
    EACH (filter, q->filters)
        if (!may_hold(record, filter))
            return false;
    AUTO_ARENA struct arena scratch = {0};
    const struct json *root = q->filters.count ? json_parse(&scratch, record, NULL) : NULL;
    EACH (filter, q->filters)
        if (!holds(&scratch, member_at(root, filter->field), filter))
            return false;
    return true;
}

enum paging_part query_style(const struct query *q)
{
    static const enum paging_part styles[] = {PAGING_CURSOR, PAGING_PAGE, PAGING_OFFSET};
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        if (q->is_given[styles[i]])
            return styles[i];
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        if (q->names[styles[i]].len)
            return styles[i];
    return name_is_one_of(q->names[PAGING_LIMIT], "perpage pagesize size") ? PAGING_PAGE : PAGING_OFFSET;
}

struct slice query_url(const struct place *p, const struct query *q, enum paging_part part,
                       struct slice value)
{
    const struct message *request = p->request;
    AUTO_BUFFER struct buffer url = {0};
    buffer_printf(&url, "%.*s://%.*s%.*s?", FMT(request->scheme), FMT(request->host),
                  FMT(target_path(request->target)));
    struct slice rest = target_query(request->target);
    for (struct slice name, old; form_next(&rest, &name, &old);) {
        enum paging_part other = part_named(url_decode(p->arena, name, URL_FORM));
        if (other == PAGING_LIMIT || other == PAGING_PARTS || !q->is_given[other])
            buffer_printf(&url, "%.*s=%.*s&", FMT(name), FMT(old));
    }
    struct slice usual = slice_of(paging_names[part]);
    url_encode(&url, q->names[part].len ? q->names[part] : slice_cut(&usual, ' '), URL_FORM);
    buffer_add_byte(&url, '=');
    url_encode(&url, value, URL_FORM);
    return buffer_move(&url, p->arena);
}
