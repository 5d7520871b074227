#include "redact/scan.h"

#include "redact/dates.h"
#include "redact/ids/ids.h"
#include "redact/names/prose.h"

enum start { STARTS_WITH_DIGIT = 1, STARTS_WITH_LETTER = 2, STARTS_WITH_EITHER = 3 };

static const struct detector {
    void (*detect)(struct scan *s, struct span word);
    enum start start;
    const char *rule; /* for --explain; "form" if it is left out */
} detectors[] = {
    {detect_email, STARTS_WITH_EITHER},
    {detect_handle, STARTS_WITH_DIGIT, "handle"},
    {detect_iban, STARTS_WITH_LETTER},
    {detect_ip_address, STARTS_WITH_EITHER},
    {detect_card, STARTS_WITH_DIGIT},
    {detect_identifier, STARTS_WITH_EITHER},
    {detect_phone, STARTS_WITH_DIGIT},
    {detect_street, STARTS_WITH_EITHER},
    {detect_postcode, STARTS_WITH_EITHER},
    {detect_birth_date, STARTS_WITH_LETTER},
    {detect_token, STARTS_WITH_LETTER},
    {detect_announced_secret, STARTS_WITH_LETTER, "label"},
    {detect_curl_user, STARTS_WITH_LETTER, "label"},
    {detect_labelled, STARTS_WITH_LETTER, "label"},
};

void scan_add(struct scan *s, struct span span, struct value *value)
{
    if (value)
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
static size_t next_start(const struct scan *s, struct span word, size_t at)
{
    if (!s->k->has[KIND_PHONE])
        return word.end;
    at = max_size(at + 1, word.end - min_size(word.end, PHONE_DIGITS));
    return digits_end(s->text, at) == word.end ? at : at + 1 < word.end ? next_start(s, word, at) : word.end;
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

void scan_for_new_values(struct scan *s)
{
    s->rule = "field";
    if (read_as(s, s->role, (struct span){0, s->text.len}))
        return;
    for (struct span word = {0}; next_word(s->text, &word);) {
        enum start start = is_digit(s->text.ptr[word.start]) ? STARTS_WITH_DIGIT : STARTS_WITH_LETTER;
        for (const struct detector *d = detectors; d < detectors + COUNT_OF(detectors); d++) {
            s->rule = d->rule ? d->rule : "form";
            if (d->start & start)
                d->detect(s, word);
        }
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
        for (struct value *v; (v = trie_next(&walk));) {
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
    for (struct span word = {0}; next_word(s->text, &word);) {
        mention_wholes(s, word);
        if (s->k->has[KIND_BIRTH_DATE] && date_scan(s->text, word.start, &written))
            scan_add(s, written.whole, knowledge_find(s->k, FAMILY_DATE, span_text(s->text, written.whole)));
    }
    if (s->k->has[KIND_NAME] && s->role != ROLE_LABEL)
        mention_names(s);
}
