#include "sink/near.h"

#include "core/case/operation.h"
#include "core/wire/url.h"

enum { COST_OF_SPELLING = 1, COST_OF_PRESENTATION = 2, COST_OF_FILTER = 8 };

struct leeway {
    struct arena *arena;
    size_t distance;
    size_t dropped;      /* parameters that only production sent */
    bool filter_differs; /* one side narrows the answer by a parameter that the other lacks */
};

static bool is_query_name(struct slice key)
{
    return slice_is_one_of(key,
                           "q query question search search_query searchQuery term text keyword keywords");
}

static bool is_presentation_name(struct slice key)
{
    return slice_is_one_of(key,
                           "limit count size page_size pageSize per_page max_results maxResults k top_k "
                           "topK sort sort_by order_by expand fields include format verbose lang locale");
}

static struct slice folded(struct arena *arena, struct slice text)
{
    text = slice_trim(text);
    char *out = arena_bytes(arena, text.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!is_space(text.ptr[i]))
            out[len++] = to_lower(text.ptr[i]);
        else if (!is_space(text.ptr[i - 1]))
            out[len++] = ' ';
    }
    return slice_at(out, len);
}

/* Letter case matters in an id, which is one word under a name that is not a query's. */
static bool is_respelled(struct arena *arena, const struct document_change *change)
{
    if (!json_is(change->before, JSON_STRING) || !json_is(change->after, JSON_STRING))
        return false;
    struct slice text = folded(arena, json_text(arena, change->before));
    return (is_query_name(change->key) || slice_contains(text, S(" "))) &&
           slice_equal(text, folded(arena, json_text(arena, change->after)));
}

/* A flag or a plain word. Without an id, a number, an address or the query, it is another read. */
static bool is_optional_filter(struct arena *arena, struct slice key, const struct json *value)
{
    struct slice text = json_text(arena, value);
    for (size_t i = 0; i < text.len; i++)
        if (is_digit(text.ptr[i]) || text.ptr[i] == '@')
            return false;
    return value->count == 0 && !is_query_name(key) && !slice_ends_with_nocase(key, S("id"));
}

static bool allow(void *user, const struct document_change *change)
{
    struct leeway *leeway = user;
    if (change->before && change->after) {
        leeway->distance += COST_OF_SPELLING;
        return is_respelled(leeway->arena, change);
    }
    const struct json *value = change->before ? change->before : change->after;
    if (!value || slice_ends_with(change->path, S("]")))
        return false;
    leeway->dropped += value == change->before;
    if (is_presentation_name(change->key) || slice_is_one_of(value->raw, "null \"\" [] {}")) {
        leeway->distance += COST_OF_PRESENTATION;
        return true;
    }
    leeway->distance += COST_OF_FILTER;
    leeway->filter_differs = true;
    return is_optional_filter(leeway->arena, change->key, value);
}

/* Whether the recorded read still says what it is about without the parameters that were dropped. */
static bool keeps_its_subject(const struct leeway *leeway, const struct message *recorded)
{
    for (struct slice path = target_path(recorded->target); path.len;)
        if (segment_is_id(slice_cut(&path, '/')))
            return true;
    struct operation operation = operation_of(leeway->arena, recorded);
    const struct json *body = operation_document(leeway->arena, &operation, recorded);
    return document_of_form(leeway->arena, target_query(recorded->target))->count + (body ? body->count : 0) >
           leeway->dropped;
}

size_t read_distance(const struct comparison *sides, const struct message *recorded,
                     const struct message *made)
{
    AUTO_ARENA struct arena scratch = {0};
    struct leeway leeway = {.arena = &scratch};
    struct comparison lenient = *sides;
    lenient.tolerates = allow;
    lenient.user = &leeway;
    bool is_near = requests_match(&lenient, recorded, made, COMPARE_CONTENT) &&
                   (!leeway.filter_differs || keeps_its_subject(&leeway, recorded));
    return is_near ? leeway.distance : SIZE_MAX;
}
