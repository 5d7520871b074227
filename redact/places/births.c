/* Birth dates. Only a field or a cue tells one from the date of a trip or an order. */
#include "redact/dates.h"
#include "redact/places/places.h"
#include "redact/places/tokens.h"

enum { MAX_CUE_WORDS = 8, LAST_DAY = 31 };

static bool learn_date_at(struct scan *s, struct slice text, size_t at)
{
    struct written_date written;
    if (!date_scan(text, at, &written))
        return false;
    scan_learn(s, KIND_BIRTH_DATE, written.whole);
    return true;
}

bool learn_birth_date(struct scan *s, struct span span)
{
    struct slice text = slice_head(s->text, span.end);
    uint64_t day;
    if (span.end - span.start <= 2 && slice_to_u64(span_text(text, span), &day) && day >= 1 &&
        day <= LAST_DAY) {
        scan_learn(s, KIND_BIRTH_DATE, span);
        return true;
    }
    for (struct span word = {.end = span.start}; next_word(text, &word);)
        if (learn_date_at(s, text, word.start))
            return true;
    return false;
}

const char birth_phrases[] = "d.o.b|b-day|né le|née le|nato il|nata il|geb.";

/* Where the cue that starts with `word` ends, or 0. */
static size_t cue_end(struct slice text, struct span word)
{
    struct slice rest = slice_from(text, word.start);
    if (!is_any_of(to_lower(rest.ptr[0]), "bdgnls"))
        return 0;
    for (struct slice phrases = slice_of(birth_phrases); phrases.len;) {
        struct slice phrase = slice_cut(&phrases, '|');
        if (slice_starts_with_nocase(rest, phrase))
            return word.start + phrase.len;
    }
    return terms_of(span_text(text, word)) & TERM_BIRTH ? word.end : 0;
}

/* "born in Lyon on", "date of birth for Ana (DD/MM/YYYY) is", but not "birthday party on". */
static bool learn_after_cue(struct scan *s, struct span cue)
{
    struct token t = token_after(s->text, cue);
    for (int i = 0; i < MAX_CUE_WORDS && t.gap < GAP_END; i++, t = token_after(s->text, t.span)) {
        if (learn_date_at(s, s->text, t.span.start))
            return true;
        bool is_name = t.upper && i > 0 && t.gap <= GAP_COMMA && !(t.terms & TERM_OTHER);
        if (!is_name && !(t.terms & (TERM_FILLER | TERM_PARTICLE)) &&
            !slice_is_one_of(t.text, "of as date in for should file listed dd mm yyyy am op em ist est es"))
            return false;
    }
    return false;
}

/* "12 April 1990 is my birthday", "1990-04-12 (DOB)". */
static void learn_before_cue(struct scan *s, struct span cue)
{
    struct token t = token_before(s->text, cue);
    bool linked = byte_at(s->text, cue.start - 1) == '(';
    for (int i = 0; i < MAX_CUE_WORDS && t.gap == GAP_SPACE &&
                    (t.terms & TERM_FILLER || slice_is_one_of(t.text, "of date"));
         i++) {
        linked = slice_is_one_of(t.text, "is");
        t = token_before(s->text, t.span);
    }
    struct slice text = slice_head(s->text, t.span.end);
    for (int i = 0; linked && i < 5 && t.gap < GAP_END && !learn_date_at(s, text, t.span.start); i++)
        t = token_before(s->text, t.span);
}

void detect_birth_date(struct scan *s, struct span word)
{
    struct span cue = {word.start, cue_end(s->text, word)};
    if (cue.end && !learn_after_cue(s, cue))
        learn_before_cue(s, cue);
}
