/* Emails, handles, tokens and labelled values, wherever they stand. */
#include "redact/lexicon.h"
#include "redact/scan.h"

enum {
    MAX_MAILBOX_BYTES = 128,
    MAX_DOMAIN_BYTES = 255,
    MAX_KEPT_DIGITS = 4,
    MAX_UNSPACED_MAILBOX = 8,
    MAX_LABEL_BYTES = 40,
    MAX_LABELLED_BYTES = 4096,
};

static size_t mailbox_start(struct slice text, size_t at_sign)
{
    size_t start = at_sign;
    for (size_t at = at_sign; at && at_sign - at < MAX_MAILBOX_BYTES;) {
        struct glyph g = glyph_before(text, at);
        at -= g.len;
        if (glyph_extends_word(g))
            start = at;
        else if (!is_any_of(text.ptr[at], "._+-'%") || start - at > 2)
            break;
    }
    return start;
}

static bool continues_label(struct glyph g, bool unspaced)
{
    return unspaced ? g.class == GLYPH_UNSPACED : glyph_extends_word(g);
}

/* Nothing marks where a mailbox starts in a script without spaces, so a few characters before it may go too.
 */
static size_t unspaced_mailbox_start(struct slice text, size_t at)
{
    for (int i = 0; i < MAX_UNSPACED_MAILBOX && glyph_before(text, at).class == GLYPH_UNSPACED; i++)
        at -= glyph_before(text, at).len;
    return at;
}

/* Where the last label that can be a top-level domain ends, or 0. */
static size_t domain_end(struct slice text, size_t start)
{
    size_t end = 0;
    for (size_t at = start; at - start < MAX_DOMAIN_BYTES;) {
        size_t label = at;
        bool unspaced =
            glyph_at(text, start).class == GLYPH_UNSPACED && glyph_at(text, at).class == GLYPH_UNSPACED;
        for (struct glyph g; continues_label(g = glyph_at(text, at), unspaced) || byte_at(text, at) == '-';)
            at += g.len;
        size_t letters = unspaced ? at : letters_end(text, label);
        if (label > start && letters - label >= 2 && !is_digit(byte_at(text, letters)))
            end = letters;
        if (at == label || byte_at(text, at) != '.')
            break;
        at++;
    }
    return end;
}

static bool could_be_name(struct slice word)
{
    static const struct slice endings[] = {S_INIT("tion"), S_INIT("sion"), S_INIT("ness"), S_INIT("able")};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (word.len > 6 && slice_ends_with_nocase(word, endings[i]))
            return false;
    bool common_plural = slice_ends_with_nocase(word, S("s")) && word.len > 4 &&
                         word_is(slice_head(word, word.len - 1), WORD_COMMON);
    return word.len >= 2 && word.len <= 24 && !common_plural && !word_is(word, WORD_COMMON);
}

static bool is_surrogate_word(struct scan *s, struct span span)
{
    return value_is_surrogate(knowledge_find(s->k, FAMILY_WORD, span_text(s->text, span)));
}

/* Whether the two words are new to the case and can both be names. "max_price" and "page_size" cannot. */
static bool could_be_full_name(struct scan *s, struct span given, struct span family)
{
    struct slice a = span_text(s->text, given), b = span_text(s->text, family);
    bool plain_a = could_be_name(a), plain_b = could_be_name(b);
    bool fits = (plain_a && plain_b) || (plain_a && word_is(b, WORD_NAMESAKE) && !word_is(b, WORD_GRAMMAR)) ||
                (plain_b && slice_equal_nocase(a, S("max")));
    return fits && !is_surrogate_word(s, given) && !is_surrogate_word(s, family);
}

/* Word by word, so that the address still agrees with the name that it was made from. */
static void learn_mailbox(struct scan *s, struct span mailbox)
{
    struct span given = {mailbox.start, letters_end(s->text, mailbox.start)};
    struct span family = {given.end + 1, letters_end(s->text, given.end + 1)};
    bool named = is_any_of(s->text.ptr[given.end], "._") && could_be_full_name(s, given, family);
    bool only_digits = !has_letter(span_text(s->text, mailbox));
    for (size_t at = mailbox.start; at < mailbox.end;) {
        struct span letters = {at, letters_end(s->text, at)}, digits = {at, digits_end(s->text, at)};
        if (letters.end > at)
            scan_learn(s, named && at < family.end ? KIND_NAME : KIND_MAILBOX, letters);
        else if (digits.end - at > (only_digits ? 0 : MAX_KEPT_DIGITS))
            scan_learn(s, KIND_IDENTIFIER, digits);
        at = max_size(at + 1, max_size(letters.end, digits.end));
    }
}

void detect_email(struct scan *s, struct span word)
{
    size_t at_sign = word.end + is_any_of(byte_at(s->text, word.end), "_-+.");
    if (byte_at(s->text, at_sign) != '@')
        return;
    struct span domain = {at_sign + 1, domain_end(s->text, at_sign + 1)};
    if (!domain.end ||
        slice_is_one_of(span_text(s->text, word_before(s->text, domain.end)), "png jpg jpeg gif svg webp"))
        return;
    if (glyph_at(s->text, word.start).class == GLYPH_UNSPACED)
        scan_learn(s, KIND_MAILBOX, (struct span){unspaced_mailbox_start(s->text, word.end), word.end});
    else
        learn_mailbox(s, (struct span){mailbox_start(s->text, at_sign), at_sign});
    scan_learn(s, KIND_DOMAIN, domain);
}

/* The letters that end in an underscore just before `at`; empty if there are none. */
static struct span letters_before_underscore(struct slice text, size_t at)
{
    if (byte_at(text, at - 1) != '_')
        return (struct span){0};
    size_t start = letters_start(text, at - 1);
    return is_digit(byte_at(text, start - 1)) ? (struct span){0} : (struct span){start, at - 1};
}

void detect_handle(struct scan *s, struct span word)
{
    if (byte_at(s->text, word.start - 1) != '_' || digits_end(s->text, word.start) != word.end ||
        word.end - word.start < 2 || word.end - word.start > 6)
        return;
    struct span family = letters_before_underscore(s->text, word.start);
    struct span given = letters_before_underscore(s->text, family.start);
    if (!could_be_full_name(s, given, family))
        return;
    scan_learn(s, KIND_NAME, given);
    scan_learn(s, KIND_NAME, family);
    struct span first = letters_before_underscore(s->text, given.start);
    if (first.end - first.start > 3 && could_be_name(span_text(s->text, first)))
        scan_learn(s, KIND_NAME, first);
}

/* Up to three capitalised words that no more prose follows directly. */
static struct span name_at(struct slice text, size_t start)
{
    struct span name = {start, start};
    for (size_t at = start, words = 0; words < 4 && glyph_at(text, at).upper; words++) {
        size_t end = letters_end(text, at);
        struct slice word = slice_between(text, at, end);
        bool common = word.len > 1 && word_is(word, WORD_COMMON) && !word_is(word, WORD_NAMESAKE);
        if (common || slice_equal(word, S("I")) || is_any_of(byte_at(text, end), "_@:0123456789"))
            break;
        name.end = end;
        if (!is_any_of(byte_at(text, end), " -'"))
            break;
        at = end + 1;
    }
    return name;
}

static struct span value_at(struct slice text, size_t start, const char *enders)
{
    struct span value = {start, start};
    while (value.end < text.len && value.end - start < MAX_LABELLED_BYTES &&
           !is_any_of(text.ptr[value.end], enders))
        value.end++;
    while (value.end > start && is_any_of(text.ptr[value.end - 1], ".!?)"))
        value.end--;
    return value;
}

static bool looks_minted(struct slice value)
{
    return value.len >= 6 && !is_any_of(value.ptr[0], "${[(%") && (count_digits(value) || value.len >= 20);
}

/* "a=1; b=2", up to the first thing that is no such pair. */
static struct span cookies_at(struct slice text, size_t start)
{
    struct span cookies = {start, start};
    for (size_t at = start; at - start < MAX_LABELLED_BYTES; at = skip_any_of(text, cookies.end + 1, " ")) {
        struct span pair = value_at(text, at, " \t\r\n\"'`;<>");
        if (!slice_contains(span_text(text, pair), S("=")))
            break;
        cookies.end = pair.end;
        if (byte_at(text, pair.end) != ';')
            break;
    }
    return cookies;
}

static void read_labelled(struct scan *s, enum role role, size_t start)
{
    struct span value = value_at(s->text, start, " \t\r\n\"'`,;&<>*:");
    struct slice text = span_text(s->text, value);
    if (role == ROLE_AUTHORIZATION && slice_is_one_of(text, "basic bearer token")) {
        value = value_at(s->text, min_size(value.end + 1, s->text.len), " \t\r\n\"'`,;&<>");
        if (value.end - value.start >= 12)
            read_as(s, ROLE_SECRET, value);
    } else if (role == ROLE_COOKIES || role == ROLE_SET_COOKIE) {
        if (!scan_covers(s, start))
            read_as(s, role, cookies_at(s->text, start));
    } else if (role == ROLE_NAME || role == ROLE_PERSON) {
        read_as(s, role, name_at(s->text, start));
    } else if (role == ROLE_SECRET || role == ROLE_AUTHORIZATION) {
        if (looks_minted(text))
            read_as(s, ROLE_SECRET, value);
    } else if (role == ROLE_POSTCODE || role == ROLE_IDENTIFIER) {
        struct span more = word_after(s->text, value.end);
        if (role == ROLE_POSTCODE && is_alpha(byte_at(text, 0)) && more.end == value.end + 4 &&
            is_digit(s->text.ptr[more.start]))
            value.end = more.end;
        if (text.len >= 3)
            read_as(s, role, value);
    }
}

/* "First name: Ana", "password=hunter2", "<surname>Rossi</surname>" and "my name is Ana". */
void detect_labelled(struct scan *s, struct span word)
{
    struct slice text = s->text;
    char next = byte_at(text, word.end);
    size_t mark = word.end;
    bool spoken =
        next == ' ' && byte_at(text, mark + 1) == 'i' && slice_starts_with(slice_from(text, mark), S(" is "));
    if (spoken) {
        mark += 3;
    } else {
        mark += is_any_of(next, "\"' ") ? 1 : next == '*' ? 2 : 0;
        if (!is_any_of(byte_at(text, mark), ":=>"))
            return;
    }
    size_t start = word.start;
    while (start && word.end - start < MAX_LABEL_BYTES &&
           (is_alnum(text.ptr[start - 1]) || is_any_of(text.ptr[start - 1], " _-'")))
        start--;
    struct slice label = slice_between(text, start, word.end);
    bool own_name =
        slice_ends_with_nocase(label, S("my name")) || slice_ends_with_nocase(label, S("'s name"));
    enum role role = own_name ? ROLE_NAME : field_named(label, SUBJECT_UNKNOWN).role;
    if (role && !(spoken && role == ROLE_PERSON && !slice_ends_with_nocase(label, S("name"))))
        read_labelled(s, role, skip_any_of(text, mark + 1, " \t*\"'`"));
}
