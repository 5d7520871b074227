/* Cards, wherever they stand. */
#include "redact/scan.h"

enum { MAX_CARD_DIGITS = 19 };

/* Whether a number is a part of something longer: a UUID, a decimal, "ORD-2024-0001", "card_4421486". */
static bool continues_before(struct slice text, size_t start)
{
    char joiner = byte_at(text, start - 1), before = byte_at(text, start - 2);
    return joiner == '_' || (joiner == '-' && is_alnum(before)) || (joiner == '.' && is_digit(before));
}

static bool continues_after(struct slice text, size_t end)
{
    char joiner = byte_at(text, end);
    return is_alpha(joiner) || joiner == '_' || (joiner == '-' && is_alnum(byte_at(text, end + 1))) ||
           (joiner == '.' && is_digit(byte_at(text, end + 1)));
}

/* Luhn alone passes one number in ten, so the issuer's prefix must fit the length too. */
static bool is_card_number(struct slice digits, bool grouped)
{
    static const struct {
        unsigned first, last; /* four-digit prefixes */
        size_t len;
    } issuers[] = {
        {4000, 4999, 16}, {4000, 4999, 13}, {5000, 5899, 16}, {2200, 2720, 16},
        {6000, 6999, 16}, {3400, 3499, 15}, {3700, 3799, 15}, {3528, 3589, 16},
        {3000, 3059, 14}, {3600, 3699, 14}, {3800, 3999, 14}, {4000, 6999, 19},
    };
    uint64_t prefix;
    if (!slice_to_u64(slice_head(digits, 4), &prefix) || (digits.len == MAX_CARD_DIGITS && !grouped))
        return false;
    for (size_t i = 0; i < COUNT_OF(issuers); i++)
        if (digits.len == issuers[i].len && prefix >= issuers[i].first && prefix <= issuers[i].last)
            return passes_luhn(digits);
    return false;
}

void detect_card(struct scan *s, struct span word)
{
    if (word.end - word.start < 4 || continues_before(s->text, word.start))
        return;
    char digits[MAX_CARD_DIGITS];
    size_t count = 0;
    char joiner = byte_at(s->text, word.end);
    for (size_t at = word.start, end; (end = digits_end(s->text, at)) > at; at = end + 1) {
        if (count + (end - at) > sizeof(digits))
            return;
        memcpy(digits + count, s->text.ptr + at, end - at);
        count += end - at;
        if (count >= 13 && is_card_number(slice_at(digits, count), at > word.start) &&
            !continues_after(s->text, end)) {
            scan_learn(s, KIND_CARD, (struct span){word.start, end});
            return;
        }
        if (end - at < 4 || byte_at(s->text, end) != joiner || !is_any_of(joiner, " -."))
            return;
    }
}
