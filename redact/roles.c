/* Values that are known by the field they stand in. */
#include "redact/ids/ids.h"
#include "redact/lexicon.h"
#include "redact/places/places.h"
#include "redact/scan.h"

enum { MAX_NAME_WORDS = 8, MAX_SCHEME_BYTES = 20, MIN_SUBJECT_BYTES = 6 };

static struct span trimmed(struct slice text, struct span span)
{
    while (span.start < span.end && is_space(text.ptr[span.start]))
        span.start++;
    while (span.start < span.end && is_space(text.ptr[span.end - 1]))
        span.end--;
    return span;
}

/* Takes what precedes the first of the `separators` off `rest`. */
static struct span cut_at(struct slice text, struct span *rest, const char *separators)
{
    struct span head = {rest->start, rest->start};
    while (head.end < rest->end && !is_any_of(text.ptr[head.end], separators))
        head.end++;
    rest->start = min_size(head.end + 1, rest->end);
    return trimmed(text, head);
}

/* "NA" and "na" say that there is no value, but "Na" is a name. */
static bool is_placeholder_word(struct slice word)
{
    return word_is(word, WORD_PLACEHOLDER) && !slice_equal(word, S("Na"));
}

static bool is_placeholder(struct slice value)
{
    return is_placeholder_word(value) || slice_equal_nocase(value, S("n/a")) ||
           slice_starts_with_nocase(value, S("not "));
}

/* Moves `token` to the next run of letters of one script. */
static bool next_token(struct slice text, struct span *token)
{
    struct glyph g;
    size_t at = token->end;
    for (; (g = glyph_at(text, at)).class != GLYPH_LETTER && g.class != GLYPH_UNSPACED; at += g.len)
        if (at >= text.len)
            return false;
    *token = (struct span){at, letters_end(text, at)};
    while (g.class == GLYPH_UNSPACED && (g = glyph_at(text, token->end)).class == GLYPH_UNSPACED)
        token->end += g.len;
    return true;
}

void scan_learn_name(struct scan *s, struct span span)
{
    struct slice text = slice_head(s->text, span.end);
    for (struct span token = {.end = span.start}; next_token(text, &token);) {
        struct slice word = span_text(text, token);
        struct glyph first = glyph_at(word, 0);
        bool is_initial = word.len == first.len && first.class != GLYPH_UNSPACED;
        bool is_particle = word_is(word, WORD_PARTICLE) && !first.upper && token.end < span.end;
        if (!is_initial && !is_particle && !word_is(word, WORD_TITLE) && !is_placeholder_word(word))
            scan_learn(s, KIND_NAME, token);
    }
}

struct census {
    size_t tokens, capitalised, common, surrogates, unspaced;
};

static struct census take_census(struct scan *s, struct slice value)
{
    struct census census = {0};
    for (struct span token = {0}; census.tokens <= MAX_NAME_WORDS && next_token(value, &token);) {
        struct slice word = span_text(value, token);
        bool ambiguous = word.len == 1 || word_is(word, WORD_NAMESAKE | WORD_PARTICLE);
        census.tokens++;
        census.capitalised += letter_case_of(word) != CASE_LOWER || word_is(word, WORD_PARTICLE);
        census.common += !ambiguous && word_is(word, WORD_COMMON);
        census.surrogates += value_is_surrogate(knowledge_find(s->k, FAMILY_WORD, word));
        census.unspaced += glyph_at(word, 0).class == GLYPH_UNSPACED;
    }
    return census;
}

static bool has_any_of(struct slice text, const char *set)
{
    for (size_t i = 0; i < text.len; i++)
        if (is_any_of(text.ptr[i], set))
            return true;
    return false;
}

static bool read_name(struct scan *s, struct span span)
{
    struct slice value = span_text(s->text, span);
    struct census census = take_census(s, value);
    bool is_identifier = has_any_of(value, "_") && census.common;
    if (census.tokens <= MAX_NAME_WORDS && !has_any_of(value, "@:") && !is_identifier)
        scan_learn_name(s, span);
    return false;
}

static bool read_person(struct scan *s, struct span span)
{
    struct slice value = span_text(s->text, span);
    struct census census = take_census(s, value);
    if (census.tokens + census.unspaced >= 2 && census.tokens <= 5 && census.capitalised == census.tokens &&
        !census.common && !census.surrogates && !has_any_of(value, "0123456789@:_/?!") &&
        (census.unspaced ? value.len <= 15 : has_any_of(value, " ")))
        scan_learn_name(s, span);
    return false;
}

static bool read_username(struct scan *s, struct span span)
{
    struct slice text = slice_head(s->text, span.end);
    struct slice value = span_text(text, span);
    if (has_any_of(value, ": ") || has_any_of(slice_from(value, 1), "@"))
        return false;
    /* The letters of a generated id are nobody's name. */
    if (take_census(s, value).tokens > 3) {
        scan_learn(s, KIND_IDENTIFIER, span);
        return true;
    }
    for (struct span token = {.end = span.start}; next_token(text, &token);)
        if (!word_is(span_text(text, token), WORD_COMMON))
            scan_learn_name(s, token);
    return false;
}

/* "auth0|5f7c8ec7" or "jsmith". An id too short to be followed through the case stays, as it does in paths.
 */
static bool read_token_subject(struct scan *s, struct span span)
{
    span.start += slice_find_last_byte(span_text(s->text, span), '|') + 1;
    struct slice value = span_text(s->text, span);
    if (!count_digits(value))
        return !has_any_of(value, "-_/") && read_username(s, span);
    return value.len >= MIN_SUBJECT_BYTES && !has_any_of(value, "@+ ") && read_identifier(s, span);
}

static bool read_postcode(struct scan *s, struct span span)
{
    struct slice value = span_text(s->text, span);
    if (!count_digits(value) || value.len > 12)
        return false;
    /* A ZIP+4 code is as often written without its last four digits. */
    if (value.len == 10 && digits_end(value, 0) == 5 && value.ptr[5] == '-') {
        scan_learn(s, KIND_POSTCODE, (struct span){span.start, span.start + 5});
        span.start += 6;
    }
    scan_learn(s, KIND_POSTCODE, span);
    return true;
}

/* From the first word with a digit to the last: the postcode in "TX 78750" or "London SW1A 1AA". */
static struct span numbered_words(struct slice text, struct span line)
{
    struct span numbered = {0};
    for (struct span word = {.end = line.start}; next_word(slice_head(text, line.end), &word);)
        if (count_digits(span_text(text, word)))
            numbered = (struct span){numbered.end ? numbered.start : word.start, word.end};
    return numbered;
}

/* The first line is the street. Of the others, the town, region and country stay. */
static bool read_street(struct scan *s, struct span span)
{
    for (struct span rest = span; rest.start < rest.end;) {
        bool first = rest.start == span.start;
        struct span line = cut_at(s->text, &rest, ",\n");
        struct span numbered = numbered_words(s->text, line);
        if (first || names_street_or_unit(span_text(s->text, line)) ||
            (numbered.end && !read_postcode(s, numbered)))
            scan_learn(s, KIND_STREET, line);
    }
    return false;
}

static bool read_address(struct scan *s, struct span span)
{
    struct slice value = span_text(s->text, span);
    bool is_postal = (has_any_of(value, " ") && (count_digits(value) || names_street_or_unit(value))) ||
                     glyph_at(value, 0).class == GLYPH_UNSPACED;
    return is_postal && value.len <= 256 && !has_any_of(value, "@") && read_street(s, span);
}

static bool read_birth_date(struct scan *s, struct span span)
{
    return !learn_birth_date(s, span) && count_digits(span_text(s->text, span)) > 4 &&
           read_identifier(s, span);
}

static bool read_secret(struct scan *s, struct span span)
{
    struct span rest = span;
    if (slice_is_one_of(span_text(s->text, cut_at(s->text, &rest, " ")), "bearer basic token"))
        span = trimmed(s->text, rest);
    scan_learn(s, KIND_CREDENTIAL, span);
    return true;
}

static bool read_authorization(struct scan *s, struct span span)
{
    struct span rest = span;
    struct span scheme = cut_at(s->text, &rest, " ");
    bool has_scheme = rest.start < rest.end && scheme.end - scheme.start <= MAX_SCHEME_BYTES;
    return read_secret(s, has_scheme ? trimmed(s->text, rest) : span);
}

static void learn_cookie(struct scan *s, struct span pair)
{
    struct span value = pair;
    if (has_any_of(span_text(s->text, pair), "="))
        cut_at(s->text, &value, "=");
    if (!is_placeholder(span_text(s->text, value)))
        scan_learn(s, KIND_COOKIE, value);
}

static bool read_cookies(struct scan *s, struct span span)
{
    while (span.start < span.end)
        learn_cookie(s, cut_at(s->text, &span, ";"));
    return true;
}

static bool read_set_cookie(struct scan *s, struct span span)
{
    learn_cookie(s, cut_at(s->text, &span, ";"));
    return true;
}

static bool (*const readers[ROLE_COUNT])(struct scan *s, struct span span) = {
    [ROLE_NAME] = read_name,
    [ROLE_PERSON] = read_person,
    [ROLE_USERNAME] = read_username,
    [ROLE_TOKEN_SUBJECT] = read_token_subject,
    [ROLE_CARD] = read_card,
    [ROLE_CARD_EXPIRY] = read_card_expiry,
    [ROLE_PRIVATE_KEY] = read_private_key,
    [ROLE_STREET] = read_street,
    [ROLE_ADDRESS] = read_address,
    [ROLE_POSTCODE] = read_postcode,
    [ROLE_BIRTH_DATE] = read_birth_date,
    [ROLE_IDENTIFIER] = read_identifier,
    [ROLE_SECRET] = read_secret,
    [ROLE_AUTHORIZATION] = read_authorization,
    [ROLE_COOKIES] = read_cookies,
    [ROLE_SET_COOKIE] = read_set_cookie,
};

bool read_as(struct scan *s, enum role role, struct span span)
{
    if (!readers[role])
        return false;
    span = trimmed(s->text, span);
    return span.start < span.end && !is_placeholder(span_text(s->text, span)) && readers[role](s, span);
}
