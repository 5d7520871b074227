#include "redact/names/prose.h"

#include "redact/dates.h"
#include "redact/lexicon.h"

#include <stdlib.h>

/* Log odds in hundredths, with what some kinds of word add to them. A leak is worse than a mistake. */
enum { SURE = -170, LIKELY = -400, DOUBT = 150, LOOSE_LOWER = 150, LOOSE_CAPITAL = -250 };
enum { MAX_NAME_WORDS = 6, MAX_LINK_BYTES = 12, LONGEST_CODE = 3 };

struct guess {
    struct span word;
    struct span evidence; /* all that the likelihood rests on */
    enum likelihood likelihood;
};

/* Stretches of the text, asked about from left to right. */
struct stretches {
    LIST(struct span) spans;
    size_t passed;
};

struct search {
    struct scan *s;
    struct guess name[MAX_NAME_WORDS]; /* the words that may make up the name now being read */
    size_t words;
    bool surveyed;
    struct stretches taken, surrogates;
};

static int by_start(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

static void sort_stretches(struct stretches *all)
{
    if (all->spans.count)
        qsort(all->spans.items, all->spans.count, sizeof(struct span), by_start);
}

static bool touches(struct stretches *all, struct span span)
{
    while (all->passed < all->spans.count && all->spans.items[all->passed].end <= span.start)
        all->passed++;
    return all->passed < all->spans.count && all->spans.items[all->passed].start < span.end;
}

/* Put off until the first name, since most texts have none. */
static void survey(struct search *search)
{
    struct scan *s = search->s;
    finding_list mentions = {0};
    if (s->k->listed.count) {
        struct scan again = *s;
        again.findings = &mentions;
        scan_for_mentions(&again);
    }
    EACH (found, *s->findings) {
        struct stretches *into = value_is_surrogate(found->value) ? &search->surrogates : &search->taken;
        struct span span = found->span;
        if (found->value->kind == KIND_POSTCODE && byte_at(s->text, span.end) == ' ')
            span.end = letters_end(s->text, span.end + 1); /* its town */
        *list_push(s->k->arena, &into->spans) = span;
    }
    EACH (found, mentions)
        if (value_is_surrogate(found->value))
            *list_push(s->k->arena, &search->surrogates.spans) = found->span;
    sort_stretches(&search->taken);
    sort_stretches(&search->surrogates);
    search->surveyed = true;
}

static bool is_particle(struct slice word)
{
    return word_is(word, WORD_PARTICLE) && !word_is(word, WORD_GRAMMAR);
}

/*
 * A word near a surrogate was judged when the raw value stood there. To judge it again, on other evidence,
 * would let a second redaction differ from the first.
 */
static void learn_name(struct search *search)
{
    if (!search->surveyed)
        survey(search);
    struct guess *end = search->name + search->words;
    bool sure = false;
    for (struct guess *g = search->name; g < end; g++) {
        if (touches(&search->surrogates, g->evidence))
            g->likelihood = NOT_A_NAME;
        sure |= g->likelihood == A_NAME;
    }
    for (const struct guess *g = search->name; sure && g < end; g++) {
        struct slice word = span_text(search->s->text, g->word);
        if (g->likelihood != NOT_A_NAME && !touches(&search->taken, g->word) &&
            !(is_lower(word.ptr[0]) && is_particle(word)))
            scan_learn_name(search->s, g->word);
    }
}

static void end_name(struct search *search)
{
    bool sure = false;
    for (size_t i = 0; i < search->words; i++)
        sure |= search->name[i].likelihood == A_NAME;
    if (sure)
        learn_name(search);
    search->words = 0;
}

/* What may stand between two words of one name: " ", "-", " J. " or " van der ". */
static bool is_link(struct slice gap)
{
    if (gap.len > MAX_LINK_BYTES)
        return false;
    for (size_t at = 0; at < gap.len;) {
        size_t end = letters_end(gap, at);
        if (end == at && is_any_of(gap.ptr[at], " -'"))
            at++;
        else if (end > at && end == at + glyph_at(gap, at).len && !is_any_of(gap.ptr[at], "ais"))
            at = end + (byte_at(gap, end) == '.');
        else if (end > at && is_particle(slice_between(gap, at, end)))
            at = end;
        else
            return false;
    }
    return true;
}

static void add_guess(struct search *search, const struct window *w, struct span word,
                      enum likelihood likelihood)
{
    if (likelihood == NOT_A_NAME)
        return;
    if (search->words) {
        struct span last = search->name[search->words - 1].word;
        if (word.start < last.end) /* found already, from the word before */
            return;
        if (search->words == MAX_NAME_WORDS || !is_link(slice_between(w->text, last.end, word.start)) ||
            glyph_at(w->text, last.start).upper != glyph_at(w->text, word.start).upper)
            end_name(search);
    }
    struct span evidence = {window_at(w, -REACH)->span.start, window_at(w, REACH)->span.end};
    search->name[search->words++] = (struct guess){word, evidence, likelihood};
}

static bool is_long_in_capitals(const struct token *t)
{
    return t->inner > 0 && t->span.end - t->span.start > LONGEST_CODE;
}

/* Airports and booking references, which a replay needs as they are: "MIA", "HXDUBJ". */
static bool may_be_code(const struct window *w, unsigned flags)
{
    const struct token *t = window_at(w, 0);
    if (t->inner <= 0)
        return false;
    return !is_long_in_capitals(t) || !(flags & LISTED_NAME || is_long_in_capitals(window_at(w, -1)) ||
                                        is_long_in_capitals(window_at(w, 1)));
}

static bool is_plainly_a_word(const struct window *w)
{
    struct slice word = span_text(w->text, window_at(w, 0)->span);
    const struct token *next = window_at(w, 1);
    bool is_negation = next->joined < 0 && slice_equal_nocase(span_text(w->text, next->span), S("t"));
    bool is_date = is_digit(byte_at(w->text, next->span.start)) && month_named(word);
    bool is_label = byte_at(w->text, next->span.start) == ':';
    return is_negation || is_date ||
           (word_is(word, WORD_COMMON) && (is_label || !(flags_of(word) & LISTED_NAME)));
}

static enum likelihood judge_word(const struct window *w)
{
    const struct token *t = window_at(w, 0);
    if (is_plainly_a_word(w))
        return NOT_A_NAME;
    unsigned flags = t->flags;
    int score = model_score(w);
    int sure = SURE, likely = LIKELY;
    if (w->loose) {
        /* Nicknames and slang are both unknown words, and only the capital tells them apart. */
        int shift = !t->capital ? LOOSE_LOWER : flags & LISTED_ORDINARY ? 0 : LOOSE_CAPITAL;
        sure += shift;
        likely += shift;
    } else if (!(flags & LISTED_NAME) && (t->inner || flags & LISTED_ORDINARY)) {
        /* Acronyms and capitalised words abound in prompts and manuals, where a mistake changes a replay. */
        sure += DOUBT;
        likely += DOUBT;
    }
    if (score < likely)
        return NOT_A_NAME;
    return score >= sure && (w->loose || !may_be_code(w, flags)) ? A_NAME : NAME_IF_BESIDE_ONE;
}

/* A listed given name and the piece after it, in "@HarrietLindqvist" or "#ThanksPriyaRaman". */
static void read_handle(struct search *search, const struct window *w, struct span handle)
{
    struct span given = {0};
    for (struct span piece = {handle.start + 1}; piece.start < handle.end; piece.start = piece.end) {
        for (piece.end = piece.start + 1; piece.end < handle.end && is_lower(w->text.ptr[piece.end]);)
            piece.end++;
        bool is_word = is_upper(w->text.ptr[piece.start]) && piece.end - piece.start > 2 &&
                       (uint8_t)byte_at(w->text, piece.end) < 0x80;
        unsigned flags = is_word ? flags_of(span_text(w->text, piece)) : LISTED_ORDINARY;
        if (given.end && (flags & LISTED_FAMILY || !(flags & LISTED_ORDINARY))) {
            add_guess(search, w, given, A_NAME);
            add_guess(search, w, piece, A_NAME);
        }
        given = (flags & (LISTED_GIVEN | LISTED_ORDINARY | LISTED_THING)) == LISTED_GIVEN ? piece
                                                                                          : (struct span){0};
    }
}

/* A text without a space is far more often a key, an id or one of a set of values than something said. */
static bool may_be_prose(const struct scan *s)
{
    if (s->role == ROLE_SCRAP) {
        struct span first = {0};
        return next_word(s->text, &first) && byte_at(s->text, first.end) == ' ' &&
               glyph_at(s->text, first.start).upper && glyph_at(s->text, first.end + 1).upper;
    }
    if (s->role != ROLE_TEXT && s->role != ROLE_PERSON && s->role != ROLE_BARE_NAME)
        return false;
    if (s->text.len == 0)
        return false;
    if (memchr(s->text.ptr, ' ', s->text.len) || memchr(s->text.ptr, '\n', s->text.len))
        return true;
    size_t end = letters_end(s->text, 0);
    if ((uint8_t)s->text.ptr[0] >= 0x80 || glyph_at(s->text, end).class == GLYPH_UNSPACED)
        return true;
    if (skip_any_of(s->text, end, ".!?") < s->text.len)
        return false;
    struct slice word = slice_head(s->text, end);
    unsigned flags = flags_of(word);
    if (flags & (LISTED_ORDINARY | LISTED_THING))
        return false;
    enum letter_case letter_case = letter_case_of(word);
    if (s->role == ROLE_BARE_NAME) /* more often of a tool or a product */
        return letter_case == CASE_TITLE && flags & LISTED_NAME;
    return letter_case == CASE_TITLE || (letter_case == CASE_LOWER && flags & LISTED_NAME);
}

void detect_names_in_prose(struct scan *s)
{
    if (!may_be_prose(s))
        return;
    s->rule = "prose";
    struct search search = {s};
    struct window w;
    for (window_open(&w, s->text); window_advance(&w);) {
        const struct token *t = window_at(&w, 0);
        if (could_be_a_name(t))
            add_guess(&search, &w, t->span, judge_word(&w));
        else if (t->type == TOKEN_OTHER && is_any_of(s->text.ptr[t->span.start], "@#"))
            read_handle(&search, &w, t->span);
        else if (t->type == TOKEN_SCRIPT && glyph_at(s->text, t->span.start).class != GLYPH_UNSPACED)
            add_guess(&search, &w, t->span, judge_script_word(&w));
        else if (t->type == TOKEN_SCRIPT)
            for (struct span name = {t->span.start, t->span.start};
                 next_unspaced_name(s->text, t->span, &name);)
                add_guess(&search, &w, name, A_NAME);
    }
    end_name(&search);
}
