#include "replay/expect/regex.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_STEPS = 1000 * 1000, MAX_HEAP_KIB = 32 * 1024 };

struct regex {
    pcre2_code *code;
};

static void *from_arena(size_t size, void *arena)
{
    return arena_alloc(arena, size);
}

static void leave_to_arena(void *block UNUSED, void *arena UNUSED)
{
}

static const struct regex *compile(struct arena *arena, struct slice text, uint32_t options,
                                   struct error *err)
{
    pcre2_compile_context *context =
        pcre2_compile_context_create(pcre2_general_context_create(from_arena, leave_to_arena, arena));
    int cause;
    PCRE2_SIZE offset;
    struct regex *regex = arena_new(arena, struct regex);
    regex->code = pcre2_compile((PCRE2_SPTR)text.ptr, text.len, options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF,
                                &cause, &offset, context);
    if (regex->code)
        return regex;
    PCRE2_UCHAR words[256];
    pcre2_get_error_message(cause, words, sizeof(words));
    error_set(err, "bad regular expression at character %zu: %s", (size_t)offset, (const char *)words);
    error_hint(err, "put a backslash before a sign that stands for itself, or use 'contains'");
    return NULL;
}

const struct regex *regex_new(struct arena *arena, struct slice pattern, struct error *err)
{
    return compile(arena, pattern, PCRE2_NEVER_BACKSLASH_C, err);
}

const struct regex *regex_of_words(struct arena *arena, struct slice words, struct error *err)
{
    return compile(arena, words, PCRE2_LITERAL | PCRE2_CASELESS, err);
}

enum regex_result regex_find(const struct regex *regex, struct slice text, struct slice *found)
{
    pcre2_match_data *match = pcre2_match_data_create(2, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (!match || !context)
        abort();
    pcre2_set_match_limit(context, MAX_STEPS);
    pcre2_set_heap_limit(context, MAX_HEAP_KIB);
    int groups =
        pcre2_match(regex->code, (PCRE2_SPTR)(text.len ? text.ptr : ""), text.len, 0, 0, match, context);
    if (groups >= 0 && found) {
        const PCRE2_SIZE *span = pcre2_get_ovector_pointer(match);
        span += groups != 1 && span[2] != PCRE2_UNSET ? 2 : 0;
        *found = slice_between(text, span[0], span[1]);
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(match);
    return groups >= 0 ? REGEX_FOUND : groups == PCRE2_ERROR_NOMATCH ? REGEX_ABSENT : REGEX_TOO_COSTLY;
}
