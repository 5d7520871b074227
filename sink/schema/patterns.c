/* ECMA-262 patterns on PCRE2, compiled on first use. */
#include "sink/schema/document.h"

#include <pthread.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { STEPS_PER_BYTE = 256, STEPS_PER_TEXT = 100 * 1000, MAX_HEAP_KIB = 32 * 1024 };

struct compiled {
    pcre2_code *code; /* NULL if it does not compile */
};

struct patterns {
    pthread_mutex_t lock;
    struct arena arena;
    struct map by_text;
};

struct patterns *patterns_new(void)
{
    struct patterns *patterns = must_alloc(sizeof(*patterns));
    pthread_mutex_init(&patterns->lock, NULL);
    return patterns;
}

void patterns_free(struct patterns *patterns)
{
    size_t cursor = 0;
    for (const struct map_entry *entry; (entry = map_next(&patterns->by_text, &cursor));)
        pcre2_code_free(((struct compiled *)entry->value)->code);
    map_free(&patterns->by_text);
    arena_free(&patterns->arena);
    pthread_mutex_destroy(&patterns->lock);
    free(patterns);
}

static pcre2_code *compile(struct slice text)
{
    const uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY |
                             PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C |
                             PCRE2_AUTO_CALLOUT;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        abort();
    pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX | PCRE2_EXTRA_BAD_ESCAPE_IS_LITERAL);
    pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
    int cause;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text.ptr, text.len, options, &cause, &offset, context);
    pcre2_compile_context_free(context);
    return code;
}

static const pcre2_code *code_of(struct patterns *patterns, struct slice text)
{
    pthread_mutex_lock(&patterns->lock);
    struct compiled *compiled = map_get(&patterns->by_text, text);
    if (!compiled) {
        text = arena_copy(&patterns->arena, text);
        compiled = arena_new(&patterns->arena, struct compiled);
        compiled->code = compile(text);
        map_put(&patterns->by_text, text, compiled);
    }
    pthread_mutex_unlock(&patterns->lock);
    return compiled->code;
}

struct budget {
    size_t steps, position;
};

/* PCRE2's own limit starts again at each position, and does not count the bytes that a repeat runs over. */
static int charge(pcre2_callout_block *block, void *user)
{
    struct budget *budget = user;
    size_t at = block->current_position;
    size_t cost = 1 + (at > budget->position ? at - budget->position : 0);
    budget->position = at;
    budget->steps -= min_size(cost, budget->steps);
    return budget->steps ? 0 : PCRE2_ERROR_CALLOUT;
}

enum pattern_result patterns_match(struct patterns *patterns, struct slice pattern, struct slice text,
                                   size_t *steps)
{
    const pcre2_code *code = code_of(patterns, pattern);
    if (!code)
        return PATTERN_MATCHES;
    struct budget budget = {*steps};
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (!match || !context)
        abort();
    pcre2_set_callout(context, charge, &budget);
    pcre2_set_heap_limit(context, MAX_HEAP_KIB);
    int groups = pcre2_match(code, (PCRE2_SPTR)(text.len ? text.ptr : ""), text.len, 0, 0, match, context);
    pcre2_match_context_free(context);
    pcre2_match_data_free(match);
    *steps = budget.steps;
    if (groups >= 0)
        return PATTERN_MATCHES;
    return groups == PCRE2_ERROR_NOMATCH ? PATTERN_DIFFERS : PATTERN_TOO_COSTLY;
}

bool schema_pattern_matches(const struct schemas *schemas, struct slice pattern, struct slice text)
{
    size_t steps = STEPS_PER_TEXT + STEPS_PER_BYTE * text.len;
    return patterns_match(schemas->patterns, pattern, text, &steps) == PATTERN_MATCHES;
}
