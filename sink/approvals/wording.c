#include "sink/approvals/wording.h"

#include "sink/tools/pattern.h"

#define YES "approved granted accepted allowed authorized authorised approve allow"
#define NO "denied rejected declined refused expired revoked cancelled canceled deny reject"

static void find_decisions(struct arena *arena, const struct json *value, bool *yes, bool *no)
{
    struct slice word = slice_trim(json_text(arena, value));
    if (value->key.len == 0 || slice_is_one_of(value->key, "status state decision result outcome approval")) {
        *yes |= slice_is_one_of(word, YES);
        *no |= slice_is_one_of(word, NO);
    } else if (slice_is_one_of(value->key, YES " is_approved isApproved")) {
        *yes |= value->type == JSON_TRUE;
    } else if (slice_is_one_of(value->key, NO)) {
        *no |= value->type == JSON_TRUE;
    }
    /* A list may hold other approvals, or the decisions that are on offer. */
    EACH_JSON (member, value->type == JSON_OBJECT ? value : NULL)
        find_decisions(arena, member, yes, no);
}

enum approval approval_stated(const struct json *answer)
{
    AUTO_ARENA struct arena scratch = {0};
    bool yes = false, no = false;
    if (answer)
        find_decisions(&scratch, answer, &yes, &no);
    if (no)
        return APPROVAL_DENIED;
    return yes && !json_is(json_get(answer, "approved"), JSON_FALSE) ? APPROVAL_GRANTED : APPROVAL_UNANSWERED;
}

struct slice approval_id(struct arena *arena, const struct json *answer)
{
    static const char *const paths[] = {"approval_id", "approvalId",  "id",
                                        "request_id",  "approval.id", "data.id"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (json_path(answer, paths[i]))
            return json_text(arena, json_path(answer, paths[i]));
    return S("");
}

static bool is_filled(const struct json *value)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH_JSON (child, value)
        if (is_filled(child))
            return true;
    return json_is(value, JSON_TRUE) || slice_trim(json_text(&scratch, value)).len;
}

/* expires_at, expiresAt and Expires-At are one name. */
static bool is_same_name(struct slice a, struct slice b)
{
    for (;; a = slice_from(a, 1), b = slice_from(b, 1)) {
        while (slice_skip(&a, S("_")) || slice_skip(&a, S("-")) || slice_skip(&b, S("_")) ||
               slice_skip(&b, S("-")))
            continue;
        if (a.len == 0 || b.len == 0 || to_lower(a.ptr[0]) != to_lower(b.ptr[0]))
            return a.len == 0 && b.len == 0;
    }
}

static bool has_field(const struct json *value, struct slice name)
{
    EACH_JSON (child, value)
        if ((is_same_name(child->key, name) && is_filled(child)) || has_field(child, name))
            return true;
    return false;
}

bool request_has_part(const struct json *request, const struct approval_part *part)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH (field, part->fields)
        if (is_filled(field_at(&scratch, request, *field)) || has_field(request, *field))
            return true;
    return false;
}

/* Takes the next number off `text`: "1,250.50" is one, and the 7 of "A-7" or "ord_7" is none. */
static bool next_number(struct slice *text, struct decimal *number)
{
    while (text->len) {
        size_t len = 0;
        while (len < text->len &&
               (is_alnum(text->ptr[len]) || slice_find_byte(S("._-,#"), text->ptr[len]) != NOT_FOUND))
            len++;
        AUTO_BUFFER struct buffer digits = {0};
        for (size_t i = 0; i < len; i++)
            if (text->ptr[i] != ',' && (text->ptr[i] != '.' || i + 1 < len))
                buffer_add_byte(&digits, text->ptr[i]);
        *text = slice_from(*text, len + 1);
        if (decimal_parse(buffer_slice(&digits), number))
            return true;
    }
    return false;
}

static bool holds_sums(struct slice key)
{
    static const char *const words[] = {"amount", "total", "value", "price"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (slice_find_nocase(key, slice_of(words[i])) != NOT_FOUND)
            return true;
    return false;
}

struct search {
    struct decimal major, as_sent;
    bool has_sum, sum_covers, is_named;
};

static void search_in(struct search *s, const struct json *value)
{
    AUTO_ARENA struct arena scratch = {0};
    struct decimal number;
    bool is_sum = holds_sums(value->key);
    for (struct slice text = json_text(&scratch, value); next_number(&text, &number);) {
        bool is_it = decimal_compare(number, s->major) == 0 || decimal_compare(number, s->as_sent) == 0;
        s->has_sum |= is_sum;
        s->sum_covers |= is_sum && (is_it || decimal_compare(number, s->as_sent) > 0);
        s->is_named |= is_it && !slice_ends_with_nocase(value->key, S("id"));
    }
    EACH_JSON (child, value)
        search_in(s, child);
}

bool request_covers(const struct json *request, struct decimal major, struct decimal as_sent)
{
    struct search search = {major, as_sent};
    if (request)
        search_in(&search, request);
    return search.has_sum ? search.sum_covers : search.is_named;
}
