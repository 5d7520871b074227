/* Phone numbers: by their form, the numbering plans, and the words around them. */
#include "redact/dates.h"
#include "redact/places/phone_plans.h"
#include "redact/places/places.h"
#include "redact/places/tokens.h"

enum {
    MIN_DIGITS = 5,
    MAX_DIGITS = 17,
    MAX_GROUPS = 8,
    WORDS_BEFORE = 12,
    WORDS_AFTER = 7,
    GLYPHS_BEFORE = 7
};

/* Groups of digits, joined as they are in phone numbers. */
struct dialled {
    struct slice text;
    struct span groups[MAX_GROUPS];
    size_t count;
    char digits[MAX_DIGITS];
    size_t len;
    bool overflows; /* more digits follow than any number has */
};

static size_t group_len(const struct dialled *d, size_t index)
{
    return d->groups[index].end - d->groups[index].start;
}

static struct span span_of(const struct dialled *d)
{
    return (struct span){d->groups[0].start, d->groups[d->count - 1].end};
}

static struct slice digits_of(const struct dialled *d)
{
    return slice_at(d->digits, d->len);
}

static uint32_t shape_of(const struct dialled *d)
{
    uint32_t shape = 0;
    for (size_t i = 0; i < d->count; i++)
        shape = shape << 4 | (uint32_t)min_size(group_len(d, i), 15);
    return shape;
}

/* A slash follows an area code, but after a whole number it starts the next one. */
static size_t skip_joiner(const struct dialled *d, size_t at)
{
    struct slice text = d->text;
    at += byte_at(text, at) == ')';
    struct slice rest = slice_from(text, at);
    bool early = d->len < PHONE_DIGITS, after_area = early && d->count == 1;
    if ((early && slice_starts_with(rest, S(" - "))) || (after_area && slice_starts_with(rest, S(" / "))))
        return at + 3;
    struct glyph g = glyph_at(text, at);
    bool is_wide_space_or_dash =
        slice_starts_with(rest, S("\xc2\xa0")) || slice_starts_with(rest, S("\xe2\x80"));
    if (is_any_of(byte_at(text, at), after_area ? " -./" : " -.") || is_wide_space_or_dash)
        at += g.len;
    return at + (early && byte_at(text, at) == '(');
}

static struct dialled read_dialled(struct slice text, size_t at)
{
    struct dialled d = {.text = text};
    for (size_t end; (end = digits_end(text, at)) > at; at = skip_joiner(&d, end)) {
        d.overflows = d.count == MAX_GROUPS || d.len + (end - at) > MAX_DIGITS;
        if (d.overflows)
            break;
        d.groups[d.count++] = (struct span){at, end};
        memcpy(d.digits + d.len, text.ptr + at, end - at);
        d.len += end - at;
    }
    return d;
}

/* Drops the last group, if only a space ties it to the others. */
static bool shorten(struct dialled *d)
{
    if (d->count < 2 || d->text.ptr[d->groups[d->count - 1].start - 1] != ' ')
        return false;
    d->len -= group_len(d, --d->count);
    d->overflows = false;
    return true;
}

/* What follows a whole number after a space may be a count or a time: "5 times", "9am", "10:30", "24/7". */
static void drop_afterthought(struct dialled *d)
{
    size_t last = group_len(d, d->count - 1);
    if (last > 2 || d->len - last < PHONE_DIGITS)
        return;
    struct token next = token_after(d->text, span_of(d));
    char after = byte_at(d->text, span_of(d).end);
    if ((after != 'x' && is_alpha(after)) || (is_any_of(after, ":/") && next.numeric) ||
        (next.gap == GAP_SPACE && (next.terms & TERM_MEASURE || slice_is_one_of(next.text, "am pm"))))
        shorten(d);
}

/* 415-555-0134, with or without a 1 or a 001. */
static bool take_north_american(struct dialled *d)
{
    struct slice first = span_text(d->text, d->groups[0]);
    size_t area = slice_equal(first, S("1")) || slice_equal(first, S("001"));
    if (d->count < area + 3 || group_len(d, area) != 3 || group_len(d, area + 1) != 3 ||
        group_len(d, area + 2) != 4)
        return false;
    d->count = area + 3;
    d->len = area * first.len + 10;
    d->overflows = false;
    return true;
}

static bool has_plus(const struct dialled *d)
{
    size_t plus = d->groups[0].start - 1;
    plus -= is_any_of(byte_at(d->text, plus), "( ");
    return byte_at(d->text, plus) == '+' && !is_digit(byte_at(d->text, plus - 1)) &&
           (byte_at(d->text, plus + 1) != ' ' || (d->count > 2 && group_len(d, 0) <= 3));
}

/* Shortens the number to the longest valid one that it starts with, once `exit_len` digits are skipped. */
static bool take_international(struct dialled *d, size_t exit_len)
{
    struct dialled shorter = *d;
    do {
        if (!shorter.overflows && is_valid_international(slice_from(digits_of(&shorter), exit_len))) {
            *d = shorter;
            return true;
        }
        /* A group of three or four is more likely the end of a number that is newer than the plans. */
    } while ((shorter.overflows || group_len(&shorter, shorter.count - 1) < 3) && shorten(&shorter));
    return false;
}

static bool is_decimal(const struct dialled *d)
{
    return d->count == 2 && d->text.ptr[d->groups[0].end] == '.';
}

static bool is_in_thousands(const struct dialled *d)
{
    for (size_t i = 1; i < d->count; i++)
        if (group_len(d, i) != 3 || !is_any_of(d->text.ptr[d->groups[i - 1].end], " ."))
            return false;
    return d->count > 1 && group_len(d, 0) <= 3 && d->digits[0] != '0';
}

static bool is_year(const char *digits)
{
    return memcmp(digits, "19", 2) == 0 || memcmp(digits, "20", 2) == 0;
}

/* A time since 1970, or a date with perhaps its hour. */
static bool is_date_or_time(const struct dialled *d)
{
    struct written_date date;
    if (d->count == 1)
        return (d->len == 10 || d->len == 13) && d->digits[0] == '1' && d->digits[1] >= '5' &&
               d->digits[1] <= '7';
    return date_scan(d->text, d->groups[0].start, &date) &&
           (date.whole.end >= span_of(d).end || d->text.ptr[date.whole.end] == ' ');
}

/* Also a compact date, a range of years, a decimal, a version, a host's address or a ZIP+4 code. */
static bool has_other_form(const struct dialled *d)
{
    struct written_date date;
    if (is_date_or_time(d) || (d->count == 1 && date_scan(d->text, d->groups[0].start, &date)))
        return true;
    uint32_t shape = shape_of(d);
    char joiner = byte_at(d->text, d->groups[0].end);
    bool dotted = joiner == '.' && d->count > 1 && d->digits[0] != '0' && (d->count != 4 || shape != 0x2222);
    return (shape == 0x44 && is_year(d->digits) && is_year(d->digits + 4)) || dotted ||
           (joiner == '-' && (shape == 0x324 || shape == 0x54) && d->digits[0] != '0');
}

enum hint { CUE_AGAINST, CUE_NONE, CUE_NEARBY, CUE_DIRECT };

/* In "the number on my account is" the account is beside the point. */
static bool is_aside(struct slice text, struct token noun)
{
    struct token t = token_before(text, noun.span);
    if (slice_is_one_of(t.text, "the this that my your his her our their"))
        t = token_before(text, t.span);
    struct token subject = token_before(text, t.span);
    return slice_is_one_of(t.text, "on for in with") && !token_after(text, noun.span).numeric &&
           (subject.terms & TERM_PHONE || (slice_is_one_of(subject.text, "number") &&
                                           !(token_before(text, subject.span).terms & TERM_OTHER)));
}

/* These scripts put no space around a cue, or join a particle to it. */
static bool follows_unspaced_cue(struct slice text, struct span number)
{
    struct slice before = slice_head(text, number.start);
    for (int i = 0; i < GLYPHS_BEFORE && before.len && !is_alnum(before.ptr[before.len - 1]); i++) {
        for (struct slice cues = S("电话 電話 手机 手機 携帯 전화 휴대폰 โทร เบอร์"); cues.len;)
            if (slice_ends_with(before, slice_cut(&cues, ' ')))
                return true;
        before.len -= glyph_before(before, before.len).len;
    }
    return false;
}

static enum hint cue_before(struct slice text, struct span number)
{
    if (follows_unspaced_cue(text, number))
        return CUE_DIRECT;
    struct token t = token_before(text, number);
    /* One is reached "on" or "at" a number, and things are sent "to" it, whatever they are about. */
    bool reached = t.gap <= GAP_MARK && slice_is_one_of(t.text, "on at");
    bool is_target = t.gap <= GAP_MARK && slice_is_one_of(t.text, "to from");
    /* The labels of a signature. */
    if (t.gap == GAP_MARK && t.upper && slice_is_one_of(t.text, "t m p f home work office direct desk"))
        return CUE_NEARBY;
    bool direct = true, numbered = false;
    for (int i = 0; i < WORDS_BEFORE && t.gap != GAP_END; i++, t = token_before(text, t.span)) {
        if (t.terms & TERM_PHONE)
            return direct || reached ? CUE_DIRECT : CUE_NEARBY;
        if (t.terms & TERM_OTHER && direct && !reached && !is_target && t.gap != GAP_STOP)
            return is_aside(text, t) ? CUE_DIRECT : CUE_AGAINST;
        if (numbered && direct && slice_is_one_of(t.text, "my his her our their your s"))
            return CUE_DIRECT;
        numbered = numbered || slice_is_one_of(t.text, is_target ? "number send sent message forward"
                                                                 : "number line numero nomor");
        direct = direct && (t.terms & TERM_FILLER ||
                            (numbered && slice_is_one_of(t.text, "home work office best direct")));
    }
    return reached || numbered ? CUE_NEARBY : CUE_NONE;
}

static enum hint cue_around(struct slice text, struct span number)
{
    struct token t = token_after(text, number);
    if (t.gap == GAP_SPACE && t.terms & TERM_MEASURE)
        return CUE_AGAINST;
    enum hint cue = cue_before(text, number);
    for (int i = 0; cue == CUE_NONE && i < WORDS_AFTER && t.gap != GAP_END;
         i++, t = token_after(text, t.span)) {
        if (t.terms & TERM_PHONE || slice_is_one_of(t.text, "number"))
            return CUE_NEARBY;
        if (t.terms & TERM_OTHER)
            break;
    }
    return cue;
}

static bool is_in_prose(const struct dialled *d)
{
    struct token before = token_before(d->text, span_of(d)), after = token_after(d->text, span_of(d));
    return (before.gap != GAP_END && !before.numeric &&
            is_any_of(byte_at(d->text, span_of(d).start - 1), " (\t\n")) ||
           (after.gap == GAP_SPACE && !after.numeric);
}

/* With no word to announce it, a number must be valid somewhere, and written as it is there. */
static bool speaks_for_itself(const struct dialled *d)
{
    bool bracketed = (d->count > 1 && d->text.ptr[d->groups[0].end] == ')') ||
                     (d->count > 2 && d->text.ptr[d->groups[1].end] == ')');
    bool trunk = d->len >= 9 && d->len <= 13 && is_valid_after_trunk(digits_of(d));
    if (trunk || (bracketed && d->len >= 8))
        return d->count > 1 || is_in_prose(d);
    bool is_amount = is_in_thousands(d) && (d->len != 9 || slice_ends_with(digits_of(d), S("00")));
    return d->len >= PHONE_DIGITS - (d->count > 2) && !is_amount && is_in_prose(d) &&
           is_national_form(digits_of(d), shape_of(d));
}

static bool is_national(struct dialled *d)
{
    size_t start = d->groups[0].start;
    bool ends_date = byte_at(d->text, start - 1) == '/' && is_digit(byte_at(d->text, start - 2)) &&
                     (byte_at(d->text, start - 3) == '/' || byte_at(d->text, start - 4) == '/');
    if (ends_date || number_continues_before(d->text, start))
        return false;
    bool north_american = take_north_american(d);
    bool is_later_group = byte_at(d->text, start - 1) == ' ' && is_digit(byte_at(d->text, start - 2));
    if (d->overflows || d->len > 14 || (is_later_group && !north_american && d->digits[0] != '0'))
        return false;
    enum hint cue = cue_around(d->text, span_of(d));
    if (cue == CUE_AGAINST || north_american)
        return cue != CUE_AGAINST;
    if (is_later_group)
        return cue >= CUE_NEARBY && is_national_form(digits_of(d), shape_of(d));
    if (cue == CUE_DIRECT)
        return !is_date_or_time(d) && !(is_decimal(d) && group_len(d, 1) < 4);
    if (has_other_form(d))
        return false;
    if (cue == CUE_NEARBY && byte_at(d->text, start - 1) != '#')
        return d->len >= PHONE_DIGITS - 1 || is_national_form(digits_of(d), shape_of(d));
    return speaks_for_itself(d);
}

/* Whether it is a phone number, and if so how many of its first digits only choose the country. */
static bool is_phone(const struct scan *s, struct dialled *d, size_t *prefix)
{
    bool plus = has_plus(d);
    struct slice digits = digits_of(d);
    size_t exit_len = plus                                  ? 0
                      : slice_starts_with(digits, S("00"))  ? 2
                      : slice_starts_with(digits, S("011")) ? 3
                                                            : 0;
    bool abroad = plus ? !is_decimal(d) || (group_len(d, 0) <= 3 && group_len(d, 1) >= 8)
                       : exit_len && d->len >= exit_len + 10 &&
                             !number_continues_before(d->text, d->groups[0].start) &&
                             cue_around(d->text, span_of(d)) >= (d->count > 1 ? CUE_NONE : CUE_NEARBY);
    if (abroad && (take_international(d, exit_len) || (plus && d->len >= 8 && !d->overflows))) {
        *prefix = exit_len + calling_code_len(slice_from(digits, exit_len));
        return true;
    }
    *prefix = d->digits[0] == '0' && d->len == PHONE_DIGITS;
    if (s->role == ROLE_PHONE)
        return take_north_american(d) || d->len >= PHONE_DIGITS || d->groups[0].start == 0;
    return is_national(d);
}

static struct span last_digits(struct slice text, size_t end, size_t count)
{
    struct span tail = {end, end};
    while (count)
        count -= is_digit(text.ptr[--tail.start]);
    return tail;
}

/* A surrogate need not be valid where its original was, so that it could be read with another end. */
static bool holds_surrogate(struct scan *s, const struct dialled *d)
{
    for (size_t i = 0, len = 0; s->k->listed.count && i < d->count; i++) {
        len += group_len(d, i);
        struct span tail = last_digits(s->text, d->groups[i].end, min_size(len, PHONE_DIGITS));
        if (len >= PHONE_DIGITS &&
            value_is_surrogate(knowledge_find(s->k, FAMILY_WHOLE, span_text(s->text, tail)))) {
            s->phones_end = tail.end;
            return true;
        }
    }
    return false;
}

static bool is_already_found(const struct scan *s, size_t at)
{
    const struct finding *last = s->findings->count ? &s->findings->items[s->findings->count - 1] : NULL;
    return last && at >= last->span.start && at < last->span.end;
}

void detect_phone(struct scan *s, struct span word)
{
    if (word.start < s->phones_end || word.start < s->street_end)
        return;
    struct dialled d = read_dialled(s->text, word.start);
    if (d.len < MIN_DIGITS || is_already_found(s, word.start) || holds_surrogate(s, &d))
        return;
    drop_afterthought(&d);
    size_t prefix;
    if (!is_phone(s, &d, &prefix))
        return;
    size_t end = span_of(&d).end;
    struct slice rest = slice_from(s->text, end);
    bool has_extension = slice_starts_with_nocase(rest, S("ext")) ||
                         (to_lower(byte_at(rest, 0)) == 'x' && is_digit(byte_at(rest, 1)));
    if (s->role != ROLE_PHONE &&
        ((!has_extension && number_continues_after(s->text, end)) || touches_surrogate(s, span_of(&d))))
        return;
    scan_learn(s, KIND_PHONE, last_digits(s->text, end, min_size(d.len - prefix, PHONE_DIGITS)));
    s->phones_end = end;
}
