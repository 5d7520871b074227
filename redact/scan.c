#include "redact/scan.h"

#include "redact/dates.h"
#include "redact/ids/ids.h"
#include "redact/names/prose.h"
#include "redact/places/vocabulary.h"

/* What is seen of a word at a glance. Most words show none of these, and no detector is asked about them. */
enum sign {
    /* Of a word that starts with a digit. */
    NUMBER = 1 << 0,
    MANY_DIGITS = 1 << 1, /* in it, or perhaps in the groups after it */
    AFTER_UNDERSCORE = 1 << 2,
    BEFORE_DOT = 1 << 3,
    AMONG_WORDS = 1 << 4, /* one may follow it, or stand apart before it */
    /* Of any word. */
    BEFORE_AT_SIGN = 1 << 5,
    BEFORE_COLON = 1 << 6,
    /* Of a word that starts with a letter. */
    MIXED = 1 << 7, /* not all ASCII letters */
    INITIALS = 1 << 8,
    LONG = 1 << 9,
    AFTER_DASH = 1 << 10,
    BEFORE_JOINER = 1 << 11,
    BEFORE_VALUE = 1 << 12,
    STREET_CUE = 1 << 13,
    POSTCODE_CUE = 1 << 14,
    BIRTH_CUE = 1 << 15,
    TOKEN_CUE = 1 << 16,
    SECRET_CUE = 1 << 17,

    SIGNS_OF_NUMBERS = MIXED - 1,
    SIGNS_OF_LETTERS = ~(BEFORE_AT_SIGN - 1),
};

enum { LONG_WORD_BYTES = 16, FEW_DIGITS = 4, MAX_JOINER_BYTES = 5, SHORT_TEXT_BYTES = 16 };

static const struct detector {
    void (*detect)(struct scan *s, struct span word);
    unsigned signs;   /* it finds nothing at a word that shows none of them */
    const char *rule; /* for --explain */
} detectors[] = {
    {detect_email, BEFORE_AT_SIGN, "form"},
    {detect_handle, AFTER_UNDERSCORE, "handle"},
    {detect_iban, MIXED, "form"},
    {detect_ip_address, BEFORE_DOT | BEFORE_COLON, "form"},
    {detect_card, MANY_DIGITS, "form"},
    {detect_identifier, NUMBER | MIXED | INITIALS, "form"},
    {detect_phone, MANY_DIGITS, "form"},
    {detect_street, AMONG_WORDS | MIXED | STREET_CUE, "form"},
    {detect_postcode, AMONG_WORDS | MIXED | POSTCODE_CUE, "form"},
    {detect_birth_date, MIXED | BIRTH_CUE, "form"},
    {detect_token, LONG | BEFORE_JOINER | TOKEN_CUE, "form"},
    {detect_announced_secret, MIXED | SECRET_CUE, "label"},
    {detect_curl_user, AFTER_DASH, "label"},
    {detect_labelled, BEFORE_VALUE, "label"},
};

static void fill_cues(struct word_table *table)
{
    mark_words_of_terms(table, STREET_SEEDS, STREET_CUE);
    mark_words_of_terms(table, TERM_POSTCODE, POSTCODE_CUE);
    word_table_mark(table, "post", POSTCODE_CUE);
    mark_words_of_terms(table, TERM_BIRTH, BIRTH_CUE);
    for (struct slice rest = slice_of(birth_phrases); rest.len;) {
        struct slice phrase = slice_cut(&rest, '|');
        *word_table_put(table, slice_head(phrase, letters_end(phrase, 0))) |= BIRTH_CUE;
    }
    word_table_mark(table, "bearer", TOKEN_CUE);
    word_table_mark(table, password_names, SECRET_CUE);
    word_table_mark(table, key_names, SECRET_CUE);
}

static unsigned signs_of_letters(struct slice word)
{
    static struct word_table cues = {fill_cues};
    return word_table_get(&cues, word) | (terms_of_ending(word) ? STREET_CUE : 0) |
           (is_upper(word.ptr[0]) && word.len <= 2 ? INITIALS : 0);
}

static bool may_hold_word(struct slice text)
{
    return text.len > SHORT_TEXT_BYTES || has_letter(text);
}

static unsigned signs_of_number(struct slice text, struct span word)
{
    size_t end = digits_end(text, word.start);
    bool many = end - word.start > FEW_DIGITS ||
                (end == word.end && count_digits(slice_between(text, end, end + MAX_JOINER_BYTES + 1)));
    char before = byte_at(text, word.start - 1);
    bool among_words = may_hold_word(slice_from(text, word.end)) ||
                       (!is_any_of(before, "-/_") && may_hold_word(slice_head(text, word.start)));
    return NUMBER | (many ? MANY_DIGITS : 0) | (before == '_' ? AFTER_UNDERSCORE : 0) |
           (among_words ? AMONG_WORDS : 0);
}

/* What the two bytes after a word show. */
static unsigned signs_after(struct slice text, size_t end)
{
    static const uint16_t by_first[256] = {['@'] = BEFORE_AT_SIGN, [':'] = BEFORE_COLON | BEFORE_VALUE,
                                           ['='] = BEFORE_VALUE,   ['>'] = BEFORE_VALUE,
                                           ['*'] = BEFORE_VALUE,   ['-'] = BEFORE_JOINER,
                                           ['_'] = BEFORE_JOINER,  ['.'] = BEFORE_JOINER | BEFORE_DOT};
    static const uint16_t by_second[256] = {
        ['@'] = BEFORE_AT_SIGN, [':'] = BEFORE_VALUE, ['='] = BEFORE_VALUE, ['>'] = BEFORE_VALUE};
    bool is_stated = end + 4 <= text.len && memcmp(text.ptr + end, " is ", 4) == 0;
    return by_first[(uint8_t)byte_at(text, end)] | by_second[(uint8_t)byte_at(text, end + 1)] |
           (is_stated ? BEFORE_VALUE : 0);
}

static unsigned signs_of(const struct scan *s, struct span word)
{
    struct slice text = s->text;
    unsigned signs = s->asks_every_detector ? ~0U : signs_after(text, word.end);
    if (is_digit(text.ptr[word.start]))
        return (signs & SIGNS_OF_NUMBERS) | signs_of_number(text, word);
    bool is_plain = ascii_run_end(text, word.start, false) == word.end;
    return (signs & (unsigned)SIGNS_OF_LETTERS) |
           (is_plain ? signs_of_letters(span_text(text, word)) : MIXED) |
           (byte_at(text, word.start - 1) == '-' ? AFTER_DASH : 0) |
           (word.end - word.start >= LONG_WORD_BYTES ? LONG : 0);
}

void scan_add(struct scan *s, struct span span, struct value *value)
{
    if (value && has_room_to_push(s->k, *s->findings))
        *list_push(s->k->arena, s->findings) = (struct finding){span, value, s->rule};
}

bool scan_covers(const struct scan *s, size_t at)
{
    const struct finding *last = s->findings->count ? &s->findings->items[s->findings->count - 1] : NULL;
    return last && last->span.start <= at && at < last->span.end;
}

void scan_learn(struct scan *s, enum kind kind, struct span span)
{
    scan_add(s, span, knowledge_learn(s->k, kind, span_text(s->text, span)));
}

/* The digits that identify a phone start anywhere in the first of its groups that they reach. */
static inline size_t next_start(const struct scan *s, struct span word, size_t at)
{
    if (!s->k->has[KIND_PHONE])
        return word.end;
    size_t start = word.end;
    while (start > at + 1 && word.end - start < PHONE_DIGITS && is_digit(s->text.ptr[start - 1]))
        start--;
    return start;
}

static void recall(struct scan *s, struct span word)
{
    for (size_t at = word.start; at < word.end; at = next_start(s, word, at))
        for (struct trie_walk walk = trie_walk_from(&s->k->listed_shapes, s->text, at); trie_next(&walk);)
            knowledge_recall(s->k, FAMILY_WHOLE, slice_between(s->text, at, walk.at));
    struct written_date written;
    if (s->k->has[KIND_BIRTH_DATE] && date_scan(s->text, word.start, &written))
        knowledge_recall(s->k, FAMILY_DATE, span_text(s->text, written.whole));
    if (s->k->has[KIND_NAME])
        recall_names(s, word);
}

static void detect_at(struct scan *s, struct span word, unsigned signs)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        if (detectors[i].signs & signs) {
            s->rule = detectors[i].rule;
            detectors[i].detect(s, word);
        }
    }
}

void scan_for_new_values(struct scan *s)
{
    s->rule = "field";
    if (read_as(s, s->role, (struct span){0, s->text.len}))
        return;
    for (struct span word = {0}; next_word(s->text, &word);) {
        unsigned signs = signs_of(s, word);
        if (s->k->listed.count) /* any word may start the surrogate of a street */
            signs |= STREET_CUE;
        if (signs)
            detect_at(s, word, signs);
        if (s->k->listed.count)
            recall(s, word);
    }
    detect_names_in_prose(s);
}

/* "787.50" and "78,750" are amounts, whatever postcode the case knows. */
static bool is_part_of_amount(struct slice text, struct span span, const struct value *v)
{
    struct slice found = span_text(text, span);
    if (v->canonical.len > PHONE_DIGITS || has_letter(v->canonical))
        return false;
    if (slice_contains(found, S(",")) || slice_contains(found, S(":")))
        return true;
    return v->kind != KIND_PHONE &&
           (slice_contains(found, S(".")) || byte_at(text, span.start - 1) == '$' ||
            (byte_at(text, span.start - 1) == '.' && is_digit(byte_at(text, span.start - 2))));
}

/* {"amount": 78750} and "78750 USD" equal a postcode by chance, as a time may equal a cookie. */
static bool is_quantity(const struct scan *s, struct span span, const struct value *v)
{
    if ((v->kind != KIND_POSTCODE && v->kind != KIND_COOKIE) || has_letter(v->canonical))
        return false;
    return (s->role == ROLE_LABEL && span.end - span.start == s->text.len) ||
           (byte_at(s->text, span.end) == ' ' &&
            slice_is_one_of(
                span_text(s->text, word_after(s->text, span.end)),
                "usd eur gbp jpy sgd myr idr thb php vnd dollars euros yen baht pesos points miles"));
}

static void mention_wholes(struct scan *s, struct span word)
{
    for (size_t at = word.start; at < word.end; at = next_start(s, word, at)) {
        struct finding longest = {0};
        struct trie_walk walk = trie_walk_from(&s->k->wholes, s->text, at);
        for (struct value *v; walk.node && (v = trie_next(&walk));) {
            struct span span = {at, walk.at};
            if ((at == word.start || v->kind == KIND_PHONE) && !is_part_of_amount(s->text, span, v) &&
                !is_quantity(s, span, v))
                longest = (struct finding){span, v};
            else
                v->kept = true;
        }
        scan_add(s, longest.span, longest.value);
    }
}

void scan_for_mentions(struct scan *s)
{
    s->rule = "mention";
    struct written_date written;
    bool knows_any = s->k->wholes.root || s->k->has[KIND_BIRTH_DATE];
    for (struct span word = {0}; knows_any && next_word(s->text, &word);) {
        mention_wholes(s, word);
        if (s->k->has[KIND_BIRTH_DATE] && date_scan(s->text, word.start, &written))
            scan_add(s, written.whole, knowledge_find(s->k, FAMILY_DATE, span_text(s->text, written.whole)));
    }
    if (s->k->has[KIND_NAME] && s->role != ROLE_LABEL)
        mention_names(s);
}
