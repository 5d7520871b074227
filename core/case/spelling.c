#include "core/case/spelling.h"

#include "core/case/compare.h"
#include "core/case/operation.h"
#include "core/wire/url.h"

/* Words part at punctuation and at the humps of camelCase. */
static struct slice take_word(struct slice *rest)
{
    while (rest->len && !is_alnum(rest->ptr[0]))
        *rest = slice_from(*rest, 1);
    size_t len = 0;
    while (len < rest->len && is_alnum(rest->ptr[len]) &&
           !(len && is_upper(rest->ptr[len]) && !is_upper(rest->ptr[len - 1])))
        len++;
    struct slice word = slice_head(*rest, len);
    *rest = slice_from(*rest, len);
    return word;
}

static bool is_form_of(struct slice word, struct slice singular)
{
    if (slice_ends_with_nocase(word, S("ies")) && slice_ends_with_nocase(singular, S("y")))
        return slice_equal_nocase(slice_head(word, word.len - 3), slice_head(singular, singular.len - 1));
    return slice_starts_with_nocase(word, singular) &&
           (word.len == singular.len || slice_is_one_of(slice_from(word, singular.len), "s es"));
}

static bool has_word(struct slice text, struct slice wanted)
{
    for (struct slice word; (word = take_word(&text)).len;)
        if (is_form_of(word, wanted) || is_form_of(wanted, word))
            return true;
    return false;
}

static bool has_all_words(struct slice text, struct slice wanted)
{
    size_t count = 0;
    for (struct slice word; (word = take_word(&wanted)).len; count++)
        if (!has_word(text, word))
            return false;
    return count > 0;
}

static struct slice last_named_segment(struct slice path)
{
    struct slice last = {0};
    while (path.len) {
        struct slice segment = slice_cut(&path, '/');
        last = segment.len && !segment_is_id(segment) ? segment : last;
    }
    return slice_head(last, slice_find(last, S(".json")));
}

enum spelling spelling_of_write(struct slice name, const struct message *request)
{
    if (slice_find_byte(name, '/') != NOT_FOUND || slice_find_byte(name, ' ') != NOT_FOUND ||
        slice_find_byte(name, '*') != NOT_FOUND)
        return SPELLING_OTHER;
    AUTO_ARENA struct arena scratch = {0};
    struct slice operation = operation_of(&scratch, request).name, path = target_path(request->target);
    if (operation.len)
        return has_all_words(operation, name) || has_all_words(name, operation) ? SPELLING_ALIKE
                                                                                : SPELLING_OTHER;
    bool is_post = slice_is_one_of(request->method, "POST");
    struct slice verb = is_post                                         ? S("create")
                        : slice_is_one_of(request->method, "PUT PATCH") ? S("update")
                                                                        : request->method;
    bool is_in_request = has_all_words(arena_printf(&scratch, "%.*s %.*s", FMT(verb), FMT(path)), name);
    bool says_deed = has_all_words(name, last_named_segment(path));
    if (is_in_request && says_deed && (is_post || has_word(name, verb)))
        return SPELLING_SAME;
    return is_in_request || says_deed ? SPELLING_ALIKE : SPELLING_OTHER;
}
