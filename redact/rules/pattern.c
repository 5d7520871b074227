/*
 * Regular expressions under a budget that is linear in the text. PCRE2's own match limit starts again at each
 * position and does not count the bytes that a repeat runs over, so a callout before every item keeps count.
 */
#include "core/base/utf8.h"
#include "redact/rules/rules.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { STEPS_PER_BYTE = 256, STEPS_PER_TEXT = 4096, MAX_HEAP_KIB = 32 * 1024 };

struct pattern {
    pcre2_code *code;
    size_t group; /* the one named "value", or 0 for the whole match */
};

struct budget {
    size_t steps, position;
};

struct pattern *pattern_compile(struct slice text, struct error *err)
{
    /* The start optimisations may search all the rest of a text for each match, unseen by the callout. */
    const uint32_t options =
        PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT | PCRE2_NO_START_OPTIMIZE;
    int cause;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text.ptr, text.len, options, &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(cause, message, sizeof(message));
        error_set(err, "the pattern does not compile: %s, after %zu bytes of it", (char *)message, offset);
        error_hint(err, "write it in PCRE syntax, between single quotes");
        return NULL;
    }
    uint32_t references = 0;
    pcre2_pattern_info(code, PCRE2_INFO_BACKREFMAX, &references);
    if (references) {
        pcre2_code_free(code);
        error_set(err, "the pattern refers back to a group, which cannot be matched in linear time");
        error_hint(err, "write the group out again");
        return NULL;
    }
    struct pattern *p = must_alloc(sizeof(*p));
    int group = pcre2_substring_number_from_name(code, (PCRE2_SPTR) "value");
    *p = (struct pattern){code, group > 0 ? (size_t)group : 0};
    return p;
}

void pattern_free(struct pattern *p)
{
    if (p)
        pcre2_code_free(p->code);
    free(p);
}

static int charge(pcre2_callout_block *block, void *user)
{
    struct budget *budget = user;
    size_t at = block->current_position;
    size_t cost = 1 + (at > budget->position ? at - budget->position : 0);
    if (cost > budget->steps)
        return PCRE2_ERROR_CALLOUT;
    budget->steps -= cost;
    budget->position = at;
    return 0;
}

/* Checked once here, since PCRE2 would check the rest of the text again for each match. */
static struct slice as_utf8(struct arena *arena, struct slice text)
{
    if (utf8_is_valid(text))
        return text;
    char *ascii = arena_bytes(arena, text.len);
    for (size_t i = 0; i < text.len; i++)
        ascii[i] = (char)((uint8_t)text.ptr[i] < 0x80 ? text.ptr[i] : '?');
    return slice_at(ascii, text.len);
}

bool pattern_find_all(const struct pattern *p, struct slice text, struct arena *arena, span_list *found)
{
    struct budget budget = {STEPS_PER_TEXT + STEPS_PER_BYTE * text.len};
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(p->code, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (!match || !context)
        abort();
    pcre2_set_callout(context, charge, &budget);
    pcre2_set_heap_limit(context, MAX_HEAP_KIB);
    text = as_utf8(arena, text);
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(match);
    int groups = 0;
    for (size_t at = 0; at < text.len; at = ends[1]) {
        groups = pcre2_match(p->code, (PCRE2_SPTR)text.ptr, text.len, at, PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK,
                             match, context);
        if (groups < 0)
            break;
        const PCRE2_SIZE *span = ends[2 * p->group] == PCRE2_UNSET ? ends : &ends[2 * p->group];
        if (span[0] < span[1])
            *list_push(arena, found) = (struct span){span[0], span[1]};
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(match);
    return groups >= 0 || groups == PCRE2_ERROR_NOMATCH;
}
