#include "core/case/minted.h"

#include "core/base/clock.h"

#include <time.h>

enum {
    UUID_LEN = 36,
    BARE_UUID_LEN = 32,
    DATE_LEN = 10,
    MIN_HEX_LEN = 16,
    MIN_TOKEN_LEN = 20,
    EPOCH_DIGITS = 10
};

bool is_per_request_field(struct slice field)
{
    static const char *const endings[] = {
        "nonce", "signature",    "hmac", "requestid",      "traceid",  "correlationid",   "spanid",
        "runid", "invocationid", "jti",  "idempotencykey", "dedupkey", "deduplicationid", "clienttoken"};
    char letters[64];
    size_t len = 0;
    field = slice_from(field, field.len > sizeof(letters) ? field.len - sizeof(letters) : 0);
    for (size_t i = 0; i < field.len; i++)
        if (is_alpha(field.ptr[i]))
            letters[len++] = to_lower(field.ptr[i]);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends_with(slice_at(letters, len), slice_of(endings[i])))
            return true;
    return false;
}

static bool starts_with_uuid(struct slice text)
{
    if (text.len < UUID_LEN || (text.len > UUID_LEN && is_alnum(text.ptr[UUID_LEN])))
        return false;
    for (size_t i = 0; i < UUID_LEN; i++)
        if (i == 8 || i == 13 || i == 18 || i == 23 ? text.ptr[i] != '-' : hex_value(text.ptr[i]) < 0)
            return false;
    return true;
}

static struct slice leading(struct slice text, bool (*belongs)(char))
{
    size_t len = 0;
    while (len < text.len && belongs(text.ptr[len]))
        len++;
    return slice_head(text, len);
}

/* Hexadecimal, a ULID, or base62 that changes between digits and letter cases more often than words do. */
static bool looks_random(struct slice word)
{
    size_t digits = 0, lower = 0, hex = 0, changes = 0;
    for (size_t i = 0; i < word.len; i++) {
        char c = word.ptr[i];
        digits += is_digit(c);
        lower += is_lower(c);
        hex += hex_value(c) >= 0;
        changes +=
            i > 0 && (is_digit(c) != is_digit(word.ptr[i - 1]) || is_upper(c) != is_upper(word.ptr[i - 1]));
    }
    if (word.len < MIN_HEX_LEN || digits == word.len)
        return false;
    if (hex == word.len && lower > 0)
        return digits > 0;
    if (lower == 0)
        return (word.len == 26 && word.ptr[0] == '0') || (hex == word.len && word.len >= 32);
    return word.len >= MIN_TOKEN_LEN && changes * 5 >= word.len * 2;
}

/* Seconds, or thousandths of them and so on, since the epoch. */
static struct minted epoch_at(struct slice text, struct slice word)
{
    uint64_t seconds;
    if (word.len < EPOCH_DIGITS || word.len > 19 || word.len % 3 != 1 ||
        leading(word, is_digit).len != word.len || word.ptr[0] > '2' ||
        !slice_to_u64(slice_head(word, EPOCH_DIGITS), &seconds))
        return (struct minted){0};
    struct slice after = slice_from(text, word.len);
    size_t decimals = slice_skip(&after, S(".")) ? leading(after, is_digit).len : 0;
    return (struct minted){MINTED_TIME, slice_head(text, word.len + (decimals ? decimals + 1 : 0)),
                           (int64_t)seconds * NS_PER_SECOND, NS_PER_SECOND};
}

/* As strftime(), ctime() and JavaScript write them by default. Longer forms come first. */
static struct minted written_time_at(struct slice text, struct slice word)
{
    static const struct {
        const char *format;
        int64_t precision_s;
    } forms[] = {
        {"%a, %d %b %Y %T", 1},   {"%a %b %d %T %Y", 1},          {"%a %b %d %Y %T", 1},
        {"%a, %b %d, %Y %T", 1},  {"%a, %b %d, %Y %I:%M %p", 60}, {"%a, %b %d, %Y at %I:%M %p", 60},
        {"%a, %b %d, %Y %R", 60}, {"%a, %b %d, %Y", 86400},       {"%a %b %d %Y", 86400},
        {"%a, %d %b %Y", 86400},  {"%a %d %b %Y", 86400},         {"%b %d, %Y %T", 1},
        {"%b %d, %Y", 86400},
    };
    if (!is_upper(text.ptr[0]) ||
        !slice_is_one_of(slice_head(word, 3),
                         "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec"))
        return (struct minted){0};
    char start[64] = "";
    memcpy(start, text.ptr, min_size(text.len, sizeof(start) - 1));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm t = {0};
        const char *end = strptime(start, forms[i].format, &t);
        if (end && t.tm_year >= 100 && t.tm_year < 300)
            return (struct minted){forms[i].precision_s > 60 ? MINTED_DATE : MINTED_TIME,
                                   slice_head(text, (size_t)(end - start)), timegm(&t) * NS_PER_SECOND,
                                   forms[i].precision_s * NS_PER_SECOND};
    }
    return (struct minted){0};
}

static bool is_hex(char c)
{
    return hex_value(c) >= 0;
}

static struct minted minted_at(struct slice text, bool may_be_token)
{
    if (starts_with_uuid(text))
        return (struct minted){MINTED_UUID, slice_head(text, UUID_LEN)};
    int64_t time_ns;
    size_t len = time_scan(text, &time_ns);
    if (len == DATE_LEN)
        return (struct minted){MINTED_DATE, slice_head(text, len), time_ns, 86400 * NS_PER_SECOND};
    if (len) {
        bool has_seconds = len > 16 && text.ptr[16] == ':';
        return (struct minted){MINTED_TIME, slice_head(text, len), time_ns,
                               (has_seconds ? 1 : 60) * NS_PER_SECOND};
    }
    struct slice word = leading(text, is_alnum);
    bool is_bare_uuid =
        word.len == BARE_UUID_LEN && leading(word, is_hex).len == word.len && word.ptr[12] == '4';
    if ((may_be_token || is_bare_uuid) && looks_random(word))
        return (struct minted){MINTED_TOKEN, word};
    return is_digit(text.ptr[0]) ? epoch_at(text, word) : written_time_at(text, word);
}

static bool is_url_safe(char c)
{
    return is_alnum(c) || c == '-' || c == '_';
}

/* Base64 for URLs, or a nanoid: random throughout, with no word in front. */
static bool is_url_safe_token(struct slice text)
{
    size_t prefix = leading(text, is_lower).len;
    bool has_word = prefix >= 2 && prefix < text.len && !is_alnum(text.ptr[prefix]);
    size_t capitals = 0;
    for (size_t i = 0; i < text.len; i++)
        capitals += is_upper(text.ptr[i]);
    return !has_word && capitals * 5 >= text.len && leading(text, is_url_safe).len == text.len &&
           looks_random(text);
}

struct minted minted_next(struct slice *rest, struct slice field, struct slice *before)
{
    struct slice text = *rest;
    /* With a space in it, a "signature" is the end of a letter. */
    if (text.len &&
        ((is_per_request_field(field) && !slice_contains(text, S(" "))) || is_url_safe_token(text))) {
        *before = slice_head(text, 0);
        *rest = slice_from(text, text.len);
        return (struct minted){MINTED_TOKEN, text};
    }
    for (size_t at = 0; at < text.len; at += max_size(1, leading(slice_from(text, at), is_alnum).len)) {
        struct minted found = minted_at(slice_from(text, at), at == 0 || text.ptr[at - 1] != '_');
        if (found.kind != MINTED_NOTHING) {
            *before = slice_head(text, at);
            *rest = slice_from(text, at + found.text.len);
            return found;
        }
    }
    *before = text;
    *rest = slice_from(text, text.len);
    return (struct minted){0};
}
